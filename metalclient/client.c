#include "metalclient/client.h"

#include <string.h>

#include "base/metrics.h"
#include "base/net/url.h"

/* How long a read waits, with no answer to anyone, before the endpoint counts as silent. Once it
 * has answered this client it gets longer, since listing a large project takes a while. */
#define FIRST_PATIENCE SECONDS(5)
#define LATER_PATIENCE SECONDS(15)
#define POLL_SLICE 250
#define WRITE_GRACE SECONDS(5)
/* After a 429 without Retry-After; and the most that one header can hold up a whole fleet. */
#define SHORTEST_REST SECONDS(1)
#define LONGEST_REST MINUTES(15)
#define LIST_READ_AHEAD ((size_t)256 << 10)
#define MOST_REDIRECTS 5
#define MESSAGE_HEAD 200
#define MESSAGE_TAIL 300

struct metal_call {
    struct metal_client *client;
    struct metal_request request;
    struct http_exchange *exchange;
    const char *key; /* that signed the exchange */
    int redirects;
    bool tried_other_key, is_finished;
    enum metal_effect effect;
};

struct metal_client {
    struct context ctx;
    struct metal_access access;
    struct endpoint_visit *visit;
    const char *key; /* the access's, trimmed or not */
    bool was_answered;
    millis grace_ends; /* 0 until the context is cancelled */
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

static const char *const operation_names[METAL_OPERATION_COUNT] = {
    [METAL_IP_FIND] = "ip_find",
    [METAL_IP_GET] = "ip_get",
    [METAL_IP_UPDATE] = "ip_update",
    [METAL_IP_FREE] = "ip_free",
    [METAL_NETWORK_FIND] = "network_find",
    [METAL_NETWORK_GET] = "network_get",
    [METAL_NETWORK_ALLOCATE] = "network_allocate",
    [METAL_NETWORK_FREE] = "network_free",
    [METAL_MACHINE_FIND] = "machine_find",
    [METAL_MACHINE_GET] = "machine_get",
    [METAL_IP_ALLOCATE] = "ip_allocate",
    [METAL_PROJECT_LIST] = "project_list",
};

void metal_declare_metrics(void)
{
    for (size_t i = 0; i < METAL_IP_ALLOCATE; i++) {
        metric_add(&requests_total, LABELS(operation_names[i], "200"), 0);
        metric_add(&requests_total, LABELS(operation_names[i], "none"), 0);
        metric_add(&request_duration, LABELS(operation_names[i]), 0);
    }
}

bool metal_client_open(const struct context *ctx, struct metal_endpoints *endpoints,
                       struct metal_access access, struct metal_client **client, struct error *err)
{
    if (!metal_access_check(ctx->arena, &access, err))
        return false;
    struct endpoint_visit *visit = NULL;
    if (!endpoint_visit_begin(endpoints, ctx->arena, access.endpoint, &visit, err))
        return WRAP(err, "metal-api at %s", access.endpoint);
    *client = ARENA_NEW(ctx->arena, struct metal_client);
    **client = (struct metal_client){
        .ctx = *ctx, .access = access, .key = access.hmac_key, .visit = visit};
    return true;
}

const struct context *metal_client_context(const struct metal_client *client)
{
    return &client->ctx;
}

struct endpoint_visit *metal_client_visit(const struct metal_client *client)
{
    return client->visit;
}

bool metal_clients_are_alike(const struct metal_client *one, const struct metal_client *other)
{
    const struct metal_access *a = &one->access, *b = &other->access;
    return endpoint_is_same(one->visit, other->visit) && text_equal(a->hmac_key, b->hmac_key) &&
           text_equal(a->untrimmed_key, b->untrimmed_key) &&
           text_equal(a->hmac_type, b->hmac_type) && text_equal(a->token, b->token) &&
           text_equal(a->ca_file, b->ca_file) && text_equal(a->ca_pem, b->ca_pem);
}

static void heed_retry_after(struct metal_client *client, const struct http_exchange *exchange)
{
    if (exchange->status == 429 || (exchange->status == 503 && exchange->retry_after > 0))
        endpoint_rest(client->visit,
                      exchange->ended + (exchange->retry_after > 0
                                             ? time_earliest(exchange->retry_after, LONGEST_REST)
                                             : SHORTEST_REST));
}

static void account_for(struct metal_client *client, const struct metal_call *call)
{
    const struct http_exchange *exchange = call->exchange;
    const enum metal_operation operation = call->request.operation;
    const bool answered = exchange->failure.kind == ERROR_NONE;
    const millis took = exchange->ended - exchange->started;
    /* A quick failure ties up no worker, so only a slow one counts as silence. */
    const bool timed_out =
        answered
            ? metal_gateway_gave_up(exchange->status) && took >= FIRST_PATIENCE
            : exchange->failure.kind == ERROR_UNREACHABLE && took >= exchange->request.timeout / 2;
    if (timed_out) {
        endpoint_timed_out(client->visit, operation, exchange->started);
    } else if (answered) {
        client->was_answered = true;
        endpoint_answered(client->visit, operation, exchange->ended);
        heed_retry_after(client, exchange);
    }
    const char *code = answered ? text_format(client->ctx.arena, "%d", exchange->status) : "none";
    metric_add(&requests_total, LABELS(operation_names[operation], code), 1);
    metric_observe(&request_duration, LABELS(operation_names[operation]), (double)took / 1000);
}

static void abort_if_hopeless(struct metal_client *client, struct http_exchange *exchange)
{
    const millis now = context_monotonic(&client->ctx);
    struct error refusal;
    if (context_is_cancelled(&client->ctx)) {
        client->grace_ends = time_earliest(client->grace_ends, now + WRITE_GRACE);
        if (!exchange->request.writes || !exchange->sent || now >= client->grace_ends)
            http_abort(exchange, ERROR_CANCELLED, "cancelled");
    } else if (!exchange->request.writes &&
               now - exchange->started >=
                   (client->was_answered ? LATER_PATIENCE : FIRST_PATIENCE) &&
               !endpoint_unanswered(client->visit, exchange->started, &refusal)) {
        http_abort(exchange, refusal.kind, refusal.message);
    }
}

static void send_to(struct metal_call *call, const char *url)
{
    const struct metal_client *client = call->client;
    const struct metal_request *request = &call->request;
    struct arena *arena = client->ctx.arena;
    struct metal_access access = client->access;
    access.hmac_key = call->key = client->key;
    struct http_request http = {
        .method = request->method,
        .url = url,
        .headers = metal_access_headers(arena, &access, http_method_name(request->method),
                                        context_wall(&client->ctx)),
        .body = request->body != NULL ? json_print(arena, request->body) : NULL,
        .route = {.ca_file = client->access.ca_file, .ca_pem = client->access.ca_pem},
        .timeout = client->access.timeout,
        .send_by = request->send_by,
        .reply_limit = request->is_list ? METAL_HELD_LIMIT : METAL_ROW_LIMIT,
        .streams = request->is_list,
        .pause_at = request->is_list ? LIST_READ_AHEAD : 0,
        .writes = request->intent.verb != NULL,
        .send_once = request->intent.verb != NULL,
        .intent = request->intent,
        .description = text_format(arena, "%s %s", text_or(request->intent.verb, "read"),
                                   text_or(request->id, "")),
    };
    VECTOR_PUSH(arena, http.headers, "Accept: application/json");
    VECTOR_PUSH(arena, http.headers, "Content-Type: application/json");
    VECTOR_PUSH(arena, http.headers, "User-Agent: metal-teardown/" METAL_TEARDOWN_VERSION);
    call->exchange = http_start(&client->ctx, &http);
}

static struct metal_refusal refusal_of(struct arena *arena, const struct http_exchange *exchange)
{
    if (exchange->location != NULL)
        return (struct metal_refusal){
            ERROR_MALFORMED, METAL_NO_EFFECT,
            text_format(
                arena,
                "HTTP %d from %s redirects to %s; only a few 307 or 308 within the host are "
                "followed, so correct the URL",
                exchange->status, exchange->request.url, exchange->location)};
    return metal_refusal_read(arena, exchange->request.url, exchange->status,
                              buffer_text(&exchange->reply), exchange->reply.length);
}

/* For the two answers that say that nothing was done, and how to ask instead. */
static bool send_again(struct metal_call *call)
{
    struct metal_client *client = call->client;
    const struct metal_access *access = &client->access;
    const struct http_exchange *exchange = call->exchange;
    if ((exchange->status == 307 || exchange->status == 308) &&
        url_may_follow(exchange->request.url, exchange->location) &&
        call->redirects++ < MOST_REDIRECTS) {
        send_to(call, exchange->location);
        return true;
    }
    if (exchange->status != 403 || access->untrimmed_key == NULL || call->tried_other_key ||
        refusal_of(client->ctx.arena, exchange).kind != ERROR_UNAUTHENTICATED)
        return false;
    call->tried_other_key = true;
    client->key = call->key == access->hmac_key ? access->untrimmed_key : access->hmac_key;
    send_to(call, exchange->request.url);
    return true;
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
        while (call->exchange->finished && !call->is_finished) {
            account_for(client, call);
            call->is_finished = !send_again(call);
        }
        if (!call->is_finished)
            client->running[client->running_count++] = call;
    }
    return client->running_count < before;
}

void metal_poll(struct metal_client *client, millis timeout)
{
    if (collect(client))
        return;
    struct context ctx = client->ctx;
    if (client->grace_ends != 0 && client->running_count > 0)
        ctx.cancellation = NULL;
    http_run(&ctx, timeout < POLL_SLICE ? timeout : POLL_SLICE);
    collect(client);
}

size_t metal_in_flight(const struct metal_client *client)
{
    return client->running_count;
}

/* If all calls are lists that wait for their reader, one has to be held whole. */
static void make_room(struct metal_client *client)
{
    while (client->running_count == METAL_MAX_IN_FLIGHT) {
        bool all_wait = true;
        for (size_t i = 0; i < client->running_count; i++) {
            const struct http_exchange *exchange = client->running[i]->exchange;
            all_wait &= exchange->request.pause_at != 0 &&
                        exchange->reply.length >= exchange->request.pause_at;
        }
        if (all_wait)
            client->running[0]->exchange->request.pause_at = 0;
        metal_poll(client, POLL_SLICE);
    }
}

struct metal_call *metal_start(struct metal_client *client, const struct metal_request *request)
{
    struct arena *arena = client->ctx.arena;
    struct metal_call *call = ARENA_NEW(arena, struct metal_call);
    *call = (struct metal_call){.client = client, .request = *request};
    make_room(client);
    const char *segment = "";
    struct error problem;
    if (!endpoint_admits(client->visit, request->operation, context_monotonic(&client->ctx),
                         &problem) ||
        (text_contains(request->path, "%s") &&
         !url_segment(arena, request->id, &segment, &problem))) {
        call->exchange = ARENA_NEW(arena, struct http_exchange);
        *call->exchange = (struct http_exchange){.finished = true, .failure = problem};
        call->is_finished = true;
        return call;
    }

    send_to(call, text_format(arena, "%s%s", client->access.endpoint,
                              text_replace(arena, request->path, "%s", segment)));
    call->is_finished = call->exchange->finished && !call->exchange->sent;
    if (!call->is_finished)
        client->running[client->running_count++] = call;
    return call;
}

bool metal_call_is_finished(const struct metal_call *call)
{
    return call->is_finished;
}

static millis duration_of(const struct metal_call *call)
{
    return call != NULL ? call->exchange->ended - call->exchange->started : 0;
}

millis metal_call_good_until(const struct metal_call *read, const struct metal_call *late)
{
    const millis usual =
        duration_of(late) < duration_of(read) ? duration_of(late) : duration_of(read);
    return read->exchange->started + usual + METAL_LOOK_LIFE;
}

enum metal_effect metal_call_effect(const struct metal_call *call)
{
    return call->effect;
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

/* Go wraps errors from the front, so the cause is at the end. */
static const char *without_middle(struct arena *arena, const char *message)
{
    const size_t length = strlen(message);
    if (length <= MESSAGE_HEAD + MESSAGE_TAIL)
        return message;
    const char *tail = message + length - MESSAGE_TAIL;
    while (((unsigned char)*tail & 0xc0) == 0x80)
        tail++;
    return text_format(arena, "%s%s", text_shorten(arena, message, MESSAGE_HEAD), tail);
}

static bool check_status(struct metal_call *call, struct error *err)
{
    const struct http_exchange *exchange = call->exchange;
    if (exchange->status / 100 == 2)
        return true;
    SCOPED_ARENA(arena);
    const struct metal_refusal refusal = refusal_of(arena, exchange);
    const char *message = text_printable(arena, without_credentials(arena, call, refusal.message));
    error_set(err, refusal.kind, "%s", without_middle(arena, message));
    err->http_status = exchange->status;
    call->effect = refusal.effect;
    return false;
}

/* A proxy's login page is a 200 too. metal-api answers a write with the object that it wrote. */
static bool check_written_object(struct metal_call *call, struct error *err)
{
    const struct http_exchange *exchange = call->exchange;
    SCOPED_ARENA(arena);
    json *object = NULL;
    if (call->request.id_field == NULL ||
        (json_parse(arena, buffer_text(&exchange->reply), exchange->reply.length, &object, err) &&
         text_equal(json_string(object, call->request.id_field), call->request.id)))
        return true;
    call->effect = METAL_MAY_HAVE_RUN;
    return FAIL(err, ERROR_MALFORMED, "HTTP %d from %s, with a body that is not metal-api's answer",
                exchange->status, exchange->request.url);
}

bool metal_reject(const struct metal_call *call, struct error *err)
{
    return WRAP(err, "%s: unexpected answer from metal-api", call->request.subject);
}

bool metal_finish(struct metal_call *call, struct buffer *body, struct error *err)
{
    while (!call->is_finished) {
        call->exchange->request.pause_at = 0;
        metal_poll(call->client, POLL_SLICE);
    }
    struct http_exchange *exchange = call->exchange;
    if (exchange->failure.kind != ERROR_NONE) {
        *err = exchange->failure;
        call->effect = exchange->sent ? METAL_MAY_STILL_RUN : METAL_NO_EFFECT;
        if (err->kind == ERROR_UNREACHABLE)
            error_prefix(err, "metal-api at %s", call->client->access.endpoint);
    } else if (check_status(call, err) && check_written_object(call, err)) {
        if (body != NULL) {
            *body = exchange->reply;
            exchange->reply = (struct buffer){0};
        }
        return true;
    }
    return WRAP(err, "%s", call->request.subject);
}

bool metal_receive(struct metal_call *call, size_t used, size_t wanted, struct metal_part *part,
                   struct error *err)
{
    buffer_drop_front(&call->exchange->reply, used);
    while (!call->is_finished) {
        struct http_exchange *exchange = call->exchange;
        const bool is_good = exchange->status / 100 == 2;
        if (is_good && exchange->reply.length >= wanted)
            break;
        exchange->request.pause_at = is_good || exchange->reply.length == 0 ? wanted : 0;
        metal_poll(call->client, POLL_SLICE);
    }
    const struct buffer *reply = &call->exchange->reply;
    *part = (struct metal_part){buffer_text(reply), reply->length, call->is_finished};
    return !call->is_finished || metal_finish(call, NULL, err);
}

void metal_discard(struct metal_call *call)
{
    while (!call->is_finished) {
        if (!call->exchange->finished)
            call->exchange->ended = context_monotonic(&call->client->ctx);
        http_abort(call->exchange, ERROR_CANCELLED, "cancelled");
        collect(call->client);
    }
    buffer_done(&call->exchange->reply);
}
