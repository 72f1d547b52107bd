/* Create, Reconcile and Restore: the node network, the egress tags and the maintenance trigger. */
#pragma once

#include "actuator/actuator.h"
#include "providers/gardener/resolve.h"

/* Returns what stands in the way: nothing once it has succeeded. The finalizer must be stored. */
struct blockers provision_run(const struct actuator *actuator, const struct context *ctx,
                              struct shoot_infrastructure *resolved, enum operation_type type);
