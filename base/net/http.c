#include "base/net/http.h"

#define DEFAULT_TIMEOUT SECONDS(30)
#define DEFAULT_REPLY_LIMIT ((size_t)16 << 20)

const char *http_method_name(enum http_method method)
{
    static const char *const names[] = {"GET", "POST", "PUT", "PATCH", "DELETE"};
    return names[method];
}

enum error_kind http_status_error_kind(int status)
{
    switch (status) {
    case 401:
        return ERROR_UNAUTHENTICATED;
    case 403:
        return ERROR_FORBIDDEN;
    case 404:
        return ERROR_NOT_FOUND;
    case 409:
        return ERROR_CONFLICT;
    case 410:
        return ERROR_EXPIRED;
    case 408:
    case 429:
        return ERROR_TRANSIENT;
    default:
        return status >= 500 ? ERROR_TRANSIENT : status >= 400 ? ERROR_REFUSED : ERROR_MALFORMED;
    }
}

void http_abort(struct http_exchange *exchange, enum error_kind kind, const char *reason)
{
    if (exchange->finished)
        return;
    exchange->transport->abort(exchange->transport, exchange);
    exchange->transport = NULL;
    exchange->finished = true;
    error_set(&exchange->failure, kind, "%s", reason);
}

static void destroy_exchange(void *resource)
{
    struct http_exchange *exchange = resource;
    http_abort(exchange, ERROR_CANCELLED, "cancelled");
    buffer_done(&exchange->reply);
}

bool http_may_send(struct http_exchange *exchange)
{
    const struct context *ctx = &exchange->ctx;
    const struct http_request *request = &exchange->request;
    struct error *err = &exchange->failure;
    if (context_is_cancelled(ctx))
        return FAIL(err, ERROR_CANCELLED, "cancelled");
    FOR_EACH (header, request->headers)
        if (text_has_control(*header))
            return FAIL(err, ERROR_INVALID, "a credential or header holds a control character");
    if (request->writes && ctx->gate != NULL && !ctx->gate->permits(ctx->gate, request, err))
        return false;
    const millis now = context_monotonic(ctx);
    if (now >= exchange->started + request->timeout)
        return FAIL(err, ERROR_UNREACHABLE, "out of time before the request was sent");
    return request->send_by == 0 || now <= request->send_by ||
           FAIL(err, ERROR_EXPIRED, "it could not be sent in time");
}

struct http_exchange *http_start(const struct context *ctx, const struct http_request *request)
{
    struct http_exchange *exchange = ARENA_NEW(ctx->arena, struct http_exchange);
    arena_adopt(ctx->arena, exchange, destroy_exchange);
    exchange->request = *request;
    exchange->ctx = *ctx;
    exchange->started = exchange->ended = context_monotonic(ctx);
    if (request->reply_limit == 0)
        exchange->request.reply_limit = DEFAULT_REPLY_LIMIT;
    if (request->timeout == 0)
        exchange->request.timeout = DEFAULT_TIMEOUT;
    if (ctx->deadline != 0 && ctx->deadline - exchange->started < exchange->request.timeout)
        exchange->request.timeout = ctx->deadline - exchange->started;

    if (http_may_send(exchange)) {
        exchange->transport = ctx->transport;
        ctx->transport->start(ctx->transport, exchange);
    } else {
        exchange->finished = true;
    }
    return exchange;
}

void http_run(const struct context *ctx, millis timeout)
{
    ctx->transport->run(ctx->transport, ctx, timeout);
}

void http_wait(const struct context *ctx, struct http_exchange *exchange)
{
    const size_t had = exchange->reply.length;
    while (!exchange->finished && !(exchange->request.streams && exchange->reply.length > had)) {
        http_run(ctx, MINUTES(1));
        if (context_is_cancelled(ctx))
            http_abort(exchange, ERROR_CANCELLED, "cancelled");
    }
}
