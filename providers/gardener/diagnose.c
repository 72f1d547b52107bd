#include "providers/gardener/internal.h"

#include "providers/gardener/objects.h"
#include "providers/gardener/resolve.h"

#define EXTENSIONS "extensions.gardener.cloud/v1alpha1"
#define FIREWALLS "firewall.metal-stack.io/v2"
#define LAST_ERROR "status.lastError.description"

/* In the order of gardenlet's flow. The first five are gone before it deletes the Infrastructure,
 * unless the deletion is forced. */
static void diagnose_contents(const struct diagnosis *diagnosis, const struct entry *entry)
{
    const bool overdue = entry->standing == STANDING_DELETING;
    const struct dependent_kind kinds[] = {
        {{EXTENSIONS, "Worker", "workers", true}, LAST_ERROR, overdue},
        {{"machine.sapcloud.io/v1alpha1", "Machine", "machines", true},
         "status.lastOperation.description",
         overdue},
        {{FIREWALLS, "FirewallDeployment", "firewalldeployments", true}, NULL, overdue},
        {{FIREWALLS, "FirewallSet", "firewallsets", true}, NULL, overdue},
        {{FIREWALLS, "Firewall", "firewalls", true}, NULL, overdue},
        {{EXTENSIONS, "Network", "networks", true}, LAST_ERROR, false},
        {{EXTENSIONS, "ContainerRuntime", "containerruntimes", true}, LAST_ERROR, false},
        {{EXTENSIONS, "OperatingSystemConfig", "operatingsystemconfigs", true}, LAST_ERROR, false},
        {{"resources.gardener.cloud/v1alpha1", "ManagedResource", "managedresources", true},
         NULL,
         false},
        {{EXTENSIONS, "Extension", "extensions", true}, LAST_ERROR, false},
        {{EXTENSIONS, "ControlPlane", "controlplanes", true}, LAST_ERROR, false},
        {{EXTENSIONS, "DNSRecord", "dnsrecords", true}, LAST_ERROR, false},
    };
    diagnose_kinds(diagnosis, kinds, COUNT_OF(kinds), entry->namespace);
}

static struct blocker migration(struct arena *arena, const struct entry *entry, const json *object,
                                const struct shoot *shoot)
{
    return (struct blocker){
        .cause = CAUSE_MIGRATING,
        .resource = resource_path(arena, &gardener_infrastructures, entry->namespace, entry->name),
        .holder = kube_key(arena, json_at(object, "spec.shoot")),
        .message = text_format(arena,
                               "the shoot in %s is migrating to another seed; it keeps its "
                               "addresses and networks, so nothing is released",
                               entry->namespace),
        .since = shoot->last.type == OPERATION_MIGRATE ? shoot->last.updated : 0};
}

/* For a stall that no object here shows, such as one inside the shoot. */
static struct blocker gardenlet_error(struct arena *arena, const json *object,
                                      const struct shoot *shoot)
{
    const json *embedded = json_at(object, "spec.shoot");
    const char *description = text_or(json_string(embedded, "status.lastErrors[0].description"),
                                      json_string(embedded, "status.lastOperation.description"));
    return (struct blocker){
        .cause = CAUSE_OBJECT_REMAINS,
        .resource = resource_path(arena, &gardener_clusters, NULL, kube_name(object)),
        .holder = "gardenlet",
        .message = text_format(arena, "gardenlet's last attempt to delete shoot %s failed: %s",
                               kube_key(arena, embedded), text_or(description, "no description")),
        .since = shoot->last.updated};
}

void diagnose_shoot(const struct diagnosis *diagnosis, const struct entry *entry)
{
    struct arena *arena = diagnosis->ctx->arena;
    struct blockers *outside_blockers = diagnosis->blockers;
    if (entry->standing == STANDING_LIVE)
        return;
    const json *object =
        diagnosis_find(diagnosis, KUBE_REF(&gardener_clusters, NULL, entry->namespace));
    struct shoot shoot = {0};
    struct error err;
    if (object != NULL && !shoot_read(object, &shoot, &err))
        strings_add(arena, diagnosis->unread,
                    text_format(arena, "Cluster %s: %s", entry->namespace, err.message));
    if (entry->standing == STANDING_MOVING)
        VECTOR_PUSH(arena, *outside_blockers, migration(arena, entry, object, &shoot));
    /* Before that, it is one of the cluster's holds. */
    if (entry->standing == STANDING_RELEASED && shoot.last.state == STATE_FAILED &&
        !blockers_have(*outside_blockers, CAUSE_SHOOT_FAILED))
        VECTOR_PUSH(arena, *outside_blockers, shoot_failure(arena, object, &shoot));

    const size_t before = outside_blockers->count;
    diagnose_contents(diagnosis, entry);
    diagnose_namespace(diagnosis, entry->namespace);
    diagnose_object(diagnosis, &(struct dependent_kind){.resource = gardener_clusters}, object);
    if (outside_blockers->count == before && entry->standing != STANDING_DELETING &&
        shoot.last.type == OPERATION_DELETE && shoot.last.state == STATE_ERROR)
        VECTOR_PUSH(arena, *outside_blockers, gardenlet_error(arena, object, &shoot));
}
