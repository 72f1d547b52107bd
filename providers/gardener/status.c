#include "providers/gardener/status.h"

/* A code that is not retryable fails the shoot until a person retries it. Force deletion needs one,
 * but any other operation must heal by itself, as it does under the stock controller. */
static const char *gardener_error_code(enum operation_type type, enum cause cause)
{
    const char *retryable = type == OPERATION_DELETE ? NULL : "ERR_RETRYABLE_CONFIGURATION_PROBLEM";
    switch (cause) {
    case CAUSE_MACHINE_ALLOCATED:
    case CAUSE_STATIC_ADDRESS:
    case CAUSE_FOREIGN_ADDRESS:
    case CAUSE_KEPT_ADDRESS:
    case CAUSE_MACHINE_ADDRESS:
    case CAUSE_STALE_MACHINE_ADDRESS:
    case CAUSE_STRANDED_ADDRESS:
        return "ERR_RETRYABLE_INFRA_DEPENDENCIES";
    case CAUSE_KEY_REFUSED:
        return text_or(retryable, "ERR_INFRA_UNAUTHENTICATED");
    case CAUSE_ROLE_TOO_WEAK:
        return text_or(retryable, "ERR_INFRA_UNAUTHORIZED");
    case CAUSE_INVALID_CONFIG:
    case CAUSE_MISSING_CREDENTIALS:
    case CAUSE_UNKNOWN_PARTITION:
        return text_or(retryable, "ERR_CONFIGURATION_PROBLEM");
    default:
        return NULL;
    }
}

/* gardenlet wants the operation to be no older than its request, whatever our clock says. */
static const char *update_time(const struct context *ctx, const json *object)
{
    const millis asked = time_or_zero(kube_annotation(object, TIMESTAMP_ANNOTATION));
    const millis now = context_wall(ctx);
    return time_format(ctx->arena, asked > now ? asked : now);
}

static json *operation_patch(const struct context *ctx, const struct cluster *cluster,
                             enum operation_type type, enum operation_state state,
                             const char *description)
{
    json *patch = json_new_object(ctx->arena);
    json *operation = json_ensure_object(patch, "status.lastOperation");
    json_set_string(operation, "type", operation_type_name(type));
    json_set_string(operation, "state", operation_state_name(state));
    json_set_integer(operation, "progress",
                     state == STATE_SUCCEEDED ? 100
                     : state == STATE_ERROR   ? 50
                                              : 1);
    json_set_string(operation, "description", description);
    json_set_string(operation, "lastUpdateTime", update_time(ctx, cluster->source.object));
    if (state != STATE_PROCESSING)
        json_set_integer(patch, "status.observedGeneration", cluster->source.generation);
    /* gardenlet remembers any code that it sees while it waits for a deletion, and fails on it. */
    if (state == STATE_SUCCEEDED || (state == STATE_PROCESSING && type == OPERATION_DELETE))
        json_set_null(patch, "status.lastError");
    return patch;
}

static void start_patch(const struct context *ctx, struct kube_client *kube,
                        struct cluster *cluster, const json *patch)
{
    struct kube_ref ref = kube_ref_to(cluster->source.resource, cluster->source.object);
    ref.subresource = "status";
    cluster->source.status_write = kube_start_merge_patch(ctx, kube, ref, patch);
}

static bool send_patch(const struct context *ctx, struct kube_client *kube, struct cluster *cluster,
                       const json *patch, struct error *err)
{
    start_patch(ctx, kube, cluster, patch);
    return source_await_status(&cluster->source, err);
}

void operation_start_processing(const struct context *ctx, struct kube_client *kube,
                                struct cluster *cluster, enum operation_type type)
{
    const char *description =
        text_format(ctx->arena, "%s is in progress", operation_type_name(type));
    start_patch(ctx, kube, cluster,
                operation_patch(ctx, cluster, type, STATE_PROCESSING, description));
}

bool operation_processing(const struct context *ctx, struct kube_client *kube,
                          struct cluster *cluster, enum operation_type type, struct error *err)
{
    operation_start_processing(ctx, kube, cluster, type);
    return source_await_status(&cluster->source, err);
}

bool operation_waiting(const struct context *ctx, struct kube_client *kube, struct cluster *cluster,
                       struct blockers blockers, struct error *err)
{
    const char *description =
        text_format(ctx->arena, "Delete is waiting: %s", blockers_summary(ctx->arena, blockers));
    const json *status = json_at(cluster->source.object, "status");
    return (text_equal(json_string(status, "lastOperation.description"), description) &&
            json_at(status, "lastError") == NULL) ||
           send_patch(
               ctx, kube, cluster,
               operation_patch(ctx, cluster, OPERATION_DELETE, STATE_PROCESSING, description), err);
}

bool operation_succeeded(const struct context *ctx, struct kube_client *kube,
                         struct cluster *cluster, enum operation_type type, struct error *err)
{
    json *patch =
        operation_patch(ctx, cluster, type, STATE_SUCCEEDED,
                        text_format(ctx->arena, "%s succeeded", operation_type_name(type)));
    return send_patch(ctx, kube, cluster, patch, err);
}

/* Whether the patch would change nothing but the times, and gardenlet has no need of newer ones. */
static bool is_reported(struct arena *arena, const json *object, const json *patch)
{
    const struct strings paths = STRINGS(
        "status.observedGeneration", "status.lastOperation.type", "status.lastOperation.state",
        "status.lastOperation.description", "status.lastError.description");
    const char *codes = "status.lastError.codes";
    FOR_EACH (path, paths)
        if (!text_equal(json_print(arena, json_at(object, *path)),
                        json_print(arena, json_at(patch, *path))))
            return false;
    const millis asked = time_or_zero(kube_annotation(object, TIMESTAMP_ANNOTATION));
    return text_equal(strings_join(arena, json_strings(arena, object, codes), ","),
                      strings_join(arena, json_strings(arena, patch, codes), ",")) &&
           time_or_zero(json_string(object, "status.lastOperation.lastUpdateTime")) >=
               asked - asked % SECONDS(1);
}

bool operation_blocked(const struct context *ctx, struct kube_client *kube, struct cluster *cluster,
                       enum operation_type type, struct blockers blockers, struct error *err)
{
    const char *description =
        text_format(ctx->arena, "%s is blocked: %s", operation_type_name(type),
                    blockers_summary(ctx->arena, blockers));
    struct strings codes = {0};
    FOR_EACH (blocker, blockers)
        strings_add(ctx->arena, &codes, gardener_error_code(type, blocker->cause));
    json *patch = operation_patch(ctx, cluster, type, STATE_ERROR, description);
    json_set_string(patch, "status.lastError.description", description);
    json_set_string(patch, "status.lastError.lastUpdateTime",
                    update_time(ctx, cluster->source.object));
    if (codes.count > 0)
        json_set_strings(patch, "status.lastError.codes", codes);
    else
        json_set_null(patch, "status.lastError.codes");
    return is_reported(ctx->arena, cluster->source.object, patch) ||
           send_patch(ctx, kube, cluster, patch, err);
}

bool operation_set_network(const struct context *ctx, struct kube_client *kube,
                           struct cluster *cluster, const char *node_cidr, struct error *err)
{
    json *patch = json_new_object(ctx->arena);
    json *provider_status = json_ensure_object(patch, "status.providerStatus");
    json_set_string(patch, "status.nodesCIDR", node_cidr);
    json_set_string(provider_status, "apiVersion",
                    "metal.provider.extensions.gardener.cloud/v1alpha1");
    json_set_string(provider_status, "kind", "InfrastructureStatus");
    if (json_at(cluster->source.object, "status.providerStatus.firewall.machineID") == NULL)
        json_set_string(provider_status, "firewall.machineID", "");
    return send_patch(ctx, kube, cluster, patch, err);
}
