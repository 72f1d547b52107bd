/* Create, Reconcile and Restore: the node network, the egress tags and the maintenance trigger. */
#pragma once

#include "actuator/teardown.h"
#include "providers/gardener/resolve.h"

/* What the steps of one provisioning share. In a dry run they log what they would write. */
struct provisioning {
    const struct actuator *actuator;
    const struct context *ctx;
    struct metal_client *metal;
    const struct shoot_infrastructure *resolved;
    const struct target *target;
};

/* Returns what stands in the way: nothing once it has succeeded. The finalizer must be stored. */
struct blockers provision_run(const struct actuator *actuator, const struct context *ctx,
                              struct shoot_infrastructure *resolved, enum operation_type type);

/* True in a dry run, after logging the action that must then be left out. */
bool provision_only_logs(const struct provisioning *provisioning, const char *action,
                         const char *id);
