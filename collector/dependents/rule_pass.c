#include "collector/dependents/rule_pass.h"

#include "base/log.h"
#include "base/map.h"
#include "base/metrics.h"
#include "collector/doubt.h"
#include "kubeclient/discovery.h"
#include "kubeclient/list.h"
#include "kubeclient/object.h"

static struct metric dependents_total = {
    .name = "metal_teardown_collector_dependents_total",
    .help = "Kubernetes objects that the collector adopted or deleted.",
    .labels = {"action"},
};

static const char *const action_names[] = {
    [DEPENDENT_ADOPT] = "adopt", [DEPENDENT_DELETE] = "delete"};

struct run {
    struct rule_pass pass;
    const struct kube_resource *kind, *owner_kind;
    struct map owners; /* of struct dependent_owner, by owner_key() */
};

struct candidate {
    struct dependent dependent;
    const json *missing_labels;
};

struct candidates {
    VECTOR_OF(struct candidate);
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

static bool discover(const struct context *ctx, const struct run *run, const char *api_version,
                     const char *kind, const struct kube_resource **resource, struct error *err)
{
    if (!kube_discover(ctx, run->pass.kube, api_version, kind, resource, err))
        return doubt(run, err->kind == ERROR_INVALID ? DOUBT_INVALID_RULE : DOUBT_LIST_FAILED, err);
    if (*resource != NULL)
        return true;
    error_set(err, ERROR_NOT_FOUND, "the kind %s (%s) is not installed", kind, api_version);
    return doubt(run, DOUBT_UNKNOWN_KIND, err);
}

static bool resolve_kinds(const struct context *ctx, struct run *run, struct error *err)
{
    const struct orphan_rule *rule = run->pass.rule;
    if (!discover(ctx, run, rule->api_version, rule->kind, &run->kind, err) ||
        !discover(ctx, run, rule->owner_api_version, rule->owner_kind, &run->owner_kind, err))
        return false;
    if (run->kind->namespaced || (!run->owner_kind->namespaced && text_is_empty(rule->namespace)))
        return true;
    error_set(err, ERROR_INVALID, "a %s is cluster-scoped, so it cannot have %s", rule->kind,
              run->owner_kind->namespaced ? "a namespaced owner" : "spec.namespace");
    return doubt(run, DOUBT_INVALID_RULE, err);
}

static const char *owner_key(struct arena *arena, const struct run *run, const char *namespace,
                             const char *name)
{
    return text_format(arena, "%s/%s", run->owner_kind->namespaced ? namespace : "", name);
}

static struct dependent_owner owner_read(struct arena *arena, const json *object)
{
    if (object == NULL)
        return (struct dependent_owner){0};
    return (struct dependent_owner){text_copy(arena, kube_uid(object)), kube_is_deleting(object)};
}

static bool list_owners(const struct context *ctx, struct run *run, struct error *err)
{
    const struct kube_query query = {
        .resource = run->owner_kind,
        .namespace = run->owner_kind->namespaced ? run->pass.rule->namespace : NULL,
        .metadata_only = true};
    struct kube_listing *listing = kube_list(ctx, run->pass.kube, query);
    for (const json *item; (item = kube_list_next(listing)) != NULL;) {
        struct dependent_owner *owner = ARENA_NEW(ctx->arena, struct dependent_owner);
        *owner = owner_read(ctx->arena, item);
        map_put(&run->owners, owner_key(ctx->arena, run, kube_namespace(item), kube_name(item)),
                owner);
    }
    return kube_list_finish(listing, err) || doubt(run, DOUBT_LIST_FAILED, err);
}

/* Keeps the object only if the lists suggest a write. */
static void consider(const struct context *ctx, const struct run *run, const json *item,
                     bool legacy, struct candidates *found)
{
    SCOPED_ARENA(arena);
    const struct orphan_rule *rule = run->pass.rule;
    const json *missing = orphan_rule_missing_labels(arena, rule, item);
    if (missing == NULL || orphan_rule_owner_name(arena, rule, kube_name(item)) == NULL)
        return;
    struct dependent dependent = dependent_read(arena, rule, item);
    dependent.legacy = legacy;
    dependent.lacks_labels = json_count(missing) > 0;
    const struct dependent_owner *listed =
        map_get(&run->owners, owner_key(arena, run, dependent.namespace, dependent.owner_name));
    if (dependent_judge(&dependent, listed != NULL ? *listed : (struct dependent_owner){0},
                        rule->min_age, context_wall(ctx)) == DEPENDENT_LEAVE)
        return;
    arena_keep(ctx->arena, arena);
    VECTOR_PUSH(ctx->arena, *found, (struct candidate){dependent, missing});
}

static bool list_candidates(const struct context *ctx, const struct run *run, bool legacy,
                            struct candidates *found, struct error *err)
{
    const struct orphan_rule *rule = run->pass.rule;
    const struct kube_query query = {
        .resource = run->kind,
        .namespace = rule->namespace,
        .label_selector = legacy ? NULL : selector_format(ctx->arena, rule->labels),
        .field_selector =
            legacy ? orphan_rule_legacy_fields(ctx->arena, rule) : rule->field_selector,
        .metadata_only = true};
    struct kube_listing *listing = kube_list(ctx, run->pass.kube, query);
    for (const json *item; (item = kube_list_next(listing)) != NULL;)
        consider(ctx, run, item, legacy, found);
    return kube_list_finish(listing, err) || doubt(run, DOUBT_LIST_FAILED, err);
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
        if (!kube_find(ctx, run->pass.kube, KUBE_REF(run->kind, NULL, dependent->name), &object,
                       err))
            return false;
        if (!webhooks_are_served_from(object, dependent->owner_name))
            return true;
    }
    struct kube_ref ref = KUBE_REF(run->owner_kind, dependent->namespace, dependent->owner_name);
    ref.metadata_only = true;
    if (!kube_find(ctx, run->pass.kube, ref, &object, err))
        return false;
    *owner = owner_read(ctx->arena, object);
    const bool listed = map_get(&run->owners, owner_key(ctx->arena, run, dependent->namespace,
                                                        dependent->owner_name)) != NULL;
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
    json_set_string(reference, "apiVersion", run->owner_kind->api_version);
    json_set_string(reference, "kind", run->owner_kind->kind);
    json_set_string(reference, "name", candidate->dependent.owner_name);
    json_set_string(reference, "uid", owner_uid);
    ref.metadata_only = true;
    return kube_merge_patch(ctx, run->pass.kube, ref, patch, NULL, err);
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

    const struct kube_ref ref = KUBE_REF(run->kind, dependent->namespace, dependent->name);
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
    LOG_INFO("collected a dependent", {"rule", run->pass.rule->name}, {"action", action},
             {"owner", dependent->owner_name});
    return true;
}

static bool collect(const struct context *caller, const struct run *run, bool legacy,
                    struct error *err)
{
    SCOPED_CONTEXT(ctx, caller);
    struct candidates found = {0};
    if (!list_candidates(&ctx, run, legacy, &found, err))
        return false;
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
    struct run run = {.pass = pass};
    const bool knows_owners = resolve_kinds(&ctx, &run, err) && list_owners(&ctx, &run, err);
    const bool succeeded = knows_owners && collect(&ctx, &run, false, err);
    struct error failure = {0};
    if (knows_owners && pass.with_legacy && orphan_rule_has_legacy(ctx.arena, pass.rule) &&
        !collect(&ctx, &run, true, &failure) && !context_is_cancelled(&ctx))
        LOG_WARNING("cannot adopt legacy objects", {"rule", pass.rule->name},
                    {"error", failure.message});
    map_done(&run.owners);
    return succeeded;
}
