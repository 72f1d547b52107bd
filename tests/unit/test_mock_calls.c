/* What happens around the mock's handlers: credentials, time, collisions, faults and the log. */
#include "tests/support/mock_bench.h"
#include "tests/support/virtual_net.h"

#define FREE_FIRST "DELETE /v1/ip/free/10.0.0.1"
/* The known answer from metal-stack's own security library. */
#define KNOWN_DATE "2019-05-29T09:26:39Z"
#define KNOWN_MAC "dd864d767ca9eec0337727e6ae69a30c47fa1501d1df9c7f2c4caaa83cf2f9f3"

static void add_ips(struct bench *b, const char *network, int block, int count)
{
    for (int i = 1; i <= count; i++)
        bench_merge(b,
                    text_format(b->arena, "{'ips':[{'ipaddress':'10.0.%d.%d','networkid':'%s'}]}",
                                block, i, network));
}

static struct mock_request signed_get(const char *path, const char *authorization)
{
    return (struct mock_request){"GET", path, .authorization = authorization, .date = KNOWN_DATE};
}

/* "<status> <body>" */
static const char *after(struct bench *b, millis age, struct mock_request request)
{
    struct mock_reply reply =
        mock_handle(b->mock, b->arena, &request, time_or_zero(KNOWN_DATE) + age);
    return text_format(b->arena, "%d %s", reply.status, reply.body);
}

static void the_signature_covers_key_date_method_and_salt(void **state)
{
    struct bench *b = *state;
    const struct mock_request good = signed_get("/v1/ip", "Metal-Admin " KNOWN_MAC);
    assert_string_equal(after(b, 0, good), "200 []");
    struct mock_request bad[] = {good, good, good, good};
    bad[0].salt = "salt";
    bad[1].method = "POST";
    bad[2].date = "2019-05-29T09:26:40Z";
    bad[3].authorization = "Metal-Edit " KNOWN_MAC;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_contains(after(b, 0, bad[i]), "403,\\\"message\\\":\\\"Wrong HMAC found");
    mock_set_key(b->mock, MOCK_ROLE_ADMIN, "rotated");
    assert_contains(after(b, 0, good), "Wrong HMAC found");
    assert_contains(after(b, 0, signed_get("/v1/health", good.authorization)), "Wrong HMAC found");
    assert_contains(after(b, 0, signed_get("/v1/health", NULL)), "200 ");
}

static void an_old_date_is_refused_and_a_future_one_is_not(void **state)
{
    struct bench *b = *state;
    const char *stale = "the timestamp in your header is too old";
    bench_merge(b, "{'credentials':{'hmac':{'Metal-View':'" MOCK_ADMIN_KEY "'}}}");
    const struct mock_request admin = signed_get("/v1/ip", "Metal-Admin " KNOWN_MAC);
    const struct mock_request view = signed_get("/v1/ip", "Metal-View " KNOWN_MAC);
    assert_string_equal(after(b, SECONDS(90), admin), "200 []");
    assert_contains(after(b, SECONDS(91), admin), stale);
    assert_string_equal(after(b, SECONDS(30), view), "200 []");
    assert_contains(after(b, SECONDS(31), view), stale);
    assert_string_equal(after(b, -HOURS(1), view), "200 []");
    bench_merge(b, "{'clock_ahead':'2m'}");
    assert_contains(after(b, 0, admin), stale);
}

static void guests_viewers_and_revoked_tokens_cannot_write(void **state)
{
    struct bench *b = *state;
    add_ips(b, "n", 0, 1);
    const char *guest = "403 \"tenant  not allowed\"";
    assert_string_equal(after(b, 0, signed_get("/v1/ip", NULL)), guest);
    assert_string_equal(after(b, 0, signed_get("/v1/ip", "metal-admin " KNOWN_MAC)), guest);
    bench_merge(b, "{'credentials':{'tokens':{'editor':'Metal-View'}}}");
    assert_string_equal(bench_find(b, "ip", "{}"), "10.0.0.1");
    assert_contains(bench_refusal(b, FREE_FIRST, "", 403), "you are not member in one of");
    mock_set_token(b->mock, "editor", MOCK_ROLE_NONE);
    bench_ask(b, "GET /v1/ip", "", 403);
    assert_true(bench_has(b, MOCK_IP, "10.0.0.1"));
}

static void only_paths_below_the_base_path_are_served(void **state)
{
    struct bench *b = *state;
    mock_set_base_path(b->mock, "metal/");
    assert_contains(after(b, 0, signed_get("/metal/v1/version", NULL)), "200 ");
    assert_contains(after(b, 0, signed_get("/v1/version", NULL)), "404 ");
    assert_contains(after(b, 0, signed_get("/metal/v1/network/free/n", NULL)), "405 ");
    assert_string_equal(mock_read_log(b->mock, b->arena).items[0].path, "/v1/version");
}

static void frees_that_collide_too_often_strand_their_address(void **state)
{
    struct bench *b = *state;
    add_ips(b, "busy", 0, 11);
    add_ips(b, "quiet", 1, 1);
    mock_set_latency(b->mock, 20);
    struct mock_call *calls[12];
    for (int i = 0; i < 11; i++)
        calls[i] = bench_begin(b, text_format(b->arena, "DELETE /v1/ip/free/10.0.0.%d", i + 1), "");
    calls[11] = bench_begin(b, "DELETE /v1/ip/free/10.0.1.1", "");
    for (int i = 0; i < 12; i++) {
        assert_false(mock_advance(b->mock, calls[i], b->now + 19));
        assert_true(mock_advance(b->mock, calls[i], b->now + 20));
        assert_int_equal(calls[i]->reply.status, i == 10 ? 422 : 200);
    }
    assert_contains(calls[10]->reply.body, "OptimisticLockError");
    assert_int_equal(mock_count(b->mock, MOCK_IP), 0);
    assert_true(bench_has(b, MOCK_STRANDED, "10.0.0.11"));
    assert_int_equal(mock_peak_frees(b->mock, "busy"), 11);
    assert_int_equal(mock_peak_frees(b->mock, "quiet"), 1);
    assert_int_equal(mock_read_stats(b->mock).peak_requests, 12);
}

static void frees_one_at_a_time_never_strand(void **state)
{
    struct bench *b = *state;
    add_ips(b, "n", 0, 2);
    mock_set_latency(b->mock, 20);
    mock_set_free_attempts(b->mock, 1);
    bench_ask(b, FREE_FIRST, "", 200);
    bench_ask(b, "DELETE /v1/ip/free/10.0.0.2", "", 200);
    assert_int_equal(mock_read_stats(b->mock).peak_frees, 1);
}

static void a_fault_skips_then_acts_then_is_spent(void **state)
{
    struct bench *b = *state;
    int id = mock_add_fault(b->mock, &(struct mock_fault){"POST", "/v1/ip", "mine", .skip = 1,
                                                          .count = 2, .status = 503});
    bench_ask(b, "POST /v1/ip/find", "{'name':'mine'}", 200);
    bench_ask(b, "POST /v1/ip/find", "{'name':'other'}", 200);
    bench_ask(b, "POST /v1/network/find", "{'name':'mine'}", 200);
    bench_ask(b, "GET /v1/ip", "mine", 200);
    bench_ask(b, "POST /v1/ip/find", "{'name':'mine'}", 503);
    bench_ask(b, "POST /v1/ip/find", "{'name':'mine'}", 503);
    bench_ask(b, "POST /v1/ip/find", "{'name':'mine'}", 200);
    assert_int_equal(mock_fault_hits(b->mock, id), 2);
}

static void each_effect_decides_the_answer_and_whether_the_write_lands(void **state)
{
    struct bench *b = *state;
    const struct {
        struct mock_fault fault;
        enum mock_delivery delivery;
        int status;
        bool lands;
    } cases[] = {
        {{.effect = MOCK_STATUS, .status = 502}, MOCK_DELIVER_WHOLE, 502, false},
        {{.effect = MOCK_STATUS, .status = 502, .after = true}, MOCK_DELIVER_WHOLE, 502, true},
        {{.effect = MOCK_DROP}, MOCK_DELIVER_NOTHING, 0, false},
        {{.effect = MOCK_DROP, .after = true}, MOCK_DELIVER_NOTHING, 0, true},
        {{.effect = MOCK_HANG}, MOCK_DELIVER_NOTHING, 0, false},
        {{.effect = MOCK_CUT_OFF}, MOCK_DELIVER_HALF, 200, true},
        {{.effect = MOCK_DELAY, .delay = 70}, MOCK_DELIVER_WHOLE, 200, true},
        {{.effect = MOCK_STRAND}, MOCK_DELIVER_WHOLE, 422, true},
    };
    const struct mock_request request = bench_request(b, FREE_FIRST, "");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        add_ips(b, "n", 0, 1);
        mock_add_fault(b->mock, &cases[i].fault);
        struct mock_reply reply = mock_handle(b->mock, b->arena, &request, b->now);
        mock_clear_faults(b->mock);
        assert_int_equal(reply.delivery, cases[i].delivery);
        assert_int_equal(bench_has(b, MOCK_IP, "10.0.0.1"), !cases[i].lands);
        struct mock_log_entry logged = mock_read_log(b->mock, b->arena).items[i];
        assert_int_equal(logged.status, cases[i].status);
        assert_int_equal(logged.ended - logged.started, cases[i].fault.delay);
        assert_true(logged.writes);
    }
    assert_int_equal(mock_count(b->mock, MOCK_STRANDED), 1);
}

static void a_find_can_be_made_to_ignore_its_filter(void **state)
{
    struct bench *b = *state;
    add_ips(b, "n", 0, 1);
    mock_add_fault(b->mock, &(struct mock_fault){.effect = MOCK_IGNORE_FILTER, .count = 1});
    assert_string_equal(bench_find(b, "ip", "{'projectid':'mine'}"), "10.0.0.1");
    assert_string_equal(bench_find(b, "ip", "{'projectid':'mine'}"), "");
    assert_int_equal(mock_read_stats(b->mock).writes, 0);
}

static void a_held_read_sees_a_change_only_if_held_before_it_looked(void **state)
{
    struct bench *b = *state;
    for (int stale = 0; stale < 2; stale++) {
        add_ips(b, "n", 0, 1);
        int id = mock_add_fault(b->mock, &(struct mock_fault){.effect = MOCK_HOLD, .after = stale});
        struct mock_call *call = bench_begin(b, "GET /v1/ip/10.0.0.1", "");
        assert_false(mock_advance(b->mock, call, b->now + HOURS(1)));
        assert_int_equal(mock_fault_hits(b->mock, id), 1);
        assert_true(mock_remove(b->mock, MOCK_IP, "10.0.0.1"));
        mock_clear_log(b->mock);
        mock_remove_fault(b->mock, id);
        assert_true(mock_advance(b->mock, call, b->now + HOURS(1)));
        assert_int_equal(call->reply.status, stale ? 200 : 404);
    }
    assert_int_equal(mock_read_stats(b->mock).in_flight, 0);
}

static void an_outage_begins_at_its_request_and_lasts_its_delay(void **state)
{
    struct bench *b = *state;
    add_ips(b, "n", 0, 5);
    struct mock_fault outage = {
        .count = 1, .effect = MOCK_IPAM_OUTAGE, .ipam = MOCK_IPAM_DOWN, .delay = SECONDS(4)};
    mock_add_fault(b->mock, &outage);
    bench_ask(b, FREE_FIRST, "", 422);
    assert_int_equal(mock_read_log(b->mock, b->arena).items[0].ended, b->now);
    b->now += SECONDS(4) - 1;
    bench_ask(b, "DELETE /v1/ip/free/10.0.0.2", "", 422);
    b->now++;
    outage.after = true;
    outage.delay = 0;
    mock_add_fault(b->mock, &outage);
    bench_ask(b, "DELETE /v1/ip/free/10.0.0.3", "", 200);
    b->now += HOURS(1);
    bench_ask(b, "DELETE /v1/ip/free/10.0.0.4", "", 422);
    mock_set_ipam(b->mock, MOCK_IPAM_UP);
    bench_ask(b, "DELETE /v1/ip/free/10.0.0.5", "", 200);
    assert_int_equal(mock_count(b->mock, MOCK_STRANDED), 3);
}

static struct http_exchange *send_free(struct bench *b, struct virtual_net *net,
                                       struct mock_fault fault)
{
    add_ips(b, "n", 0, 1);
    mock_clear_faults(b->mock);
    mock_add_fault(b->mock, &fault);
    struct http_exchange *exchange = http_start(
        &net->ctx, &(struct http_request){
                       .method = HTTP_DELETE,
                       .url = VIRTUAL_ENDPOINT "/v1/ip/free/10.0.0.1",
                       .headers = strings_copy(b->arena, STRINGS("Authorization: Bearer editor")),
                       .timeout = SECONDS(1),
                   });
    http_wait(&net->ctx, exchange);
    return exchange;
}

static void the_virtual_net_passes_retry_after_on(void **state)
{
    struct bench *b = *state;
    struct virtual_net net;
    virtual_net_init(&net, b->arena, b->mock, b->now);
    assert_int_equal(
        send_free(b, &net, (struct mock_fault){.status = 429, .retry_after = 7})->retry_after,
        SECONDS(7));
}

static void a_slow_free_lands_after_its_client_timed_out_and_a_hanging_one_never(void **state)
{
    struct bench *b = *state;
    struct virtual_net net;
    virtual_net_init(&net, b->arena, b->mock, b->now);
    const enum mock_effect effects[] = {MOCK_DELAY, MOCK_HOLD, MOCK_HANG};
    for (size_t i = 0; i < COUNT_OF(effects); i++) {
        const struct mock_fault fault = {.effect = effects[i], .delay = SECONDS(3)};
        assert_int_equal(send_free(b, &net, fault)->failure.kind, ERROR_UNREACHABLE);
        http_run(&net.ctx, SECONDS(2) - 1);
        assert_true(bench_has(b, MOCK_IP, "10.0.0.1"));
        mock_clear_faults(b->mock);
        http_run(&net.ctx, 1);
        assert_int_equal(bench_has(b, MOCK_IP, "10.0.0.1"), effects[i] == MOCK_HANG);
        assert_int_equal(mock_read_stats(b->mock).in_flight, 0);
    }
    /* A later client sees it too. */
    send_free(b, &net, (struct mock_fault){.count = 1, .effect = MOCK_DELAY, .delay = SECONDS(3)});
    b->now = net.now + SECONDS(2);
    assert_string_equal(bench_find(b, "ip", "{}"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BENCH_TEST(the_signature_covers_key_date_method_and_salt),
        BENCH_TEST(an_old_date_is_refused_and_a_future_one_is_not),
        BENCH_TEST(guests_viewers_and_revoked_tokens_cannot_write),
        BENCH_TEST(only_paths_below_the_base_path_are_served),
        BENCH_TEST(frees_that_collide_too_often_strand_their_address),
        BENCH_TEST(frees_one_at_a_time_never_strand),
        BENCH_TEST(a_fault_skips_then_acts_then_is_spent),
        BENCH_TEST(each_effect_decides_the_answer_and_whether_the_write_lands),
        BENCH_TEST(a_find_can_be_made_to_ignore_its_filter),
        BENCH_TEST(a_held_read_sees_a_change_only_if_held_before_it_looked),
        BENCH_TEST(an_outage_begins_at_its_request_and_lasts_its_delay),
        BENCH_TEST(the_virtual_net_passes_retry_after_on),
        BENCH_TEST(a_slow_free_lands_after_its_client_timed_out_and_a_hanging_one_never),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
