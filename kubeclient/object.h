/* What all Kubernetes objects share: metadata, and careful changes to it. */
#pragma once

#include "kubeclient/rest.h"

/* These point into the object. What is absent reads as "". */
const char *kube_name(const json *object);
const char *kube_namespace(const json *object);
const char *kube_uid(const json *object);
const char *kube_label(const json *object, const char *key);
const char *kube_annotation(const json *object, const char *key);
bool kube_has_annotation(const json *object, const char *key);
bool kube_has_finalizer(const json *object, const char *finalizer);
bool kube_is_deleting(const json *object);

/* "namespace/name", or the name alone for a cluster-scoped object. */
char *kube_key(struct arena *arena, const json *object);
struct kube_ref kube_ref_from_key(struct arena *arena, const struct kube_resource *resource,
                                  const char *key);
struct kube_ref kube_ref_to(const struct kube_resource *resource, const json *object);

/* These change only the named entry, only on the object with this UID, and survive other writers.
 * They replace *object with the server's answer. Removing from an object that is gone succeeds. */
MUST_CHECK bool kube_add_finalizer(const struct context *ctx, struct kube_client *client,
                                   const struct kube_resource *resource, const json **object,
                                   const char *finalizer, struct error *err);
MUST_CHECK bool kube_remove_finalizer(const struct context *ctx, struct kube_client *client,
                                      const struct kube_resource *resource, const json **object,
                                      const char *finalizer, struct error *err);
/* A NULL `value` removes the annotation. */
MUST_CHECK bool kube_annotate(const struct context *ctx, struct kube_client *client,
                              const struct kube_resource *resource, const json **object,
                              const char *key, const char *value, struct error *err);

/* The patch that kube_remove_finalizer() sends, as a server-side dry run: nothing is stored. */
MUST_CHECK bool kube_rehearse_finalizer_removal(const struct context *ctx,
                                                struct kube_client *client,
                                                const struct kube_resource *resource,
                                                const json *object, const char *finalizer,
                                                struct error *err);

struct kube_condition {
    const char *type, *reason, *message;
    bool holds;
    bool names_generation; /* its schema has observedGeneration too */
};

/* A status for the object's generation with this one condition, which keeps its transition time
 * unless it flips. */
json *kube_status_new(const struct context *ctx, const json *object,
                      struct kube_condition condition);
/* ERROR_CONFLICT if the object has changed since it was read. */
MUST_CHECK bool kube_status_write(const struct context *ctx, struct kube_client *client,
                                  const struct kube_resource *resource, const json *object,
                                  const json *status, struct error *err);

/* One decoded value of a Secret; "" if the key is absent. */
MUST_CHECK bool kube_secret_value(struct arena *arena, const json *secret, const char *key,
                                  const char **value, struct error *err);

extern const struct kube_resource kube_secrets, kube_namespaces, kube_pods;
