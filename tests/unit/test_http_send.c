/* A request that was allowed when it started must still be allowed when it leaves. */
#include "base/net/http.h"
#include "tests/mock/server.h"
#include "tests/support/check.h"

static struct arena *arena;
static struct mock *mock;
static struct context ctx;
static struct http_request request;
static millis paused;
static bool gate_is_open;

static millis after_the_pause(const struct clock *clock)
{
    (void)clock;
    return system_clock.monotonic(&system_clock) + paused;
}

static bool permits(struct write_gate *gate, const struct http_request *write, struct error *err)
{
    (void)gate, (void)write;
    return gate_is_open || FAIL(err, ERROR_WRITE_GATED, "the lease is lost");
}

static int set_up(void **state)
{
    static const struct clock clock = {after_the_pause, after_the_pause};
    static struct write_gate gate = {.permits = permits};
    struct mock_server *server = NULL;
    (void)state;
    arena = arena_new();
    mock = mock_new(arena);
    MUST(mock_server_start(arena, mock, &(struct mock_server_options){0}, &server, &err));
    ctx = context_new(arena);
    ctx.clock = &clock;
    ctx.gate = &gate;
    ctx.cancellation = cancellation_new(arena);
    paused = 0;
    gate_is_open = true;
    request = (struct http_request){
        .method = HTTP_DELETE,
        .url = text_format(arena, "%s/v1/ip/free/203.0.113.1", mock_server_url(server)),
        .writes = true};
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    arena_unref(arena);
    return 0;
}

static void assert_held_back(struct http_exchange *exchange, enum error_kind kind)
{
    assert_false(exchange->finished);
    http_wait(&ctx, exchange);
    assert_int_equal(exchange->failure.kind, kind);
    assert_false(exchange->sent);
    assert_int_equal(mock_read_stats(mock).requests, 0);
}

static void a_gate_that_closes_after_the_start_stops_the_write(void **state)
{
    (void)state;
    struct http_exchange *exchange = http_start(&ctx, &request);
    gate_is_open = false;
    assert_held_back(exchange, ERROR_WRITE_GATED);
}

static void a_pause_past_the_deadline_stops_any_request(void **state)
{
    (void)state;
    request.writes = false;
    struct http_exchange *exchange = http_start(&ctx, &request);
    paused = MINUTES(1);
    assert_held_back(exchange, ERROR_UNREACHABLE);
}

static void a_pause_past_its_time_to_be_sent_stops_the_write(void **state)
{
    (void)state;
    request.send_by = context_monotonic(&ctx) + SECONDS(10);
    struct http_exchange *exchange = http_start(&ctx, &request);
    paused = SECONDS(11);
    assert_held_back(exchange, ERROR_EXPIRED);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_gate_that_closes_after_the_start_stops_the_write),
        CASE(a_pause_past_the_deadline_stops_any_request),
        CASE(a_pause_past_its_time_to_be_sent_stops_the_write),
    };
    http_global_init();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
