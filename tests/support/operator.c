#include "tests/support/operator.h"

#include "controller/leader.h"
#include "tests/support/record_checks.h"

static const struct kube_resource leases = {"coordination.k8s.io/v1", "Lease", "leases", true};

void leave_lease(struct world *world, const char *holder, int seconds)
{
    apply_objects(world, TEXT(world,
                              "{apiVersion: coordination.k8s.io/v1, kind: Lease,"
                              " metadata: {namespace: %s, name: %s},"
                              " spec: {holderIdentity: '%s', leaseDurationSeconds: %d,"
                              " renewTime: '2020-01-01T00:00:00.000000Z'}}",
                              CHART_NAMESPACE, LEADER_DEFAULT_LEASE, holder, seconds));
}

const char *lease_holder(struct world *world)
{
    return json_string(find_object(world, KUBE_REF(&leases, CHART_NAMESPACE, LEADER_DEFAULT_LEASE)),
                       "spec.holderIdentity");
}

struct shoot *unattended_deletion(struct world *world, const char *name)
{
    struct shoot *shoot = NEW_SHOOT(world, name);
    delete_shoot(shoot);
    leave_lease(world, "", 1);
    return shoot;
}

const json *find_shoot_record(const struct shoot *shoot)
{
    return find_record(shoot->world, shoot->namespace, shoot->infrastructure.name);
}

const char *record_field(const struct shoot *shoot, const char *path)
{
    return json_string(find_shoot_record(shoot), path);
}
