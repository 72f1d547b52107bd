#include "tests/support/virtual_net.h"

#include <string.h>

struct transfer {
    struct arena *arena;
    struct http_exchange *exchange;
    struct mock_call *call;
    struct transfer *next;
};

static millis read_clock(const struct clock *clock)
{
    return CONTAINER_OF(clock, struct virtual_net, clock)->now;
}

static const char *header(const struct http_request *request, const char *prefix)
{
    FOR_EACH (line, request->headers)
        if (text_has_prefix(*line, prefix))
            return *line + strlen(prefix);
    return NULL;
}

static void ask_kube(struct virtual_net *net, struct http_exchange *exchange)
{
    exchange->sent = http_may_send(exchange);
    if (exchange->sent && net->answer_kube != NULL)
        net->answer_kube(net, exchange);
    else if (exchange->sent)
        fake_kube_answer(net->kube, exchange, net->now);
    exchange->finished = true;
    exchange->ended = net->now;
    exchange->transport = NULL;
}

static void start(struct transport *transport, struct http_exchange *exchange)
{
    struct virtual_net *net = CONTAINER_OF(transport, struct virtual_net, transport);
    const struct http_request *request = &exchange->request;
    if (text_has_prefix(request->url, FAKE_KUBE_SERVER)) {
        ask_kube(net, exchange);
        return;
    }
    if (net->before_request != NULL)
        net->before_request(net, request);
    if (!http_may_send(exchange)) {
        exchange->finished = true;
        exchange->transport = NULL;
        return;
    }
    if (net->on_sent != NULL)
        net->on_sent(net, exchange);
    const struct mock_request arriving = {http_method_name(request->method),
                                          request->url + strlen(VIRTUAL_ENDPOINT),
                                          request->body,
                                          header(request, "Authorization: "),
                                          header(request, "X-Date: "),
                                          header(request, "X-Data-Salt: ")};
    struct arena *arena = arena_new();
    struct transfer **last = &net->running;
    while (*last != NULL)
        last = &(*last)->next;
    *last = exchange->transfer = ARENA_NEW(arena, struct transfer);
    **last =
        (struct transfer){arena, exchange, mock_begin(net->mock, arena, &arriving, net->now), NULL};
    exchange->sent = true;
}

static void end(struct virtual_net *net, struct http_exchange *exchange)
{
    struct transfer *transfer = exchange->transfer, **slot = &net->running;
    while (*slot != transfer)
        slot = &(*slot)->next;
    *slot = transfer->next;
    exchange->finished = true;
    exchange->ended = net->now;
    exchange->transport = NULL;
    exchange->transfer = NULL;
    arena_unref(transfer->arena);
    if (net->on_end != NULL)
        net->on_end(net, exchange);
}

static void abort_exchange(struct transport *transport, struct http_exchange *exchange)
{
    struct virtual_net *net = CONTAINER_OF(transport, struct virtual_net, transport);
    mock_leave(net->mock, exchange->transfer->call, net->now);
    end(net, exchange);
}

static millis deadline_of(const struct transfer *transfer)
{
    return transfer->exchange->started + transfer->exchange->request.timeout;
}

static bool settle(struct virtual_net *net, const struct transfer *transfer)
{
    struct http_exchange *exchange = transfer->exchange;
    const struct mock_reply *reply = &transfer->call->reply;
    if (!mock_advance(net->mock, transfer->call, net->now)) {
        if (net->now < deadline_of(transfer))
            return false;
        http_abort(exchange, ERROR_UNREACHABLE, "timed out");
        return true;
    }
    if (reply->delivery == MOCK_DELIVER_WHOLE) {
        exchange->status = reply->status;
        exchange->retry_after = SECONDS(reply->retry_after);
        buffer_append(&exchange->reply, reply->body, reply->length);
    } else {
        error_set(&exchange->failure, ERROR_UNREACHABLE, "the connection closed");
    }
    end(net, exchange);
    return true;
}

static void run(struct transport *transport, const struct context *ctx, millis timeout)
{
    (void)ctx;
    struct virtual_net *net = CONTAINER_OF(transport, struct virtual_net, transport);
    const millis until = net->now + timeout;
    for (;;) {
        mock_catch_up(net->mock, net->now);
        millis next = until;
        for (const struct transfer *one = net->running; one != NULL; one = one->next) {
            if (settle(net, one))
                return;
            next = one->call->due < next ? one->call->due : next;
            next = deadline_of(one) < next ? deadline_of(one) : next;
        }
        if (net->now >= until)
            return;
        net->now = next > net->now ? next : net->now + 1;
    }
}

void virtual_net_init(struct virtual_net *net, struct arena *arena, struct mock *mock, millis now)
{
    *net = (struct virtual_net){
        .ctx = {.arena = arena, .clock = &net->clock, .transport = &net->transport},
        .mock = mock,
        .now = now,
        .transport = {.start = start, .run = run, .abort = abort_exchange},
        .clock = {.monotonic = read_clock, .wall = read_clock},
    };
}
