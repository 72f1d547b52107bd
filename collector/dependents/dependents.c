#include "collector/dependents/dependents.h"

#include "base/log.h"
#include "collector/dependents/rule_pass.h"
#include "collector/doubt.h"
#include "kubeclient/list.h"
#include "kubeclient/object.h"
#include "webhooks/webhooks.h"

/* Looking for legacy objects lists every object of the kind, and finds none that are new. */
#define PASSES_PER_LEGACY_PASS 10

/* A shutdown or a closed write gate says nothing about the rule. */
static bool was_interrupted(const struct error *err)
{
    return err->kind == ERROR_CANCELLED || err->kind == ERROR_WRITE_GATED;
}

static void run_built_in(const struct dependents *dependents, const struct context *ctx,
                         const struct kube_resource *kind)
{
    const struct orphan_rule rule = {.name = "(built-in)",
                                     .api_version = kind->api_version,
                                     .kind = kind->kind,
                                     .owner_api_version = kube_namespaces.api_version,
                                     .owner_kind = kube_namespaces.kind,
                                     .prefix = WEBHOOK_NAME_PREFIX,
                                     .suffix = "",
                                     .min_age = dependents->min_age,
                                     .needs_service_in_owner = true};
    const struct rule_pass pass = {dependents->kube, &rule, dependents->dry_run, false};
    struct error err = {0};
    if (!rule_pass_run(ctx, pass, &err) && !was_interrupted(&err))
        LOG_WARNING("cannot collect webhook configurations", {"error", err.message});
}

static const char *reason_for(const struct error *outcome)
{
    switch (outcome->kind) {
    case ERROR_NONE:
        return "Collecting";
    case ERROR_INVALID:
        return "Invalid";
    case ERROR_NOT_FOUND:
        return "UnknownKind";
    case ERROR_FORBIDDEN:
        return "Forbidden";
    default:
        return "Failed";
    }
}

static json *wanted_status(const struct context *ctx, const json *object,
                           const struct error *outcome)
{
    const char *ready = outcome->kind == ERROR_NONE ? "True" : "False";
    const json *former = json_at(object, "status.conditions[0]");
    json *status = json_new_object(ctx->arena);
    json_set_integer(status, "observedGeneration", json_integer(object, "metadata.generation"));
    json *condition = json_append_object(json_ensure_array(status, "conditions"));
    json_set_string(condition, "type", "Ready");
    json_set_string(condition, "status", ready);
    json_set_string(condition, "reason", reason_for(outcome));
    json_set_string(
        condition, "message",
        text_printable(ctx->arena, text_or(outcome->message, "the last pass succeeded")));
    json_set_string(condition, "lastTransitionTime",
                    text_equal(json_string(former, "status"), ready)
                        ? json_string(former, "lastTransitionTime")
                        : time_format(ctx->arena, context_wall(ctx)));
    return status;
}

static void report(const struct dependents *dependents, const struct context *ctx,
                   const json *object, const struct error *outcome)
{
    const json *status = wanted_status(ctx, object, outcome);
    if (cJSON_Compare(status, json_member(object, "status"), true))
        return;
    if (outcome->kind != ERROR_NONE)
        LOG_WARNING("an orphan rule failed", {"rule", kube_name(object)},
                    {"error", outcome->message});
    if (dependents->dry_run)
        return;
    json *patch = json_new_object(ctx->arena);
    json_set_string(patch, "metadata.resourceVersion",
                    json_string(object, "metadata.resourceVersion"));
    json_set_copy(patch, "status", status);
    struct kube_ref ref = kube_ref_to(&orphan_rules, object);
    ref.subresource = "status";
    struct error err = {0};
    if (!kube_merge_patch(ctx, dependents->kube, ref, patch, NULL, &err) &&
        err.kind != ERROR_CONFLICT && err.kind != ERROR_NOT_FOUND && !was_interrupted(&err))
        LOG_WARNING("cannot write the status of an orphan rule", {"error", err.message});
}

static bool has_worked(const json *object)
{
    return json_integer(object, "status.observedGeneration") ==
               json_integer(object, "metadata.generation") &&
           text_equal(json_string(object, "status.conditions[0].status"), "True");
}

static void run_rule(const struct dependents *dependents, const struct context *caller,
                     const json *object)
{
    SCOPED_CONTEXT(ctx, caller);
    struct orphan_rule rule;
    const struct rule_pass pass = {
        .kube = dependents->kube,
        .rule = &rule,
        .dry_run = dependents->dry_run,
        .with_legacy = dependents->passes % PASSES_PER_LEGACY_PASS == 0 || !has_worked(object)};
    struct error outcome = {0};
    if (!orphan_rule_read(ctx.arena, object, dependents->min_age, &rule, &outcome))
        doubt_note(DOUBT_INVALID_RULE, kube_name(object), outcome.message);
    else if (rule_pass_run(&ctx, pass, &outcome))
        outcome = (struct error){0};
    if (!was_interrupted(&outcome))
        report(dependents, &ctx, object, &outcome);
}

void dependents_pass(struct dependents *dependents, const struct context *caller)
{
    SCOPED_CONTEXT(ctx, caller);
    rule_pass_declare();
    for (size_t i = 0; i < WEBHOOK_KIND_COUNT && !dependents->without_webhooks; i++)
        run_built_in(dependents, &ctx, &webhook_kinds[i]);

    struct kube_listing *listing =
        kube_list(&ctx, dependents->kube, (struct kube_query){.resource = &orphan_rules});
    for (const json *object; (object = kube_list_next(listing)) != NULL;)
        if (!kube_is_deleting(object))
            run_rule(dependents, &ctx, object);
    struct error err = {0};
    if (!kube_list_finish(listing, &err) && err.kind != ERROR_NOT_FOUND && !was_interrupted(&err))
        doubt_note(DOUBT_LIST_FAILED, orphan_rules.plural, err.message);
    dependents->passes++;
}
