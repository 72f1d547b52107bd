#include "policy/status.h"

#include "base/log.h"
#include "kubeclient/object.h"
#include "policy/linger.h"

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

/* It is written ahead, since after an uninstall nobody is left to explain the finalizer. */
static const char *describe_linger(struct arena *arena, const json *policy)
{
    const millis until = policy_lingers_until(policy);
    if (!kube_has_finalizer(policy, LINGER_FINALIZER))
        return NULL;
    return text_format(
        arena,
        "%s. Only a running controller then removes the finalizer " LINGER_FINALIZER
        "; without one, remove it with: kubectl edit teardownpolicy %s",
        until != 0 ? text_format(arena, "Deleted, and in force until %s", time_format(arena, until))
                   : text_format(arena, "Once deleted, it stays in force for %s",
                                 duration_format(arena, policy_linger(policy))),
        kube_name(policy));
}

static bool settle_finalizer(const struct context *ctx, struct kube_client *kube,
                             const json **policy, struct error *err)
{
    const bool is_wanted =
        policy_linger(*policy) > 0 && !policy_has_lapsed(*policy, context_wall(ctx));
    if (is_wanted == kube_has_finalizer(*policy, LINGER_FINALIZER))
        return true;
    if (!is_wanted)
        return kube_remove_finalizer(ctx, kube, &teardown_policies, policy, LINGER_FINALIZER, err);
    /* A deleted object takes no new finalizer. */
    return kube_is_deleting(*policy) ||
           kube_add_finalizer(ctx, kube, &teardown_policies, policy, LINGER_FINALIZER, err);
}

static bool write_status(const struct context *ctx, struct kube_client *kube, const json *policy,
                         json *status, struct error *err)
{
    if (cJSON_Compare(status, json_member(policy, "status"), true))
        return true;
    if (json_member(status, "linger") == NULL)
        json_set_null(status, "linger");
    /* Whatever changed or removed it meanwhile comes as an event of its own. */
    if (!kube_status_write(ctx, kube, &teardown_policies, policy, status, err))
        return err->kind == ERROR_CONFLICT || err->kind == ERROR_NOT_FOUND;
    LOG_INFO("wrote the status of a policy", {"policy", kube_name(policy)},
             {"result", json_string(status, "conditions[0].message")});
    return true;
}

bool policy_status_update(const struct context *ctx, struct kube_client *kube, const char *name,
                          bool shares_namespace, millis *again_after, struct error *err)
{
    const json *policy = NULL;
    *again_after = 0;
    if (!kube_find(ctx, kube, KUBE_REF(&teardown_policies, NULL, name), &policy, err))
        return false;
    if (policy == NULL)
        return true;
    const millis left = policy_lingers_until(policy) - context_wall(ctx);
    *again_after = left > 0 ? left : 0;
    const bool is_settled = settle_finalizer(ctx, kube, &policy, err);
    json *status = wanted_status(ctx, policy, policy_check(ctx->arena, policy, shares_namespace));
    json_set_nonempty(status, "linger",
                      is_settled ? describe_linger(ctx->arena, policy)
                                 : text_format(ctx->arena, "Not working: %s", err->message));
    return write_status(ctx, kube, policy, status, is_settled ? err : &(struct error){0}) &&
           is_settled;
}
