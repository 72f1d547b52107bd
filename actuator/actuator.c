#include "actuator/actuator.h"

bool actuator_connect(const struct actuator *actuator, const struct context *ctx,
                      struct metal_access access, struct metal_client **client, struct error *err)
{
    access.ca_file = text_or(access.ca_file, actuator->metal_ca_file);
    access.timeout = actuator->metal_timeout;
    return metal_client_open(ctx, actuator->endpoints, access, client, err);
}

bool actuator_lend_access(const struct actuator *actuator, struct arena *arena,
                          struct cluster *cluster)
{
    const char *ours = actuator->own_access.endpoint, *wanted = cluster->target.endpoint;
    if (!cluster->lacks_only_credentials || !actuator->own_access_stands_in)
        return false;
    cluster->lacks_only_credentials = false;
    if (text_equal(ours, wanted)) {
        cluster->access = actuator->own_access;
        cluster->blockers = (struct blockers){0};
        return true;
    }
    const char *why =
        text_is_empty(ours)
            ? text_or(actuator->own_access_problem, "neither METAL_API_* nor metalctl has any")
            : text_format(arena, "yours are for %s, not %s", ours, wanted);
    struct blocker blocker = cluster->blockers.items[0];
    blocker.message =
        text_format(arena, "%s (and no other credentials can stand in: %s)", blocker.message, why);
    cluster->blockers = (struct blockers){0};
    VECTOR_PUSH(arena, cluster->blockers, blocker);
    return false;
}
