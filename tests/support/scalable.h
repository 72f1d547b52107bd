/* Deployments and StatefulSets whose status the test sets, since no controller manager runs. */
#pragma once

#include "tests/support/objects.h"

extern const struct kube_resource deployment_objects, stateful_set_objects;

/* Replaces any of that name. It wants two replicas, and has them. */
void add_scalable(struct world *world, struct kube_ref ref);
int64_t wanted_replicas(struct world *world, struct kube_ref ref);
/* As its controller would, having seen the current generation. */
void report_replicas(struct world *world, struct kube_ref ref, int replicas);
