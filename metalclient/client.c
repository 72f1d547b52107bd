#include "metalclient/client.h"

#include <string.h>

#include "base/metrics.h"
#include "base/url.h"

/* How long a read waits, with no answer to anyone, before the endpoint counts as silent. Once it
 * has answered this client it gets longer, since listing a large project takes a while. */
#define FIRST_PATIENCE SECONDS(5)
#define LATER_PATIENCE SECONDS(15)
#define POLL_SLICE 250

struct metal_call {
    struct metal_client *client;
    const char *operation, *subject;
    struct http_exchange *exchange;
};

struct metal_client {
    struct context ctx;
    struct metal_access access;
    struct endpoint_visit *visit;
    bool was_answered;
    struct metal_call *running[METAL_MAX_IN_FLIGHT];
    size_t running_count;
};

static const double latency_bounds[] = {0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60};

static struct metric requests_total = {
    .name = "metal_teardown_metal_requests_total",
    .help = "Requests to metal-api, by operation and HTTP status (none: no whole answer).",
    .labels = {"operation", "code"},
};

static struct metric request_duration = {
    .name = "metal_teardown_metal_request_duration_seconds",
    .help = "Latency of requests to metal-api.",
    .type = METRIC_HISTOGRAM,
    .labels = {"operation"},
    .bounds = latency_bounds,
    .bound_count = COUNT_OF(latency_bounds),
};

#define TURNED_AWAY "it has stopped answering, and another request is already waiting for it"

void metal_declare_metrics(void)
{
    static const char *const operations[] = {"ip_find",          "ip_get",       "ip_update",
                                             "ip_free",          "network_find", "network_get",
                                             "network_allocate", "network_free", "machine_find"};
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        metric_add(&requests_total, LABELS(operations[i], "200"), 0);
        metric_add(&requests_total, LABELS(operations[i], "none"), 0);
        metric_add(&request_duration, LABELS(operations[i]), 0);
    }
}

bool metal_client_open(const struct context *ctx, struct metal_endpoints *endpoints,
                       struct metal_access access, struct metal_client **client, struct error *err)
{
    if (!metal_access_check(ctx->arena, &access, err))
        return false;
    struct endpoint_visit *visit = endpoint_visit_begin(endpoints, ctx->arena, access.endpoint);
    if (visit == NULL)
        return FAIL(err, ERROR_UNREACHABLE, "metal-api at %s: " TURNED_AWAY, access.endpoint);
    *client = ARENA_NEW(ctx->arena, struct metal_client);
    **client = (struct metal_client){.ctx = *ctx, .access = access, .visit = visit};
    return true;
}

const struct context *metal_client_context(const struct metal_client *client)
{
    return &client->ctx;
}

char *metal_intent(struct arena *arena, const char *verb, const char *id)
{
    return text_format(arena, "%s %s", verb, text_or(id, ""));
}

static void account_for(struct metal_client *client, const struct metal_call *call)
{
    const struct http_exchange *exchange = call->exchange;
    const bool answered = exchange->failure.kind == ERROR_NONE;
    const millis took = exchange->ended - exchange->started;
    if (answered) {
        client->was_answered = true;
        endpoint_visit_answered(client->visit, exchange->ended);
    } else if (exchange->failure.kind == ERROR_UNREACHABLE &&
               took >= exchange->request.timeout / 2) {
        /* A quick failure ties up no worker, so only a slow one counts as silence. */
        endpoint_visit_unanswered(client->visit, exchange->started);
    }
    const char *code = answered ? text_format(client->ctx.arena, "%d", exchange->status) : "none";
    metric_add(&requests_total, LABELS(call->operation, code), 1);
    metric_observe(&request_duration, LABELS(call->operation), (double)took / 1000);
}

static void abort_if_hopeless(struct metal_client *client, struct http_exchange *exchange)
{
    const millis now = context_monotonic(&client->ctx);
    if (context_is_cancelled(&client->ctx))
        http_abort(exchange, ERROR_CANCELLED, "cancelled");
    else if (!exchange->request.writes &&
             now - exchange->started >= (client->was_answered ? LATER_PATIENCE : FIRST_PATIENCE) &&
             !endpoint_visit_unanswered(client->visit, exchange->started))
        http_abort(exchange, ERROR_UNREACHABLE, TURNED_AWAY);
}

/* Returns whether any call has finished. */
static bool collect(struct metal_client *client)
{
    const size_t before = client->running_count;
    client->running_count = 0;
    for (size_t i = 0; i < before; i++) {
        struct metal_call *call = client->running[i];
        if (!call->exchange->finished)
            abort_if_hopeless(client, call->exchange);
        if (call->exchange->finished)
            account_for(client, call);
        else
            client->running[client->running_count++] = call;
    }
    return client->running_count < before;
}

void metal_poll(struct metal_client *client, millis timeout)
{
    if (collect(client))
        return;
    http_run(&client->ctx, timeout < POLL_SLICE ? timeout : POLL_SLICE);
    collect(client);
}

size_t metal_in_flight(const struct metal_client *client)
{
    return client->running_count;
}

struct metal_call *metal_start(struct metal_client *client, const struct metal_request *request)
{
    struct arena *arena = client->ctx.arena;
    struct metal_call *call = ARENA_NEW(arena, struct metal_call);
    *call = (struct metal_call){client, request->operation, request->subject, NULL};
    const char *segment = "";
    struct error problem = {0};
    if (!endpoint_visit_is_admitted(client->visit))
        error_set(&problem, ERROR_UNREACHABLE, TURNED_AWAY);
    if (problem.kind != ERROR_NONE || (text_contains(request->path, "%s") &&
                                       !url_segment(arena, request->id, &segment, &problem))) {
        call->exchange = ARENA_NEW(arena, struct http_exchange);
        *call->exchange = (struct http_exchange){.finished = true, .failure = problem};
        return call;
    }
    while (client->running_count == METAL_MAX_IN_FLIGHT)
        metal_poll(client, POLL_SLICE);

    struct http_request http = {
        .method = request->method,
        .url = text_format(arena, "%s%s", client->access.endpoint,
                           text_replace(arena, request->path, "%s", segment)),
        .headers = metal_access_headers(arena, &client->access, http_method_name(request->method),
                                        context_wall(&client->ctx)),
        .body = request->body != NULL ? json_print(arena, request->body) : NULL,
        .route = {.ca_file = client->access.ca_file, .ca_pem = client->access.ca_pem},
        .timeout = client->access.timeout,
        .reply_limit = METAL_REPLY_LIMIT,
        .writes = request->intent != NULL,
        .send_once = request->intent != NULL,
        .intent = request->intent,
        .allocation = request->allocation,
    };
    VECTOR_PUSH(arena, http.headers, "Accept: application/json");
    VECTOR_PUSH(arena, http.headers, "Content-Type: application/json");
    VECTOR_PUSH(arena, http.headers, "User-Agent: metal-teardown/" METAL_TEARDOWN_VERSION);
    call->exchange = http_start(&client->ctx, &http);
    if (!call->exchange->finished || call->exchange->sent)
        client->running[client->running_count++] = call;
    return call;
}

bool metal_call_is_finished(const struct metal_call *call)
{
    return call->exchange->finished;
}

bool metal_call_was_sent(const struct metal_call *call)
{
    return call->exchange->sent;
}

/* A server or proxy may echo what it was sent. */
static const char *without_credentials(struct arena *arena, const struct metal_call *call,
                                       const char *message)
{
    FOR_EACH (header, call->exchange->request.headers)
        if (text_has_prefix(*header, "Authorization: "))
            message = text_replace(arena, message, strrchr(*header, ' ') + 1, "[redacted]");
    message = text_replace(arena, message, call->client->access.hmac_key, "[redacted]");
    return text_replace(arena, message, call->client->access.token, "[redacted]");
}

/* metal-api answers 403 to every authentication problem; only the text tells them apart. */
static enum error_kind refusal_kind(int status, const char *message)
{
    if (status != 403)
        return http_status_error_kind(status);
    if (text_contains(message, "timestamp in your header is too old"))
        return ERROR_CLOCK_SKEW;
    return text_contains(message, "you are not member in one of") ? ERROR_FORBIDDEN
                                                                  : ERROR_UNAUTHENTICATED;
}

static void describe_refusal(const struct metal_call *call, struct error *err)
{
    SCOPED_ARENA(arena);
    const struct http_exchange *exchange = call->exchange;
    json *body = NULL;
    const char *message = NULL;
    if (json_parse(arena, buffer_text(&exchange->reply), exchange->reply.length, &body, err))
        message = json_string(body, json_is_string(body) ? "" : "message");
    if (text_is_empty(message)) {
        /* Not metal-api's own word, so its 404 or 403 proves nothing. */
        const bool passing = http_status_error_kind(exchange->status) == ERROR_TRANSIENT;
        error_set(err, passing ? ERROR_TRANSIENT : ERROR_MALFORMED,
                  "HTTP %d from %s, with a body that is not metal-api's JSON", exchange->status,
                  call->client->access.endpoint);
    } else {
        message = text_shorten(arena, without_credentials(arena, call, message), 400);
        error_set(err, refusal_kind(exchange->status, message), "metal-api answered %d: %s",
                  exchange->status, text_printable(arena, message));
    }
    err->http_status = exchange->status;
}

void metal_call_blame(const struct metal_call *call, struct error *err)
{
    error_prefix(err, "%s", call->subject);
}

bool metal_finish(struct metal_call *call, struct buffer *body, struct error *err)
{
    struct http_exchange *exchange = call->exchange;
    while (!exchange->finished)
        metal_poll(call->client, POLL_SLICE);
    collect(call->client);
    if (exchange->failure.kind != ERROR_NONE) {
        *err = exchange->failure;
        if (err->kind == ERROR_UNREACHABLE)
            error_prefix(err, "metal-api at %s", call->client->access.endpoint);
    } else if (exchange->status / 100 != 2) {
        describe_refusal(call, err);
    } else {
        if (body != NULL) {
            *body = exchange->reply;
            exchange->reply = (struct buffer){0};
        }
        return true;
    }
    metal_call_blame(call, err);
    return false;
}
