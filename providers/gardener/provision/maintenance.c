#include "providers/gardener/provision/internal.h"

#include <string.h>

#define DAY HOURS(24)

static const struct kube_resource firewall_deployments = {
    "firewall.metal-stack.io/v2", "FirewallDeployment", "firewalldeployments", true};

static millis time_of_day(millis wall)
{
    const millis within = (wall % DAY + DAY) % DAY;
    return within - within % 1000;
}

static bool parse_time_of_day(const char *text, millis *utc)
{
    SCOPED_ARENA(arena);
    struct error unusable;
    return strlen(text) == strlen("220000+0100") &&
           time_parse(text_format(arena, "2000-01-02T%.2s:%.2s:%.5s:%s", text, text + 2, text + 4,
                                  text + 9),
                      utc, &unusable);
}

bool maintenance_window_contains(const char *begin, const char *end, millis now)
{
    millis from = 0, to = 0;
    if (!parse_time_of_day(text_or(begin, ""), &from) || !parse_time_of_day(text_or(end, ""), &to))
        return true;
    return time_of_day(now - from) <= time_of_day(to - MINUTES(15) - from);
}

bool maintenance_is_due(const json *cluster, millis now)
{
    const json *window = json_at(cluster, "spec.shoot.spec.maintenance.timeWindow");
    return maintenance_window_contains(json_string(window, "begin"), json_string(window, "end"),
                                       now);
}

bool maintenance_trigger(const struct context *ctx, struct kube_client *kube, const char *namespace,
                         struct error *err)
{
    json *patch = json_new_object(ctx->arena);
    json_set_string(patch, "metadata.annotations['firewall.metal-stack.io/maintain']", "true");
    return kube_merge_patch(ctx, kube, KUBE_REF(&firewall_deployments, namespace, "shoot-firewall"),
                            patch, NULL, err) ||
           err->kind == ERROR_NOT_FOUND;
}
