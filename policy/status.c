#include "policy/status.h"

#include "base/log.h"

#define MAX_LISTED_PROBLEMS 100
#define MAX_PATH_BYTES 512

static const char *summarize(struct arena *arena, struct policy_problems problems)
{
    if (problems.count == 0)
        return "no problems were found";
    const char *more =
        problems.count > 1 ? text_format(arena, " (and %zu more)", problems.count - 1) : "";
    return text_format(arena, "%s: %s%s",
                       text_shorten(arena, problems.items[0].path, MAX_PATH_BYTES),
                       problems.items[0].message, more);
}

static json *wanted_status(const struct context *ctx, const json *policy,
                           struct policy_problems problems)
{
    struct arena *arena = ctx->arena;
    const int64_t generation = json_integer(policy, "metadata.generation");
    const char *valid = problems.count == 0 ? "True" : "False";
    const json *former = json_at(policy, "status.conditions[0]");
    const char *since = text_equal(json_string(former, "status"), valid)
                            ? json_string(former, "lastTransitionTime")
                            : NULL;

    json *status = json_new_object(arena);
    json_set_integer(status, "observedGeneration", generation);
    json *condition = json_append_object(json_ensure_array(status, "conditions"));
    json_set_string(condition, "type", "Valid");
    json_set_string(condition, "status", valid);
    json_set_string(condition, "reason", problems.count == 0 ? "Checked" : "Invalid");
    json_set_string(condition, "message", summarize(arena, problems));
    json_set_integer(condition, "observedGeneration", generation);
    json_set_string(condition, "lastTransitionTime",
                    text_or(since, time_format(arena, context_wall(ctx))));

    json *listed = json_ensure_array(status, "problems");
    for (size_t i = 0; i < problems.count && i < MAX_LISTED_PROBLEMS; i++) {
        json *entry = json_append_object(listed);
        json_set_string(entry, "path", text_shorten(arena, problems.items[i].path, MAX_PATH_BYTES));
        json_set_string(entry, "message", problems.items[i].message);
    }
    return status;
}

bool policy_status_update(const struct context *ctx, struct kube_client *kube, const char *name,
                          bool shares_namespace, struct error *err)
{
    struct kube_ref ref = KUBE_REF(&teardown_policies, NULL, name);
    const json *policy = NULL;
    if (!kube_find(ctx, kube, ref, &policy, err))
        return false;
    if (policy == NULL)
        return true;
    const json *status =
        wanted_status(ctx, policy, policy_check(ctx->arena, policy, shares_namespace));
    if (cJSON_Compare(status, json_member(policy, "status"), true))
        return true;

    json *patch = json_new_object(ctx->arena);
    json_set_string(patch, "metadata.resourceVersion",
                    json_string(policy, "metadata.resourceVersion"));
    json_set_copy(patch, "status", status);
    ref.subresource = "status";
    /* Whatever changed or removed it meanwhile comes as an event of its own. */
    if (!kube_merge_patch(ctx, kube, ref, patch, NULL, err))
        return err->kind == ERROR_CONFLICT || err->kind == ERROR_NOT_FOUND;
    LOG_INFO("wrote the status of a policy", {"policy", name},
             {"result", json_string(status, "conditions[0].message")});
    return true;
}
