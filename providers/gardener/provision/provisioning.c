#include "providers/gardener/provision/internal.h"

#include "base/log.h"

bool provision_only_logs(const struct provisioning *provisioning, const char *action,
                         const char *id)
{
    if (provisioning->actuator->dry_run)
        LOG_INFO("dry run: plan",
                 {"object", target_key(provisioning->ctx->arena, provisioning->target)},
                 {"action", action}, {"id", id});
    return provisioning->actuator->dry_run;
}
