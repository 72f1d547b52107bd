#include "tests/support/scalable.h"

const struct kube_resource deployment_objects = {"apps/v1", "Deployment", "deployments", true};
const struct kube_resource stateful_set_objects = {"apps/v1", "StatefulSet", "statefulsets", true};

void add_scalable(struct world *world, struct kube_ref ref)
{
    if (find_object(world, ref) != NULL)
        delete_object(world, ref);
    apply_objects(
        world, TEXT(world,
                    "{apiVersion: apps/v1, kind: %s, metadata: {namespace: %s, name: %s},"
                    " spec: {replicas: 2, selector: {matchLabels: {app: a}}, template:"
                    " {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: a}]}}}}",
                    ref.resource->kind, ref.namespace, ref.name));
    report_replicas(world, ref, 2);
}

int64_t wanted_replicas(struct world *world, struct kube_ref ref)
{
    return json_integer(get_object(world, ref), "spec.replicas");
}

void report_replicas(struct world *world, struct kube_ref ref, int replicas)
{
    const int generation = (int)json_integer(get_object(world, ref), "metadata.generation");
    patch_status(world, ref,
                 TEXT(world, "{replicas: %d, observedGeneration: %d}", replicas, generation));
}
