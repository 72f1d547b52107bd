/* Who shares a list of a project, with real threads and a real server. */
#include <pthread.h>
#include <stdatomic.h>

#include "metalclient/project_list.h"
#include "tests/mock/server.h"
#include "tests/support/release_bench.h"

struct reader {
    struct metal_ip_filter filter;
    const char *endpoint, *key, *wanted;
    struct arena *arena;
    struct metal_ips ips;
    bool was_read;
    pthread_t thread;
    struct clock clock;
    atomic_int clock_reads;
};

static bool is_wanted(struct metal_ip_filter *filter, const struct metal_ip *ip)
{
    return text_equal(ip->address, CONTAINER_OF(filter, struct reader, filter)->wanted);
}

static void *read_list(void *data)
{
    struct reader *reader = data;
    struct context ctx = context_new(reader->arena);
    ctx.clock = &reader->clock;
    const struct metal_access access = {
        .endpoint = reader->endpoint,
        .hmac_key = reader->key,
        .hmac_type = text_equal(reader->key, MOCK_EDIT_KEY) ? "Metal-Edit" : "",
        .timeout = SECONDS(30)};
    struct metal_client *client = NULL;
    struct error err;
    reader->was_read = metal_client_open(&ctx, endpoints, access, &client, &err) &&
                       project_list_read(project_list_ask(client, "p"), reader->arena,
                                         &reader->filter, &reader->ips, &err);
    return NULL;
}

static const char *serve(struct arena *scope)
{
    struct mock_server *server = NULL;
    MUST(mock_server_start(scope, mock, &(struct mock_server_options){0}, &server, &err));
    mock_set_latency(mock, 0);
    return mock_server_url(server);
}

static void start_reader(struct reader *reader, const char *endpoint, const char *key,
                         const char *wanted, struct clock clock)
{
    *reader = (struct reader){.filter = {is_wanted},
                              .endpoint = endpoint,
                              .key = key,
                              .wanted = wanted,
                              .arena = arena_new(),
                              .clock = clock};
    assert_int_equal(pthread_create(&reader->thread, NULL, read_list, reader), 0);
}

struct sharing {
    size_t lists, failures;
};

/* Two readers come while a list is under way whose rows are from before their addresses. Returns
 * how they fared. `next_list` may be NULL. */
static struct sharing serve_latecomers(const char *second_key, const struct mock_fault *next_list)
{
    SCOPED_ARENA(scope);
    const char *endpoint = serve(scope);
    const int hold = FAULT(.effect = MOCK_HOLD, .after = true, .count = 1);
    if (next_list != NULL)
        mock_add_fault(mock, next_list);
    const char *keys[] = {MOCK_ADMIN_KEY, MOCK_ADMIN_KEY, second_key};
    const char *addresses[] = {FIRST, SECOND, THIRD};
    struct reader readers[3];
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        put_ip(addresses[i], "internet", "static", "");
        start_reader(&readers[i], endpoint, keys[i], addresses[i], system_clock);
        while (mock_fault_hits(mock, hold) == 0)
            context_sleep(&net.ctx, 5);
    }
    for (size_t i = COUNT_OF(readers); i-- > 0;) {
        if (i == 0)
            mock_remove_fault(mock, hold);
        pthread_join(readers[i].thread, NULL);
    }
    struct sharing sharing = {.lists = requests_to("/v1/ip/find") - 1};
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        sharing.failures += !readers[i].was_read;
        assert_int_equal(readers[i].ips.count, readers[i].was_read);
        FOR_EACH (ip, readers[i].ips)
            assert_string_equal(ip->address, addresses[i]);
        arena_unref(readers[i].arena);
    }
    return sharing;
}

TEST(latecomers_share_the_next_list_and_never_the_one_under_way)
{
    const struct sharing sharing = serve_latecomers(MOCK_ADMIN_KEY, NULL);
    assert_int_equal(sharing.lists, 1);
    assert_int_equal(sharing.failures, 0);
}

TEST(other_credentials_get_a_list_of_their_own)
{
    const struct sharing sharing = serve_latecomers(MOCK_EDIT_KEY, NULL);
    assert_int_equal(sharing.lists, 2);
    assert_int_equal(sharing.failures, 0);
}

TEST(a_shared_list_that_is_cut_off_serves_nobody_and_fails_only_its_sender)
{
    const struct sharing sharing = serve_latecomers(
        MOCK_ADMIN_KEY, &(struct mock_fault){.effect = MOCK_CUT_OFF, .skip = 1, .count = 1});
    assert_int_equal(sharing.lists, 2);
    assert_int_equal(sharing.failures, 1);
}

static _Atomic millis test_time;

static millis read_test_time(const struct clock *clock)
{
    CONTAINER_OF(clock, struct reader, clock)->clock_reads++;
    return test_time;
}

/* Until the reader has polled at the present time, or a list too many has left. */
static void await_polls(struct reader *reader)
{
    for (const int seen = reader->clock_reads;
         reader->clock_reads < seen + 50 && requests_to("/v1/ip/find") < 2;)
        context_sleep(&net.ctx, 5);
}

TEST(after_a_slow_list_the_next_waits_as_long_for_more_readers)
{
    SCOPED_ARENA(scope);
    const char *endpoint = serve(scope);
    const int hold = FAULT(.effect = MOCK_HOLD, .count = 1);
    put_ip(FIRST, "internet", "static", "");
    struct reader readers[3];
    const struct clock clock = {read_test_time, system_clock.wall};
    test_time = 1000;
    start_reader(&readers[0], endpoint, MOCK_ADMIN_KEY, FIRST, clock);
    while (mock_fault_hits(mock, hold) == 0)
        context_sleep(&net.ctx, 5);
    test_time = 1500;
    start_reader(&readers[1], endpoint, MOCK_ADMIN_KEY, FIRST, clock);
    await_polls(&readers[1]);
    mock_remove_fault(mock, hold);
    pthread_join(readers[0].thread, NULL);

    test_time = 1999;
    await_polls(&readers[1]);
    start_reader(&readers[2], endpoint, MOCK_ADMIN_KEY, FIRST, clock);
    await_polls(&readers[2]);
    const size_t early_lists = requests_to("/v1/ip/find") - 1;
    test_time = 2000;
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        if (i > 0)
            pthread_join(readers[i].thread, NULL);
        assert_int_equal(readers[i].ips.count, 1);
        arena_unref(readers[i].arena);
    }
    assert_int_equal(early_lists, 0);
    assert_int_equal(requests_to("/v1/ip/find"), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(latecomers_share_the_next_list_and_never_the_one_under_way),
        CASE(after_a_slow_list_the_next_waits_as_long_for_more_readers),
        CASE(other_credentials_get_a_list_of_their_own),
        CASE(a_shared_list_that_is_cut_off_serves_nobody_and_fails_only_its_sender),
    };
    http_global_init();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
