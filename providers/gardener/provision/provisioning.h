/* What the parts of one provisioning share. In a dry run they log what they would write. */
#pragma once

#include "actuator/actuator.h"
#include "providers/gardener/resolve.h"

struct provisioning {
    const struct actuator *actuator;
    const struct context *ctx;
    struct metal_client *metal;
    const struct shoot_infrastructure *resolved;
    const struct target *target;
};

/* True in a dry run, after logging the action that must then be left out. */
bool provision_only_logs(const struct provisioning *provisioning, const char *action,
                         const char *id);
