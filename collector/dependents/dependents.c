#include "collector/dependents/dependents.h"

#include "base/log.h"
#include "collector/dependents/rule_pass.h"
#include "collector/doubt.h"
#include "kubeclient/list.h"
#include "kubeclient/object.h"
#include "webhooks/webhooks.h"

/* Looking for legacy objects lists every object of the kind, and finds none that are new. */
#define PASSES_PER_LEGACY_PASS 10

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
    if (!rule_pass_run(ctx, pass, &err) && !error_is_interruption(&err))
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

static void report(const struct dependents *dependents, const struct context *ctx,
                   const json *object, const struct error *outcome)
{
    const struct kube_condition ready = {
        .type = "Ready",
        .holds = outcome->kind == ERROR_NONE,
        .reason = reason_for(outcome),
        .message = text_printable(ctx->arena, text_or(outcome->message, "the last pass succeeded")),
    };
    const json *status = kube_status_new(ctx, object, ready);
    if (cJSON_Compare(status, json_member(object, "status"), true))
        return;
    if (outcome->kind != ERROR_NONE)
        LOG_WARNING("an orphan rule failed", {"rule", kube_name(object)},
                    {"error", outcome->message});
    struct error err = {0};
    if (!kube_status_write(ctx, dependents->kube, &orphan_rules, object, status, &err) &&
        err.kind != ERROR_CONFLICT && err.kind != ERROR_NOT_FOUND && !error_is_interruption(&err))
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
    if (!error_is_interruption(&outcome))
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
    if (!kube_list_finish(listing, &err) && err.kind != ERROR_NOT_FOUND &&
        !error_is_interruption(&err))
        doubt_note(DOUBT_LIST_FAILED, orphan_rules.plural, err.message);
    dependents->passes++;
}
