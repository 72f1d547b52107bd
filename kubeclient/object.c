#include "kubeclient/object.h"

#include <string.h>

#include "base/format/base64.h"

enum {
    MAX_PATCH_ATTEMPTS = 8
};

const struct kube_resource kube_secrets = {"v1", "Secret", "secrets", true};
const struct kube_resource kube_namespaces = {"v1", "Namespace", "namespaces", false};
const struct kube_resource kube_pods = {"v1", "Pod", "pods", true};

const char *kube_name(const json *object)
{
    return json_string(object, "metadata.name");
}

const char *kube_namespace(const json *object)
{
    return json_string(object, "metadata.namespace");
}

const char *kube_uid(const json *object)
{
    return json_string(object, "metadata.uid");
}

const char *kube_label(const json *object, const char *key)
{
    return json_member_string(json_at(object, "metadata.labels"), key);
}

const char *kube_annotation(const json *object, const char *key)
{
    return json_member_string(json_at(object, "metadata.annotations"), key);
}

bool kube_has_annotation(const json *object, const char *key)
{
    return json_member(json_at(object, "metadata.annotations"), key) != NULL;
}

/* -1 if it is not there. */
static int finalizer_index(const json *object, const char *finalizer)
{
    int index = 0;
    JSON_EACH (entry, json_at(object, "metadata.finalizers")) {
        if (text_equal(json_string(entry, ""), finalizer))
            return index;
        index++;
    }
    return -1;
}

bool kube_has_finalizer(const json *object, const char *finalizer)
{
    return finalizer_index(object, finalizer) >= 0;
}

bool kube_is_deleting(const json *object)
{
    return !text_is_empty(json_string(object, "metadata.deletionTimestamp"));
}

char *kube_key(struct arena *arena, const json *object)
{
    if (text_is_empty(kube_namespace(object)))
        return text_copy(arena, kube_name(object));
    return text_format(arena, "%s/%s", kube_namespace(object), kube_name(object));
}

struct kube_ref kube_ref_from_key(struct arena *arena, const struct kube_resource *resource,
                                  const char *key)
{
    const char *slash = strchr(key, '/');
    if (slash == NULL)
        return KUBE_REF(resource, "", text_copy(arena, key));
    return KUBE_REF(resource, text_slice(arena, key, (size_t)(slash - key)),
                    text_copy(arena, slash + 1));
}

struct kube_ref kube_ref_to(const struct kube_resource *resource, const json *object)
{
    return KUBE_REF(resource, kube_namespace(object), kube_name(object));
}

static json *add_operation(json *patch, const char *verb, const char *path)
{
    json *operation = json_append_object(patch);
    json_set_string(operation, "op", verb);
    json_set_string(operation, "path", path);
    return operation;
}

static json *patch_for_this_uid(struct arena *arena, const json *object)
{
    json *patch = json_new_array(arena);
    json_set_string(add_operation(patch, "test", "/metadata/uid"), "value", kube_uid(object));
    return patch;
}

/* These two return NULL if there is nothing to change. */
static const json *patch_adding(struct arena *arena, const json *object, const char *finalizer)
{
    if (kube_has_finalizer(object, finalizer))
        return NULL;
    json *patch = patch_for_this_uid(arena, object);
    json_put_copy(add_operation(patch, "test", "/metadata/finalizers"), "value",
                  json_at(object, "metadata.finalizers"));
    struct strings finalizers = json_strings(arena, object, "metadata.finalizers");
    strings_add(arena, &finalizers, finalizer);
    json_set_strings(add_operation(patch, "add", "/metadata/finalizers"), "value", finalizers);
    return patch;
}

static const json *patch_removing(struct arena *arena, const json *object, const char *finalizer)
{
    int index = finalizer_index(object, finalizer);
    if (index < 0)
        return NULL;
    json *patch = patch_for_this_uid(arena, object);
    const char *path = text_format(arena, "/metadata/finalizers/%d", index);
    json_set_string(add_operation(patch, "test", path), "value", finalizer);
    add_operation(patch, "remove", path);
    return patch;
}

/* The server reports a failed test, or a foreign UID, as 422 like any other invalid patch. A fresh
 * read tells whether our copy was merely out of date; if not, `err` keeps the refusal. */
static bool refresh_after_refusal(const struct context *ctx, struct kube_client *client,
                                  struct kube_ref ref, const json **object, struct error *err)
{
    if (err->kind != ERROR_CONFLICT && err->http_status != 422)
        return false;
    const json *fresh;
    if (!kube_get(ctx, client, ref, &fresh, err))
        return false;
    if (!text_equal(kube_uid(fresh), kube_uid(*object)))
        return FAIL(err, ERROR_NOT_FOUND, "%s %s is gone, and another object has taken its name",
                    ref.resource->kind, kube_key(ctx->arena, fresh));
    if (text_equal(json_string(fresh, "metadata.resourceVersion"),
                   json_string(*object, "metadata.resourceVersion")))
        return false;
    *object = fresh;
    return true;
}

static bool require_uid(const struct kube_resource *resource, const json *object, struct error *err)
{
    if (text_is_empty(kube_uid(object)))
        return FAIL(err, ERROR_INVALID, "%s %s has no UID", resource->kind, kube_name(object));
    return true;
}

static bool change_finalizers(const struct context *ctx, struct kube_client *client,
                              const struct kube_resource *resource, const json **object,
                              const json *(*build)(struct arena *, const json *, const char *),
                              const char *finalizer, struct error *err)
{
    if (!require_uid(resource, *object, err))
        return false;
    struct kube_ref ref = kube_ref_to(resource, *object);
    for (int attempt = 0; attempt < MAX_PATCH_ATTEMPTS; attempt++) {
        const json *patch = build(ctx->arena, *object, finalizer);
        if (patch == NULL)
            return true;
        /* After a success the loop looks again, because a finalizer may be listed twice. The
         * answer to the patch that ends an object's life can still show the old list. */
        size_t before = json_count(json_at(*object, "metadata.finalizers"));
        if (kube_json_patch(ctx, client, ref, patch, object, err)) {
            if (json_count(json_at(*object, "metadata.finalizers")) == before)
                return true;
        } else if (!refresh_after_refusal(ctx, client, ref, object, err)) {
            return false;
        }
    }
    return FAIL(err, ERROR_CONFLICT, "the finalizers of %s %s keep changing", resource->kind,
                kube_key(ctx->arena, *object));
}

bool kube_add_finalizer(const struct context *ctx, struct kube_client *client,
                        const struct kube_resource *resource, const json **object,
                        const char *finalizer, struct error *err)
{
    if (!change_finalizers(ctx, client, resource, object, patch_adding, finalizer, err))
        return WRAP(err, "adding finalizer %s", finalizer);
    if (!kube_has_finalizer(*object, finalizer))
        return FAIL(err, ERROR_REFUSED, "the API server dropped finalizer %s from %s %s", finalizer,
                    resource->kind, kube_key(ctx->arena, *object));
    return true;
}

bool kube_remove_finalizer(const struct context *ctx, struct kube_client *client,
                           const struct kube_resource *resource, const json **object,
                           const char *finalizer, struct error *err)
{
    struct error failure = {0};
    if (change_finalizers(ctx, client, resource, object, patch_removing, finalizer, &failure) ||
        failure.kind == ERROR_NOT_FOUND)
        return true;
    *err = failure;
    return WRAP(err, "removing finalizer %s", finalizer);
}

bool kube_rehearse_finalizer_removal(const struct context *ctx, struct kube_client *client,
                                     const struct kube_resource *resource, const json *object,
                                     const char *finalizer, struct error *err)
{
    const json *patch = patch_removing(ctx->arena, object, finalizer);
    struct kube_ref ref = kube_ref_to(resource, object);
    ref.dry_run = true;
    return patch == NULL || kube_json_patch(ctx, client, ref, patch, NULL, err);
}

bool kube_annotate(const struct context *ctx, struct kube_client *client,
                   const struct kube_resource *resource, const json **object, const char *key,
                   const char *value, struct error *err)
{
    if (!require_uid(resource, *object, err))
        return false;
    /* A UID cannot change, so the server refuses this patch on any other object. */
    json *patch = json_new_object(ctx->arena);
    json_set_string(patch, "metadata.uid", kube_uid(*object));
    json_put_string(json_ensure_object(patch, "metadata.annotations"), key, value);
    struct kube_ref ref = kube_ref_to(resource, *object);
    for (int attempt = 0; attempt < MAX_PATCH_ATTEMPTS; attempt++) {
        if (kube_merge_patch(ctx, client, ref, patch, object, err))
            return true;
        if (!refresh_after_refusal(ctx, client, ref, object, err))
            break;
    }
    return WRAP(err, "%s annotation %s", value != NULL ? "setting" : "removing", key);
}

bool kube_secret_value(struct arena *arena, const json *secret, const char *key, const char **value,
                       struct error *err)
{
    const char *encoded = json_member_string(json_at(secret, "data"), key);
    if (!base64_decode(arena, encoded, value, err))
        return WRAP(err, "key %s of Secret %s", key, kube_key(arena, secret));
    return true;
}

json *kube_status_new(const struct context *ctx, const json *object,
                      struct kube_condition condition)
{
    const int64_t generation = json_integer(object, "metadata.generation");
    const json *former = json_at(object, "status.conditions[0]");
    const char *holds = condition.holds ? "True" : "False";
    const char *since = text_equal(json_string(former, "status"), holds)
                            ? json_string(former, "lastTransitionTime")
                            : NULL;
    json *status = json_new_object(ctx->arena);
    json_set_integer(status, "observedGeneration", generation);
    json *entry = json_append_object(json_ensure_array(status, "conditions"));
    json_set_string(entry, "type", condition.type);
    json_set_string(entry, "status", holds);
    json_set_string(entry, "reason", condition.reason);
    json_set_string(entry, "message", condition.message);
    if (condition.names_generation)
        json_set_integer(entry, "observedGeneration", generation);
    json_set_string(entry, "lastTransitionTime",
                    text_or(since, time_format(ctx->arena, context_wall(ctx))));
    return status;
}

bool kube_status_write(const struct context *ctx, struct kube_client *client,
                       const struct kube_resource *resource, const json *object, const json *status,
                       struct error *err)
{
    json *patch = json_new_object(ctx->arena);
    json_set_string(patch, "metadata.resourceVersion",
                    json_string(object, "metadata.resourceVersion"));
    json_set_copy(patch, "status", status);
    struct kube_ref ref = kube_ref_to(resource, object);
    ref.subresource = "status";
    return kube_merge_patch(ctx, client, ref, patch, NULL, err);
}
