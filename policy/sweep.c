/* The sweep action: deletes the objects that a filter matches, and is done when a fresh listing
 * holds none. Its memory: "deleted", how many it has deleted so far. */
#include <inttypes.h>

#include "kubeclient/discovery.h"
#include "kubeclient/list.h"
#include "kubeclient/object.h"
#include "policy/internal.h"

enum {
    DELETES_PER_CALL = 200, /* so that a large sweep gives its worker back now and then */
    OBJECTS_NAMED = 3,
};

struct sweep {
    const struct step_run *run;
    struct sweep_filter filter;
    const struct kube_resource *resource; /* NULL if the kind is not installed */
};

/* What one listing held. */
struct remains {
    size_t count;
    struct strings named;
};

static bool check(struct place spec, const struct step *step, const struct step_scope *scope)
{
    return sweep_filter_inspect(spec, step, scope, &(struct sweep_filter){0});
}

static bool open_sweep(const struct step_run *run, struct sweep *sweep, struct error *err)
{
    struct sweep_filter *filter = &sweep->filter;
    sweep->run = run;
    if (!sweep_filter_read(run->ctx->arena, run->step, run->scope, filter, err) ||
        !kube_discover(run->ctx, run->kube, filter->api_version, filter->kind, &sweep->resource,
                       err))
        return false;
    if (sweep->resource != NULL && !sweep->resource->namespaced &&
        !text_is_empty(filter->namespace))
        return FAIL(err, ERROR_INVALID,
                    "namespace: %s is cluster-scoped, so a namespace does not tie it to one "
                    "cluster; remove it, and select by ${teardown.id} or set spec.cluster",
                    filter->kind);
    return true;
}

static const char *name_selector(struct arena *arena, const char *name)
{
    if (text_is_empty(name))
        return NULL;
    name = text_replace(arena, name, "\\", "\\\\");
    name = text_replace(arena, name, ",", "\\,");
    return text_format(arena, "metadata.name=%s", text_replace(arena, name, "=", "\\="));
}

static struct kube_listing *list_candidates(const struct sweep *sweep)
{
    const struct context *ctx = sweep->run->ctx;
    return kube_list(ctx, sweep->run->kube,
                     (struct kube_query){
                         .resource = sweep->resource,
                         .namespace = sweep->filter.namespace,
                         .label_selector = selector_format(ctx->arena, sweep->filter.labels),
                         .field_selector = name_selector(ctx->arena, sweep->filter.name),
                         .metadata_only = sweep_filter_reads_only_metadata(&sweep->filter),
                     });
}

/* An aggregated API may ignore selectors, so the server's choice is checked again. */
static const json *next_match(const struct sweep *sweep, struct kube_listing *listing)
{
    const json *object = kube_list_next(listing);
    while (object != NULL && !sweep_filter_matches(&sweep->filter, object))
        object = kube_list_next(listing);
    return object;
}

/* An object that was replaced or changed since it was listed is left for the next listing. */
static bool delete_listed(const struct sweep *sweep, const json *object, struct error *err)
{
    const struct step_run *run = sweep->run;
    struct kube_delete_options as_listed = {
        .resource_version = json_string(object, "metadata.resourceVersion"),
    };
    if (!json_read_string(object, "metadata.uid", JSON_REQUIRED, &as_listed.uid, err))
        return WRAP(err, "%s %s", sweep->filter.kind, kube_key(run->ctx->arena, object));
    if (!kube_delete(run->ctx, run->kube, kube_ref_to(sweep->resource, object), as_listed, err))
        return err->kind == ERROR_NOT_FOUND || err->kind == ERROR_CONFLICT;
    json_set_integer(run->memory, "deleted", json_integer(run->memory, "deleted") + 1);
    return true;
}

static bool is_refusal(const struct error *err)
{
    return err->kind == ERROR_FORBIDDEN || err->kind == ERROR_REFUSED || err->kind == ERROR_INVALID;
}

/* One object that the server refuses to delete does not save the others. */
static bool delete_matches(const struct sweep *sweep, struct error *err)
{
    struct kube_listing *listing = list_candidates(sweep);
    struct error refusal = {0};
    size_t tried = 0;
    for (const json *object;
         tried < DELETES_PER_CALL && (object = next_match(sweep, listing)) != NULL;) {
        struct error failure = {0};
        if (kube_is_deleting(object))
            continue;
        tried++;
        if (delete_listed(sweep, object, &failure))
            continue;
        refusal = failure;
        if (!is_refusal(&failure))
            break;
    }
    if (refusal.kind != ERROR_NONE) {
        *err = refusal;
        return false;
    }
    return tried == DELETES_PER_CALL || kube_list_finish(listing, err);
}

static const char *describe_remaining(struct arena *arena, const json *object)
{
    const struct strings finalizers = json_strings(arena, object, "metadata.finalizers");
    const char *key = kube_key(arena, object);
    if (!kube_is_deleting(object))
        return text_format(arena, "%s (not deleted yet, or created again)", key);
    if (finalizers.count == 0)
        return text_format(arena, "%s (terminating)", key);
    return text_format(arena, "%s (held by finalizer %s)", key,
                       strings_join(arena, finalizers, ", "));
}

static bool find_remains(const struct sweep *sweep, struct remains *remains, struct error *err)
{
    struct arena *arena = sweep->run->ctx->arena;
    struct kube_listing *listing = list_candidates(sweep);
    for (const json *object; (object = next_match(sweep, listing)) != NULL; remains->count++)
        if (remains->count < OBJECTS_NAMED)
            VECTOR_PUSH(arena, remains->named, describe_remaining(arena, object));
    return kube_list_finish(listing, err);
}

static struct step_result judge_remains(const struct sweep *sweep, const struct remains *remains)
{
    struct arena *arena = sweep->run->ctx->arena;
    const char *kind = sweep->filter.kind;
    const int64_t deleted = json_integer(sweep->run->memory, "deleted");
    if (remains->count > 0)
        return (struct step_result){
            STEP_IS_WAITING,
            text_format(arena, "waiting for %zu %s object%s to go: %s%s", remains->count, kind,
                        remains->count == 1 ? "" : "s", strings_join(arena, remains->named, "; "),
                        remains->count > OBJECTS_NAMED ? "; ..." : "")};
    if (deleted == 0)
        return (struct step_result){STEP_IS_DONE,
                                    text_format(arena, "nothing to do: no %s matches", kind)};
    return (struct step_result){STEP_IS_DONE, text_format(arena, "deleted %" PRId64 " %s object%s",
                                                          deleted, kind, deleted == 1 ? "" : "s")};
}

static bool run_step(const struct step_run *run, struct step_result *result, struct error *err)
{
    struct sweep sweep;
    if (!open_sweep(run, &sweep, err))
        return false;
    if (sweep.resource == NULL) {
        *result = (struct step_result){
            STEP_IS_DONE, text_format(run->ctx->arena, "nothing to do: %s (%s) is not installed",
                                      sweep.filter.kind, sweep.filter.api_version)};
        return true;
    }
    struct remains remains = {0};
    if (!delete_matches(&sweep, err) || !find_remains(&sweep, &remains, err))
        return false;
    *result = judge_remains(&sweep, &remains);
    return true;
}

static bool preview(const struct step_run *run, struct step_preview *found, struct error *err)
{
    struct arena *arena = run->ctx->arena;
    struct sweep sweep;
    if (!open_sweep(run, &sweep, err))
        return false;
    if (sweep.resource == NULL)
        return true;
    struct kube_listing *listing = list_candidates(&sweep);
    for (const json *object; (object = next_match(&sweep, listing)) != NULL;) {
        if (kube_is_deleting(object))
            continue;
        /* The object goes with its page. */
        const struct kube_ref ref =
            KUBE_REF(sweep.resource, text_copy(arena, kube_namespace(object)),
                     text_copy(arena, kube_name(object)));
        VECTOR_PUSH(arena, found->lines, kube_describe(arena, "delete", ref));
        VECTOR_PUSH(arena, found->writes, kube_intent(arena, "delete", ref));
    }
    return kube_list_finish(listing, err);
}

const struct step_action sweep_action = {
    .name = "sweep",
    .check = check,
    .run = run_step,
    .preview = preview,
};
