#include "tests/support/garden.h"

#include "kubeclient/object.h"
#include "tests/support/crds.h"
#include "tests/support/objects.h"

void become_a_garden(struct world *world)
{
    install_crd(world, &garden_shoots);
    apply_objects(world, "{apiVersion: v1, kind: Namespace, metadata: {name: garden-test}}\n---\n"
                         "{apiVersion: v1, kind: Namespace, metadata: {name: garden-far}}");
}

void stop_being_a_garden(struct world *world)
{
    uninstall_crd(world, &garden_shoots);
}

const char *add_garden_shoot(struct world *world, const char *name, const char *spec)
{
    apply_objects(world, TEXT(world,
                              "{apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, metadata: "
                              "{namespace: garden-far, name: %s}, spec: {%s}}",
                              name, spec));
    return kube_uid(get_object(world, KUBE_REF(&garden_shoots, "garden-far", name)));
}
