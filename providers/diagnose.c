#include "providers/diagnose.h"

#include <string.h>

#include "kubeclient/list.h"
#include "kubeclient/object.h"

#define MOST_BLOCKERS_OF_A_KIND 10
#define QUOTE_LIMIT 1024

static void note_unread(const struct diagnosis *diagnosis, const struct error *err)
{
    struct arena *arena = diagnosis->ctx->arena;
    strings_add(arena, diagnosis->unread, text_copy(arena, err->message));
}

const json *diagnosis_find(const struct diagnosis *diagnosis, struct kube_ref ref)
{
    const json *object = NULL;
    struct error err;
    if (kube_find(diagnosis->ctx, diagnosis->kube, ref, &object, &err))
        return object;
    note_unread(diagnosis, &err);
    return NULL;
}

static millis deleted_at(const json *object)
{
    return time_or_zero(json_string(object, "metadata.deletionTimestamp"));
}

static bool remains(const struct dependent_kind *kind, const json *object)
{
    return kind->is_overdue || kube_is_deleting(object);
}

static void add_remaining(const struct diagnosis *diagnosis, const struct dependent_kind *kind,
                          const json *object, const char *finalizer, const char *what)
{
    struct arena *arena = diagnosis->ctx->arena;
    const char *reported = kind->error_path != NULL ? json_string(object, kind->error_path) : "";
    VECTOR_PUSH(
        arena, *diagnosis->blockers,
        (struct blocker){.cause = CAUSE_OBJECT_REMAINS,
                         .resource = resource_path(arena, &kind->resource, kube_namespace(object),
                                                   kube_name(object)),
                         .holder = finalizer,
                         .message = text_format(arena, "%s %s %s%s%s", kind->resource.kind,
                                                kube_key(arena, object), what,
                                                text_is_empty(reported) ? "" : "; it reports: ",
                                                text_shorten(arena, reported, QUOTE_LIMIT)),
                         .since = deleted_at(object)});
}

void diagnose_object(const struct diagnosis *diagnosis, const struct dependent_kind *kind,
                     const json *object)
{
    struct arena *arena = diagnosis->ctx->arena;
    const struct strings finalizers = json_strings(arena, object, "metadata.finalizers");
    if (kube_is_deleting(object))
        FOR_EACH (finalizer, finalizers)
            add_remaining(
                diagnosis, kind, object, *finalizer,
                text_format(arena, "is being deleted and waits for finalizer %s", *finalizer));
    else if (kind->is_overdue)
        add_remaining(diagnosis, kind, object, NULL,
                      "should be gone by now, and nobody has deleted it");
}

static bool diagnose_kind(const struct diagnosis *diagnosis, const struct dependent_kind *kind,
                          const char *namespace, struct error *err)
{
    struct arena *arena = diagnosis->ctx->arena;
    struct kube_listing *listing =
        kube_list(diagnosis->ctx, diagnosis->kube,
                  (struct kube_query){.resource = &kind->resource, .namespace = namespace});
    size_t count = 0;
    for (const json *item; (item = kube_list_next(listing)) != NULL;)
        if (remains(kind, item) && count++ < MOST_BLOCKERS_OF_A_KIND)
            diagnose_object(diagnosis, kind, item);
    if (count > MOST_BLOCKERS_OF_A_KIND)
        VECTOR_PUSH(arena, *diagnosis->blockers,
                    (struct blocker){.cause = CAUSE_OBJECT_REMAINS,
                                     .message = text_format(
                                         arena, "%zu more %s remain in namespace %s",
                                         count - MOST_BLOCKERS_OF_A_KIND,
                                         resource_plural(arena, &kind->resource), namespace)});
    return kube_list_finish(listing, err) || err->kind == ERROR_NOT_FOUND;
}

void diagnose_kinds(const struct diagnosis *diagnosis, const struct dependent_kind *kinds,
                    size_t count, const char *namespace)
{
    struct arena *arena = diagnosis->ctx->arena;
    struct strings forbidden = {0};
    for (size_t i = 0; i < count; i++) {
        struct error err;
        if (diagnose_kind(diagnosis, &kinds[i], namespace, &err))
            continue;
        if (err.kind == ERROR_FORBIDDEN)
            strings_add(arena, &forbidden, resource_plural(arena, &kinds[i].resource));
        else
            note_unread(diagnosis, &err);
    }
    if (forbidden.count > 0)
        strings_add(arena, diagnosis->unread,
                    text_format(arena, "you may not list these in namespace %s: %s", namespace,
                                strings_join(arena, forbidden, ", ")));
}

void diagnose_namespace(const struct diagnosis *diagnosis, const char *namespace)
{
    struct arena *arena = diagnosis->ctx->arena;
    const json *object = diagnosis_find(diagnosis, KUBE_REF(&kube_namespaces, NULL, namespace));
    if (!kube_is_deleting(object))
        return;
    /* The namespace controller's own finalizer is in the spec, and only waits for the contents. */
    const char *holder = text_or(json_string(object, "metadata.finalizers[0]"),
                                 json_string(object, "spec.finalizers[0]"));
    struct strings sentences = {0};
    strings_add(arena, &sentences,
                text_format(arena, "namespace %s is terminating and waits for finalizer %s",
                            namespace, holder));
    JSON_EACH (condition, json_at(object, "status.conditions"))
        if (text_equal(json_string(condition, "status"), "True"))
            strings_add(
                arena, &sentences,
                text_format(arena, "%s: %s", json_string(condition, "type"),
                            text_shorten(arena, json_string(condition, "message"), QUOTE_LIMIT)));
    VECTOR_PUSH(arena, *diagnosis->blockers,
                (struct blocker){CAUSE_NAMESPACE_TERMINATING,
                                 resource_path(arena, &kube_namespaces, NULL, namespace), holder,
                                 strings_join(arena, sentences, "; "), deleted_at(object)});
}
