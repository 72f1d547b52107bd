#include "tests/support/garden.h"

#include "kubeclient/object.h"
#include "tests/support/objects.h"
#include "tests/support/plugin.h"

#define SHOOTS_CRD "crd/shoots.core.gardener.cloud"

void become_a_garden(struct world *world)
{
    apply_objects(
        world,
        "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,"
        " metadata: {name: shoots.core.gardener.cloud}, spec: {group: core.gardener.cloud,"
        " scope: Namespaced, names: {kind: Shoot, plural: shoots}, versions: [{name: v1beta1,"
        " served: true, storage: true, schema: {openAPIV3Schema: {type: object,"
        " x-kubernetes-preserve-unknown-fields: true}}}]}}\n---\n"
        "{apiVersion: v1, kind: Namespace, metadata: {name: garden-test}}\n---\n"
        "{apiVersion: v1, kind: Namespace, metadata: {name: garden-far}}");
    EVENTUALLY(run_kubectl(world, STRINGS("get", "shoots.core.gardener.cloud")).status == 0);
}

void stop_being_a_garden(struct world *world)
{
    clear_objects(world, &garden_shoots);
    assert_status(run_kubectl(world, STRINGS("delete", SHOOTS_CRD)), 0);
}

const char *add_garden_shoot(struct world *world, const char *name, const char *spec)
{
    apply_objects(world, TEXT(world,
                              "{apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, metadata: "
                              "{namespace: garden-far, name: %s}, spec: {%s}}",
                              name, spec));
    return kube_uid(get_object(world, KUBE_REF(&garden_shoots, "garden-far", name)));
}
