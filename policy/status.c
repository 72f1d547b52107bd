#include "policy/status.h"

#include "base/log.h"
#include "kubeclient/object.h"

#define MAX_LISTED_PROBLEMS 100
#define MAX_LISTED_NOTES 10
#define MAX_PATH_BYTES 512

static const char *with_notes(struct arena *arena, const char *text, const char *label,
                              struct policy_notes notes)
{
    for (size_t i = 0; i < notes.count && i < MAX_LISTED_NOTES; i++)
        text = text_format(arena, "%s. %s%s: %s", text, label, notes.items[i].path,
                           text_shorten(arena, notes.items[i].message, MAX_PATH_BYTES));
    return notes.count > MAX_LISTED_NOTES
               ? text_format(arena, "%s (and %zu more)", text, notes.count - MAX_LISTED_NOTES)
               : text;
}

static const char *summarize(struct arena *arena, struct policy_problems problems)
{
    if (problems.count == 0)
        return with_notes(arena, with_notes(arena, "no problems were found", "", problems.facts),
                          "Warning: ", problems.warnings);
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
    const struct kube_condition valid = {
        .type = "Valid",
        .holds = problems.count == 0,
        .reason = problems.count == 0 ? "Checked" : "Invalid",
        .message = summarize(arena, problems),
        .names_generation = true,
    };
    json *status = kube_status_new(ctx, policy, valid);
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
    const json *policy = NULL;
    if (!kube_find(ctx, kube, KUBE_REF(&teardown_policies, NULL, name), &policy, err))
        return false;
    if (policy == NULL)
        return true;
    const json *status =
        wanted_status(ctx, policy, policy_check(ctx->arena, policy, shares_namespace));
    if (cJSON_Compare(status, json_member(policy, "status"), true))
        return true;
    /* Whatever changed or removed it meanwhile comes as an event of its own. */
    if (!kube_status_write(ctx, kube, &teardown_policies, policy, status, err))
        return err->kind == ERROR_CONFLICT || err->kind == ERROR_NOT_FOUND;
    LOG_INFO("wrote the status of a policy", {"policy", name},
             {"result", json_string(status, "conditions[0].message")});
    return true;
}
