#include "collector/dependents/rule_pass.h"

#include "base/log.h"
#include "base/metrics.h"
#include "collector/doubt.h"
#include "kubeclient/events.h"
#include "kubeclient/object.h"
#include "policy/orphans/search.h"

static struct metric dependents_total = {
    .name = "metal_teardown_collector_dependents_total",
    .help = "Kubernetes objects that the collector adopted or deleted.",
    .labels = {"action"},
};

static const char *const action_names[] = {
    [DEPENDENT_ADOPT] = "adopt", [DEPENDENT_DELETE] = "delete"};

struct run {
    struct rule_pass pass;
    struct orphan_search search;
};

void rule_pass_declare(void)
{
    metric_add(&dependents_total, LABELS(action_names[DEPENDENT_ADOPT]), 0);
    metric_add(&dependents_total, LABELS(action_names[DEPENDENT_DELETE]), 0);
}

static bool doubt(const struct run *run, enum doubt reason, const struct error *err)
{
    if (err->kind != ERROR_CANCELLED)
        doubt_note(reason, run->pass.rule->name, err->message);
    return false;
}

static bool find_owners(const struct context *ctx, struct run *run, struct error *err)
{
    if (orphan_search_kinds(ctx, &run->search, err))
        return orphan_search_owners(ctx, &run->search, err) || doubt(run, DOUBT_LIST_FAILED, err);
    if (err->kind == ERROR_INVALID)
        return doubt(run, DOUBT_INVALID_RULE, err);
    return doubt(run, err->kind == ERROR_NOT_FOUND ? DOUBT_UNKNOWN_KIND : DOUBT_LIST_FAILED, err);
}

/* The list of owners is not enough for adoption either: a reference to an owner that was
 * re-created since would make Kubernetes delete the dependent. */
static bool confirm(const struct context *ctx, const struct run *run,
                    const struct dependent *dependent, struct dependent_owner *owner,
                    enum dependent_verdict *verdict, struct error *err)
{
    const json *object = NULL;
    *verdict = DEPENDENT_LEAVE;
    if (run->pass.rule->needs_service_in_owner) {
        if (!kube_find(ctx, run->pass.kube, KUBE_REF(run->search.kind, NULL, dependent->name),
                       &object, err))
            return false;
        if (!webhooks_are_served_from(object, dependent->owner_name))
            return true;
    }
    struct kube_ref ref =
        KUBE_REF(run->search.owner_kind, dependent->namespace, dependent->owner_name);
    ref.metadata_only = true;
    if (!kube_find(ctx, run->pass.kube, ref, &object, err))
        return false;
    *owner = dependent_owner_read(ctx->arena, object);
    const bool listed = orphan_search_owner_of(&run->search, dependent).uid != NULL;
    if (listed == (object != NULL))
        *verdict = dependent_judge(dependent, *owner, run->pass.rule->min_age, context_wall(ctx));
    return true;
}

static bool adopt(const struct context *ctx, const struct run *run, struct kube_ref ref,
                  const struct candidate *candidate, const char *owner_uid, struct error *err)
{
    json *patch = json_new_object(ctx->arena);
    json_set_string(patch, "metadata.resourceVersion", candidate->dependent.version);
    if (candidate->dependent.lacks_labels)
        json_set_copy(patch, "metadata.labels", candidate->missing_labels);
    json *reference = json_append_object(json_ensure_array(patch, "metadata.ownerReferences"));
    json_set_string(reference, "apiVersion", run->search.owner_kind->api_version);
    json_set_string(reference, "kind", run->search.owner_kind->kind);
    json_set_string(reference, "name", candidate->dependent.owner_name);
    json_set_string(reference, "uid", owner_uid);
    ref.metadata_only = true;
    return kube_merge_patch(ctx, run->pass.kube, ref, patch, NULL, err);
}

/* On the object that went, so that it shows among the Events of its namespace. */
static void announce_deletion(const struct context *ctx, const struct run *run,
                              const struct dependent *dependent)
{
    json *object = json_new_object(ctx->arena);
    json_set_nonempty(object, "metadata.namespace", dependent->namespace);
    json_set_string(object, "metadata.name", dependent->name);
    json_set_string(object, "metadata.uid", dependent->uid);
    kube_emit_event(
        ctx, run->pass.kube, run->search.kind, object, EVENT_NORMAL, "OrphanDeleted",
        text_printable(ctx->arena, text_format(ctx->arena, "deleted by rule %s: its %s %s is gone",
                                               run->pass.rule->name, run->search.owner_kind->kind,
                                               dependent->owner_name)));
}

static bool settle(const struct context *caller, const struct run *run,
                   const struct candidate *candidate, struct error *err)
{
    SCOPED_CONTEXT(ctx, caller);
    const struct dependent *dependent = &candidate->dependent;
    struct dependent_owner owner = {0};
    enum dependent_verdict verdict;
    if (!confirm(&ctx, run, dependent, &owner, &verdict, err))
        return doubt(run, DOUBT_LIST_FAILED, err);
    if (verdict == DEPENDENT_LEAVE)
        return true;

    const struct kube_ref ref = KUBE_REF(run->search.kind, dependent->namespace, dependent->name);
    const char *action = kube_describe(ctx.arena, action_names[verdict], ref);
    if (run->pass.dry_run) {
        LOG_INFO("would collect a dependent", {"rule", run->pass.rule->name}, {"action", action});
        return true;
    }
    const struct kube_delete_options as_listed = {.uid = dependent->uid,
                                                  .resource_version = dependent->version,
                                                  .lingers = dependent->has_finalizers};
    if (verdict == DEPENDENT_ADOPT ? !adopt(&ctx, run, ref, candidate, owner.uid, err)
                                   : !kube_delete(&ctx, run->pass.kube, ref, as_listed, err))
        /* What changed since the list is for the next pass to judge. */
        return err->kind == ERROR_CONFLICT || err->kind == ERROR_NOT_FOUND;
    metric_add(&dependents_total, LABELS(action_names[verdict]), 1);
    if (verdict == DEPENDENT_DELETE)
        announce_deletion(&ctx, run, dependent);
    LOG_INFO("collected a dependent", {"rule", run->pass.rule->name}, {"action", action},
             {"owner", dependent->owner_name});
    return true;
}

static bool collect(const struct context *caller, const struct run *run, bool legacy,
                    struct error *err)
{
    SCOPED_CONTEXT(ctx, caller);
    struct candidates found = {0};
    if (!orphan_search_candidates(&ctx, &run->search, legacy, &found, err))
        return doubt(run, DOUBT_LIST_FAILED, err);
    bool succeeded = true;
    FOR_EACH (candidate, found) {
        struct error failure = {0};
        if (settle(&ctx, run, candidate, &failure))
            continue;
        if (succeeded)
            *err = failure;
        succeeded = false;
        if (error_is_interruption(&failure))
            break;
    }
    return succeeded;
}

bool rule_pass_run(const struct context *caller, struct rule_pass pass, struct error *err)
{
    SCOPED_CONTEXT(ctx, caller);
    struct run run = {.pass = pass, .search = {.kube = pass.kube, .rule = pass.rule}};
    const bool knows_owners = find_owners(&ctx, &run, err);
    const bool succeeded = knows_owners && collect(&ctx, &run, false, err);
    struct error failure = {0};
    if (knows_owners && pass.with_legacy && orphan_rule_has_legacy(ctx.arena, pass.rule) &&
        !collect(&ctx, &run, true, &failure) && !context_is_cancelled(&ctx))
        LOG_WARNING("cannot adopt legacy objects", {"rule", pass.rule->name},
                    {"error", failure.message});
    map_done(&run.search.owners);
    return succeeded;
}
