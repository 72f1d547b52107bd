#include "kubeclient/rest.h"

#include "base/net/url.h"
#include "kubeclient/internal.h"

struct operation {
    const char *verb;
    enum http_method method;
    const char *content_type;
    const json *body;
};

struct kube_call {
    struct context ctx;
    struct kube_client *client;
    struct kube_request request;
    struct strings *warnings;
    struct error invalid; /* why it cannot be sent, if so */
};

struct write_intent kube_intent(struct arena *arena, const char *verb, struct kube_ref ref)
{
    const char *kind = ref.resource->kind;
    if (!text_is_empty(ref.subresource))
        kind = text_format(arena, "%s/%s", kind, ref.subresource);
    return (struct write_intent){verb, kind, ref.resource->namespaced ? ref.namespace : NULL,
                                 ref.name, NULL};
}

char *kube_describe(struct arena *arena, const char *verb, struct kube_ref ref)
{
    SCOPED_BUFFER(text);
    buffer_format(&text, "%s %s ", verb, ref.resource->kind);
    if (ref.resource->namespaced)
        buffer_format(&text, "%s/", text_or(ref.namespace, ""));
    buffer_add(&text, text_or(ref.name, ""));
    if (!text_is_empty(ref.subresource))
        buffer_format(&text, " (%s)", ref.subresource);
    return text_printable(arena, buffer_text(&text));
}

/* An empty name or namespace would address a whole collection, so both are refused. */
static bool object_path(struct arena *arena, enum http_method method, struct kube_ref ref,
                        const char **path, struct error *err)
{
    if (ref.resource->namespaced && text_is_empty(ref.namespace))
        return FAIL(err, ERROR_INVALID, "the namespace is empty");
    if (!kube_collection_path(arena, ref.resource, ref.namespace, path, err))
        return false;
    if (method == HTTP_POST)
        return true;
    const char *name;
    if (!url_segment(arena, ref.name, &name, err))
        return WRAP(err, "name");
    *path = text_format(arena, "%s/%s", *path, name);
    if (!text_is_empty(ref.subresource))
        *path = text_format(arena, "%s/%s", *path, url_escape(arena, ref.subresource));
    return true;
}

/* Even a reply that nobody wants is checked: a login page with status 200 is no success. */
static bool read_reply(struct arena *arena, const struct http_exchange *exchange,
                       const json **object, struct error *err)
{
    json *reply;
    if (!json_parse(arena, buffer_text(&exchange->reply), exchange->reply.length, &reply, err))
        return WRAP(err, "the reply is not JSON");
    if (text_is_empty(json_string(reply, "kind")) || !json_is_object(json_at(reply, "metadata")))
        return FAIL(err, ERROR_MALFORMED, "the reply is not a Kubernetes object");
    if (object != NULL)
        *object = reply;
    return true;
}

static struct kube_call *start(const struct context *ctx, struct kube_client *client,
                               struct kube_ref ref, struct operation operation)
{
    struct arena *arena = ctx->arena;
    bool changes = operation.method != HTTP_GET;
    if (operation.method == HTTP_POST)
        ref.name = text_or(json_string(operation.body, "metadata.name"),
                           json_string(operation.body, "metadata.generateName"));
    struct kube_call *call = ARENA_NEW(arena, struct kube_call);
    struct kube_request *request = &call->request;
    *call = (struct kube_call){.ctx = *ctx, .client = client, .warnings = ref.warnings};
    *request = (struct kube_request){
        .resource = ref.resource,
        .accept = ref.metadata_only ? KUBE_ACCEPT_METADATA("PartialObjectMetadata") : NULL,
        .content_type = operation.content_type,
        .http = {.method = operation.method,
                 .body = operation.body != NULL ? json_print(arena, operation.body) : NULL,
                 .writes = changes && !ref.dry_run,
                 .intent = kube_intent(arena, operation.verb, ref),
                 .description = kube_describe(arena, operation.verb, ref)},
    };
    if (!object_path(arena, operation.method, ref, &request->path, &call->invalid))
        return call;
    if (ref.strict)
        request->path = kube_path_with(arena, request->path, "fieldValidation", "Strict");
    if (changes && ref.dry_run)
        request->path = kube_path_with(arena, request->path, "dryRun", "All");
    if (changes && ref.warnings != NULL)
        request->path = kube_path_with(arena, request->path, "fieldValidation", "Warn");
    kube_request_start(ctx, client, request);
    return call;
}

static bool finish(const struct kube_call *call, struct arena *results, const json **object,
                   struct error *err)
{
    const char *description = call->request.http.description;
    struct http_exchange *exchange;
    if (call->invalid.kind != ERROR_NONE) {
        *err = call->invalid;
        return WRAP(err, "%s", description);
    }
    if (!kube_request_send(&call->ctx, call->client, &call->request, &exchange, err) ||
        !read_reply(object != NULL ? results : call->ctx.arena, exchange, object, err))
        return WRAP(err, "%s", description);
    if (call->warnings != NULL)
        FOR_EACH (header, exchange->warnings)
            strings_add(results, call->warnings, kube_warning_text(results, *header));
    return true;
}

bool kube_finish(struct kube_call *call, const json **object, struct error *err)
{
    return finish(call, call->ctx.arena, object, err);
}

static bool perform(const struct context *caller, struct kube_client *client, struct kube_ref ref,
                    struct operation operation, const json **object, struct error *err)
{
    SCOPED_CONTEXT(ctx, caller);
    return finish(start(&ctx, client, ref, operation), caller->arena, object, err);
}

static const struct operation get = {.verb = "get", .method = HTTP_GET};

struct kube_call *kube_start_get(const struct context *ctx, struct kube_client *client,
                                 struct kube_ref ref)
{
    return start(ctx, client, ref, get);
}

bool kube_get(const struct context *ctx, struct kube_client *client, struct kube_ref ref,
              const json **object, struct error *err)
{
    return perform(ctx, client, ref, get, object, err);
}

static bool find(const struct kube_call *call, struct arena *results, const json **object,
                 struct error *err)
{
    struct error failure = {0};
    if (finish(call, results, object, &failure))
        return true;
    if (failure.kind != ERROR_NOT_FOUND) {
        *err = failure;
        return false;
    }
    if (object != NULL)
        *object = NULL;
    return true;
}

bool kube_finish_find(struct kube_call *call, const json **object, struct error *err)
{
    return find(call, call->ctx.arena, object, err);
}

bool kube_find(const struct context *caller, struct kube_client *client, struct kube_ref ref,
               const json **object, struct error *err)
{
    SCOPED_CONTEXT(ctx, caller);
    return find(start(&ctx, client, ref, get), caller->arena, object, err);
}

bool kube_create(const struct context *ctx, struct kube_client *client, struct kube_ref ref,
                 const json *body, const json **object, struct error *err)
{
    struct operation create = {"create", HTTP_POST, "application/json", body};
    return perform(ctx, client, ref, create, object, err);
}

static struct operation merging(const json *patch)
{
    return (struct operation){"patch", HTTP_PATCH, "application/merge-patch+json", patch};
}

struct kube_call *kube_start_merge_patch(const struct context *ctx, struct kube_client *client,
                                         struct kube_ref ref, const json *patch)
{
    return start(ctx, client, ref, merging(patch));
}

bool kube_merge_patch(const struct context *ctx, struct kube_client *client, struct kube_ref ref,
                      const json *patch, const json **object, struct error *err)
{
    return perform(ctx, client, ref, merging(patch), object, err);
}

bool kube_json_patch(const struct context *ctx, struct kube_client *client, struct kube_ref ref,
                     const json *operations, const json **object, struct error *err)
{
    struct operation patch = {"patch", HTTP_PATCH, "application/json-patch+json", operations};
    return perform(ctx, client, ref, patch, object, err);
}

struct kube_call *kube_start_delete(const struct context *ctx, struct kube_client *client,
                                    struct kube_ref ref, struct kube_delete_options options)
{
    SCOPED_ARENA(arena);
    json *body = json_new_object(arena);
    json_set_string(body, "apiVersion", "v1");
    json_set_string(body, "kind", "DeleteOptions");
    json_set_string(body, "propagationPolicy",
                    options.propagation == KUBE_PROPAGATE_FOREGROUND ? "Foreground" : "Background");
    json_set_nonempty(body, "preconditions.uid", options.uid);
    json_set_nonempty(body, "preconditions.resourceVersion", options.resource_version);
    /* A delete that has a body ignores the options in its URL. */
    if (ref.dry_run)
        json_set_strings(body, "dryRun", STRINGS("All"));
    ref.metadata_only = options.lingers;
    struct operation removal = {"delete", HTTP_DELETE, "application/json", body};
    return start(ctx, client, ref, removal);
}

bool kube_delete(const struct context *caller, struct kube_client *client, struct kube_ref ref,
                 struct kube_delete_options options, struct error *err)
{
    SCOPED_CONTEXT(ctx, caller);
    return kube_finish(kube_start_delete(&ctx, client, ref, options), NULL, err);
}
