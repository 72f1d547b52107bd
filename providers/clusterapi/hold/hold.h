/* A policy's holdMachines: a controller that keeps a pre-terminate hook on a cluster's Machines, so
 * that they outlast its pre-delete steps. It has one worker, and its keys are those of Clusters. */
#pragma once

#include "providers/clusterapi/hold/watch.h"

/* The caller starts and stops the result and its controller. */
struct hold_watch *hold_new(struct arena *arena, struct kube_client *kube,
                            const struct kube_resource *owner_kind);
