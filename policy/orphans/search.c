#include "policy/orphans/search.h"

#include "kubeclient/discovery.h"
#include "kubeclient/list.h"
#include "kubeclient/object.h"

static bool discover(const struct context *ctx, const struct orphan_search *search,
                     const char *api_version, const char *kind,
                     const struct kube_resource **resource, struct error *err)
{
    if (!kube_discover(ctx, search->kube, api_version, kind, resource, err))
        return false;
    if (*resource != NULL)
        return true;
    return FAIL(err, ERROR_NOT_FOUND, "the kind %s (%s) is not installed", kind, api_version);
}

bool orphan_search_kinds(const struct context *ctx, struct orphan_search *search, struct error *err)
{
    const struct orphan_rule *rule = search->rule;
    if (!discover(ctx, search, rule->api_version, rule->kind, &search->kind, err) ||
        !discover(ctx, search, rule->owner_api_version, rule->owner_kind, &search->owner_kind, err))
        return false;
    if (search->kind->namespaced ||
        (!search->owner_kind->namespaced && text_is_empty(rule->namespace)))
        return true;
    return FAIL(err, ERROR_INVALID, "a %s is cluster-scoped, so it cannot have %s", rule->kind,
                search->owner_kind->namespaced ? "a namespaced owner" : "spec.namespace");
}

static const char *owner_key(struct arena *arena, const struct orphan_search *search,
                             const char *namespace, const char *name)
{
    return text_format(arena, "%s/%s", search->owner_kind->namespaced ? namespace : "", name);
}

struct dependent_owner dependent_owner_read(struct arena *arena, const json *object)
{
    if (object == NULL)
        return (struct dependent_owner){0};
    return (struct dependent_owner){text_copy(arena, kube_uid(object)), kube_is_deleting(object)};
}

bool orphan_search_owners(const struct context *ctx, struct orphan_search *search,
                          struct error *err)
{
    const struct kube_query query = {
        .resource = search->owner_kind,
        .namespace = search->owner_kind->namespaced ? search->rule->namespace : NULL,
        .metadata_only = true};
    struct kube_listing *listing = kube_list(ctx, search->kube, query);
    for (const json *item; (item = kube_list_next(listing)) != NULL;) {
        struct dependent_owner *owner = ARENA_NEW(ctx->arena, struct dependent_owner);
        *owner = dependent_owner_read(ctx->arena, item);
        map_put(&search->owners,
                owner_key(ctx->arena, search, kube_namespace(item), kube_name(item)), owner);
    }
    return kube_list_finish(listing, err);
}

struct dependent_owner orphan_search_owner_of(const struct orphan_search *search,
                                              const struct dependent *dependent)
{
    SCOPED_ARENA(arena);
    const struct dependent_owner *listed = map_get(
        &search->owners, owner_key(arena, search, dependent->namespace, dependent->owner_name));
    return listed != NULL ? *listed : (struct dependent_owner){0};
}

/* Keeps the object only if the lists suggest a write. */
static void consider(const struct context *ctx, const struct orphan_search *search,
                     const json *item, bool legacy, struct candidates *found)
{
    SCOPED_ARENA(arena);
    const struct orphan_rule *rule = search->rule;
    const json *missing = orphan_rule_missing_labels(arena, rule, item);
    if (missing == NULL || orphan_rule_owner_name(arena, rule, kube_name(item)) == NULL)
        return;
    struct dependent dependent = dependent_read(arena, rule, item);
    dependent.legacy = legacy;
    dependent.lacks_labels = json_count(missing) > 0;
    const enum dependent_verdict verdict = dependent_judge(
        &dependent, orphan_search_owner_of(search, &dependent), rule->min_age, context_wall(ctx));
    if (verdict == DEPENDENT_LEAVE)
        return;
    arena_keep(ctx->arena, arena);
    VECTOR_PUSH(ctx->arena, *found, (struct candidate){dependent, missing, verdict});
}

bool orphan_search_candidates(const struct context *ctx, const struct orphan_search *search,
                              bool legacy, struct candidates *found, struct error *err)
{
    const struct orphan_rule *rule = search->rule;
    const struct kube_query query = {
        .resource = search->kind,
        .namespace = rule->namespace,
        .label_selector = legacy ? NULL : selector_format(ctx->arena, rule->labels),
        .field_selector =
            legacy ? orphan_rule_legacy_fields(ctx->arena, rule) : rule->field_selector,
        .metadata_only = true};
    struct kube_listing *listing = kube_list(ctx, search->kube, query);
    for (const json *item; (item = kube_list_next(listing)) != NULL;)
        consider(ctx, search, item, legacy, found);
    return kube_list_finish(listing, err);
}
