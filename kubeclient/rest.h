/* Requests for single Kubernetes objects.
 *
 * Results live in the context's arena; a NULL `object` discards the result. Errors name the verb
 * and the object, and carry the server's own message. */
#pragma once

#include "base/format/json.h"
#include "kubeclient/client.h"

struct kube_ref {
    const struct kube_resource *resource;
    const char *namespace; /* ignored for cluster-scoped resources */
    const char *name;      /* ignored by kube_create() */
    const char *subresource;
    bool strict;        /* an unknown field in what is written is an error */
    bool metadata_only; /* the reply is a PartialObjectMetadata */
    bool dry_run;       /* the server checks a write, admission included, and stores nothing */
    /* If set, a write adds the server's warnings, such as of a field that it has dropped. */
    struct strings *warnings;
};

#define KUBE_REF(kind, in_namespace, named) \
    ((struct kube_ref){.resource = (kind), .namespace = (in_namespace), .name = (named)})

enum kube_propagation {
    KUBE_PROPAGATE_BACKGROUND,
    KUBE_PROPAGATE_FOREGROUND,
};

struct kube_delete_options {
    const char *uid;              /* if set, another object of that name is ERROR_CONFLICT */
    const char *resource_version; /* likewise for another version */
    enum kube_propagation propagation;
    bool lingers; /* it has finalizers, so the reply is the object: ask for its metadata only */
};

struct write_intent kube_intent(struct arena *arena, const char *verb, struct kube_ref ref);
/* For people: "patch Infrastructure shoot--a/b (status)". */
char *kube_describe(struct arena *arena, const char *verb, struct kube_ref ref);

MUST_CHECK bool kube_get(const struct context *ctx, struct kube_client *client, struct kube_ref ref,
                         const json **object, struct error *err);
/* As kube_get(), but if the API server itself says that the object or its kind does not exist,
 * succeeds with NULL. A 404 from anything in between stays an error. */
MUST_CHECK bool kube_find(const struct context *ctx, struct kube_client *client,
                          struct kube_ref ref, const json **object, struct error *err);
MUST_CHECK bool kube_create(const struct context *ctx, struct kube_client *client,
                            struct kube_ref ref, const json *body, const json **object,
                            struct error *err);
/* With metadata.resourceVersion in the patch, a changed object is ERROR_CONFLICT. */
MUST_CHECK bool kube_merge_patch(const struct context *ctx, struct kube_client *client,
                                 struct kube_ref ref, const json *patch, const json **object,
                                 struct error *err);
MUST_CHECK bool kube_json_patch(const struct context *ctx, struct kube_client *client,
                                struct kube_ref ref, const json *operations, const json **object,
                                struct error *err);
/* An absent object is ERROR_NOT_FOUND. */
MUST_CHECK bool kube_delete(const struct context *ctx, struct kube_client *client,
                            struct kube_ref ref, struct kube_delete_options options,
                            struct error *err);

/* The same in two halves, so that a request runs while the thread waits for others. A call lives in
 * the context's arena, whose end aborts it, and is finished at most once. */
struct kube_call *kube_start_get(const struct context *ctx, struct kube_client *client,
                                 struct kube_ref ref);
struct kube_call *kube_start_merge_patch(const struct context *ctx, struct kube_client *client,
                                         struct kube_ref ref, const json *patch);
struct kube_call *kube_start_delete(const struct context *ctx, struct kube_client *client,
                                    struct kube_ref ref, struct kube_delete_options options);
MUST_CHECK bool kube_finish(struct kube_call *call, const json **object, struct error *err);
/* Of a get, as kube_find(). */
MUST_CHECK bool kube_finish_find(struct kube_call *call, const json **object, struct error *err);
