#include "kubeclient/internal.h"

#include <string.h>

#include "base/metrics.h"
#include "base/net/url.h"

#define PAUSE_BUDGET SECONDS(5)
enum {
    MESSAGE_LIMIT = 700
};

static struct metric requests_total = {
    .name = "rest_client_requests_total",
    .help = "Requests to the Kubernetes API server, by status code, method and host.",
    .labels = {"code", "method", "host"},
};

static bool is_group_version(const char *api_version)
{
    return text_contains(api_version, "/");
}

static bool append_segment(struct arena *arena, const char **path, const char *what,
                           const char *name, struct error *err)
{
    const char *segment;
    if (text_contains(name, TEXT_NUL))
        return FAIL(err, ERROR_INVALID, "%s \"%s\" holds a NUL character", what,
                    text_printable(arena, name));
    if (!url_segment(arena, name, &segment, err))
        return WRAP(err, "%s", what);
    *path = text_format(arena, "%s/%s", *path, segment);
    return true;
}

bool kube_group_path(struct arena *arena, const char *api_version, const char **path,
                     struct error *err)
{
    struct strings parts = text_split(arena, api_version, '/');
    bool grouped = is_group_version(api_version);
    if (parts.count != (grouped ? 2U : 1U))
        return FAIL(err, ERROR_INVALID, "apiVersion \"%s\" is neither version nor group/version",
                    text_printable(arena, api_version));
    *path = grouped ? "/apis" : "/api";
    FOR_EACH (part, parts)
        if (!append_segment(arena, path, "apiVersion", *part, err))
            return false;
    return true;
}

bool kube_collection_path(struct arena *arena, const struct kube_resource *resource,
                          const char *namespace, const char **path, struct error *err)
{
    if (!kube_group_path(arena, resource->api_version, path, err))
        return false;
    if (resource->namespaced && !text_is_empty(namespace)) {
        *path = text_format(arena, "%s/namespaces", *path);
        if (!append_segment(arena, path, "namespace", namespace, err))
            return false;
    }
    return append_segment(arena, path, "resource", resource->plural, err);
}

bool kube_query_path(struct arena *arena, const struct kube_query *query, const char **path,
                     struct error *err)
{
    if (!kube_collection_path(arena, query->resource, query->namespace, path, err))
        return false;
    *path = kube_path_with(arena, *path, "labelSelector", query->label_selector);
    *path = kube_path_with(arena, *path, "fieldSelector", query->field_selector);
    return true;
}

const char *kube_path_with(struct arena *arena, const char *path, const char *name,
                           const char *value)
{
    if (text_is_empty(value))
        return path;
    return text_format(arena, "%s%c%s=%s", path, text_contains(path, "?") ? '&' : '?', name,
                       url_escape(arena, value));
}

static bool is_success(int status)
{
    return status >= 200 && status <= 299;
}

static void count_request(const struct context *ctx, struct kube_client *client,
                          const struct http_exchange *exchange)
{
    if (error_is_interruption(&exchange->failure))
        return;
    const char *code =
        exchange->status == 0 ? "<error>" : text_format(ctx->arena, "%d", exchange->status);
    metric_add(&requests_total,
               LABELS(code, http_method_name(exchange->request.method),
                      url_authority(ctx->arena, kube_client_server(client))),
               1);
}

/* A healthy watch may send nothing after its headers, so this does not wait for a body. */
static void wait_for_status(const struct context *ctx, struct http_exchange *exchange)
{
    while (!exchange->finished && exchange->status < 200 && !context_is_cancelled(ctx))
        http_run(ctx, MINUTES(1));
}

/* A missing credential file must not read as a missing object. */
static bool authorize(const struct context *ctx, struct kube_client *client,
                      struct http_request *http, struct error *err)
{
    if (kube_client_authorize(ctx, client, http, err))
        return true;
    if (err->kind == ERROR_NOT_FOUND)
        err->kind = ERROR_UNAUTHENTICATED;
    return false;
}

static bool start(const struct context *ctx, struct kube_client *client,
                  const struct kube_request *request, struct http_exchange **exchange,
                  struct error *err)
{
    struct arena *arena = ctx->arena;
    struct http_request http = request->http;
    http.url = text_format(arena, "%s%s", kube_client_server(client), request->path);
    strings_add(arena, &http.headers,
                text_format(arena, "Accept: %s", text_or(request->accept, "application/json")));
    if (request->content_type != NULL)
        strings_add(arena, &http.headers,
                    text_format(arena, "Content-Type: %s", request->content_type));
    if (!authorize(ctx, client, &http, err))
        return false;
    *exchange = http_start(ctx, &http);
    return true;
}

void kube_request_start(const struct context *ctx, struct kube_client *client,
                        struct kube_request *request)
{
    struct error met_again;
    (void)start(ctx, client, request, &request->first_try, &met_again);
}

/* Succeeds with any status. */
static bool await_answer(const struct context *ctx, struct kube_client *client,
                         struct http_exchange *started, struct error *err)
{
    const bool streams = started->request.streams;
    if (streams)
        wait_for_status(ctx, started);
    bool is_stream = streams && is_success(started->status);
    while (!is_stream && !started->finished)
        http_wait(ctx, started);
    count_request(ctx, client, started);
    if (is_stream || started->failure.kind == ERROR_NONE)
        return true;
    *err = started->failure;
    return false;
}

/* 0 if the request is not to be repeated. A 5xx leaves open whether a write took effect. */
static millis requested_pause(const struct http_exchange *exchange)
{
    bool repeatable =
        exchange->status == 429 || (exchange->status >= 500 && !exchange->request.writes);
    return repeatable ? exchange->retry_after : 0;
}

static bool send_with_retries(const struct context *ctx, struct kube_client *client,
                              const struct kube_request *request, struct http_exchange **exchange,
                              struct error *err)
{
    bool renewed = false;
    millis paused = 0;
    *exchange = request->first_try;
    for (bool is_sent = *exchange != NULL;
         (is_sent || start(ctx, client, request, exchange, err)) &&
         await_answer(ctx, client, *exchange, err);
         is_sent = false) {
        if ((*exchange)->status == 401 && !renewed && kube_client_forget_credentials(client)) {
            renewed = true;
            continue;
        }
        millis pause = requested_pause(*exchange);
        if (pause <= 0 || pause > PAUSE_BUDGET - paused ||
            (ctx->deadline != 0 && context_monotonic(ctx) + pause >= ctx->deadline))
            return true;
        paused += pause;
        if (!context_sleep(ctx, pause))
            return FAIL(err, ERROR_CANCELLED, "cancelled");
    }
    return false;
}

/* NULL unless the reply is an object of this kind. */
static const json *reply_of_kind(struct arena *arena, const struct http_exchange *exchange,
                                 const char *kind)
{
    json *reply;
    struct error ignored = {0};
    if (!json_parse(arena, buffer_text(&exchange->reply), exchange->reply.length, &reply, &ignored))
        return NULL;
    return text_equal(json_string(reply, "kind"), kind) ? reply : NULL;
}

static const json *discover(const struct context *ctx, struct kube_client *client, const char *path,
                            const char *kind)
{
    struct http_exchange *exchange;
    struct error ignored = {0};
    if (!send_with_retries(ctx, client, &(struct kube_request){.path = path}, &exchange, &ignored))
        return NULL;
    return is_success(exchange->status) ? reply_of_kind(ctx->arena, exchange, kind) : NULL;
}

static bool any_has(const json *array, const char *member, const char *value)
{
    JSON_EACH (item, array)
        if (text_equal(json_member_string(item, member), value))
            return true;
    return false;
}

/* The API server answers for an unknown group with a bare 404, as a misrouted proxy would. Its
 * discovery documents tell the two apart. */
static bool discovery_lacks(const struct context *parent, struct kube_client *client,
                            const struct kube_resource *resource)
{
    SCOPED_CONTEXT(ctx, parent);
    if (is_group_version(resource->api_version)) {
        const json *groups = json_at(discover(&ctx, client, "/apis", "APIGroupList"), "groups");
        bool served = false;
        JSON_EACH (group, groups)
            served |= any_has(json_at(group, "versions"), "groupVersion", resource->api_version);
        if (!served)
            return json_is_array(groups);
    }
    const char *path;
    struct error ignored = {0};
    if (!kube_group_path(ctx.arena, resource->api_version, &path, &ignored))
        return false;
    const json *resources = json_at(discover(&ctx, client, path, "APIResourceList"), "resources");
    return json_is_array(resources) && !any_has(resources, "name", resource->plural);
}

void kube_status_error(struct arena *arena, const json *status, int code, struct error *err)
{
    const char *message = text_or(json_string(status, "message"), "no reason given");
    error_set(err, code == 410 ? ERROR_EXPIRED : http_status_error_kind(code), "%s (HTTP %d)",
              text_shorten(arena, text_printable(arena, message), MESSAGE_LIMIT), code);
    err->http_status = code;
}

const char *kube_warning_text(struct arena *arena, const char *header)
{
    const char *quote = strchr(header, '"');
    if (quote == NULL)
        return text_printable(arena, header);
    char *text = text_copy(arena, quote + 1), *end = text;
    for (const char *at = text; *at != '\0' && *at != '"'; at++) {
        if (*at == '\\' && at[1] != '\0')
            at++;
        *end++ = *at;
    }
    *end = '\0';
    return text_printable(arena, text);
}

static void explain_refusal(const struct context *ctx, struct kube_client *client,
                            const struct kube_resource *resource,
                            const struct http_exchange *exchange, struct error *err)
{
    int code = exchange->status;
    const json *status = reply_of_kind(ctx->arena, exchange, "Status");
    bool names_object = !text_is_empty(json_string(status, "details.name"));
    if (code == 404 && !names_object && resource != NULL && discovery_lacks(ctx, client, resource))
        error_set(err, ERROR_NOT_FOUND, "the kind %s (%s) is not installed in this cluster",
                  resource->kind, resource->api_version);
    else if (status != NULL)
        kube_status_error(ctx->arena, status, code, err);
    else if (code == 429) /* the API server sheds load with plain text */
        error_set(err, ERROR_TRANSIENT, "too many requests (HTTP 429)");
    else if (code == 404 && context_is_cancelled(ctx))
        error_set(err, ERROR_CANCELLED, "cancelled");
    else
        error_set(err, code == 404 ? ERROR_MALFORMED : http_status_error_kind(code),
                  "HTTP %d without a Kubernetes Status; is %s the API server?", code,
                  kube_client_server(client));
    err->http_status = code;
}

bool kube_request_send(const struct context *ctx, struct kube_client *client,
                       const struct kube_request *request, struct http_exchange **exchange,
                       struct error *err)
{
    *exchange = NULL;
    if (!send_with_retries(ctx, client, request, exchange, err))
        return false;
    if (is_success((*exchange)->status))
        return true;
    explain_refusal(ctx, client, request->resource, *exchange, err);
    return false;
}
