/* Single passes of the collector, run in this process so that their requests can be counted. */
#include "base/metrics.h"
#include "collector/doubt.h"
#include "collector/leftovers/leftovers.h"
#include "providers/gardener/provider.h"
#include "tests/support/leftovers.h"
#include "tests/support/meddler.h"

struct bench {
    struct world *world;
    struct context ctx;
    struct actuator actuator;
    struct leftovers leftovers;
};

static struct bench *new_bench(struct world *world, size_t most_writes)
{
    struct arena *arena = world->arena;
    struct bench *bench = ARENA_NEW(arena, struct bench);
    *bench = (struct bench){
        .world = world,
        .ctx = context_new(arena),
        .actuator = {.kube = world->admin,
                     .endpoints = metal_endpoints_new(arena),
                     .locks = resource_locks_new(arena),
                     .own_access = {.endpoint = world->metal_url, .hmac_key = MOCK_ADMIN_KEY},
                     .metal_timeout = PATIENCE},
        .leftovers = {.actuator = &bench->actuator,
                      .window = HOURS(1),
                      .interval = MINUTES(1),
                      .most_writes = most_writes},
    };
    VECTOR_PUSH(arena, bench->leftovers.passive,
                gardener_type.create(arena, &bench->actuator, NULL));
    doubts_declare();
    return bench;
}

static void run_pass(struct bench *bench)
{
    SCOPED_CONTEXT(ctx, &bench->ctx);
    leftovers_pass(&bench->leftovers, &ctx);
}

static long doubts(const char *reason)
{
    SCOPED_BUFFER(metrics);
    metrics_render(&metrics);
    return doubts_in(buffer_text(&metrics), reason);
}

static void assert_pass_doubts(struct bench *bench, const char *reason)
{
    const long before = doubts(reason);
    run_pass(bench);
    assert_int_equal(doubts(reason), before + 1);
    assert_int_equal(metal_writes(bench->world), 0);
}

static void add_leftovers(struct world *world, int count)
{
    for (int i = 0; i < count; i++)
        add_leftover(world, TEXT(world, "gone-%d", i));
}

static void a_pass_keeps_to_its_cap_and_lists_a_project_once(struct world *world)
{
    struct bench *bench = new_bench(world, 3);
    struct meddler *meddler = meddler_install(&bench->ctx);
    add_leftovers(world, 5);

    run_pass(bench);

    assert_int_equal(metal_writes(world), 3);
    assert_int_equal(meddler_count(meddler, "/v1/ip/find"), 1);
    run_pass(bench);
    assert_int_equal(mock_count(world->mock, MOCK_IP), 0);
}

static void refuse_free(struct world *world, const char *address)
{
    ADD_FAULT(world, .path = TEXT(world, "/v1/ip/free/%s", address), .status = 500);
}

static void a_pass_goes_on_past_failures_and_records_them(struct world *world)
{
    struct record unreadable = ended_record(world, "unreadable");
    unreadable.target.project_id = "a-project";
    store_record(world, unreadable);
    ADD_FAULT(world, .body_contains = "a-project", .status = 500);
    const char *stuck = add_leftover(world, "first");
    const char *sibling = ADD_IP(world, .tags = STRINGS(claim_of(world, "first")));
    const char *later = add_leftover(world, "second");
    refuse_free(world, stuck);

    run_pass(new_bench(world, 100));

    assert_false(has_ip(world, sibling));
    assert_false(has_ip(world, later));
    assert_true(record_is(world, "first", "Abandoned"));
    assert_contains(
        json_print(world->arena, json_at(stored_record(world, "first"), "status.blockers")), stuck);
}

static void writes_that_always_fail_do_not_use_up_every_cap(struct world *world)
{
    struct bench *bench = new_bench(world, 1);
    refuse_free(world, add_leftover(world, "first"));
    refuse_free(world, add_leftover(world, "second"));
    ADD_IP(world, .tags = STRINGS(claim_of(world, "first")));
    ADD_IP(world, .tags = STRINGS(claim_of(world, "second")));

    for (int i = 0; i < 4; i++)
        run_pass(bench);

    assert_int_equal(mock_count(world->mock, MOCK_IP), 2);
}

static void a_list_of_records_that_fails_midway_means_no_write(struct world *world)
{
    static const int statuses[] = {500, 410, 404};
    struct bench *bench = new_bench(world, 100);
    struct meddler *meddler = meddler_install(&bench->ctx);
    add_leftovers(world, 20);

    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        meddler_add(meddler, (struct meddling){
                                 .url_part = "continue=", .status = statuses[i], .body = "{}"});
        assert_pass_doubts(bench, "ListFailed");
    }

    run_pass(bench);
    assert_int_equal(mock_count(world->mock, MOCK_IP), 0);
}

static void a_failed_list_of_clusters_means_no_write(struct world *world)
{
    struct bench *bench = new_bench(world, 100);
    add_leftover(world, "gone");
    meddler_add(meddler_install(&bench->ctx),
                (struct meddling){.url_part = "/clusters", .status = 500, .body = "{}"});

    assert_pass_doubts(bench, "ListFailed");
}

static void an_unsynced_cache_means_no_write(struct world *world)
{
    struct bench *bench = new_bench(world, 100);
    add_leftover(world, "gone");
    bench->actuator.providers = bench->leftovers.passive;

    assert_pass_doubts(bench, "CacheNotSynced");
}

static void an_address_taken_by_a_machine_as_it_went_is_not_missed(struct world *world)
{
    struct bench *bench = new_bench(world, 100);
    bench->leftovers.window = 0;
    store_record(world, ended_record(world, "gone"));
    merge_metal(world, "machines: [{id: last, tags: [" CLUSTER_ID_KEY
                       "=gone], allocation: {project: " TEST_PROJECT "}}]");
    run_pass(bench);
    assert_true(mock_remove(world->mock, MOCK_MACHINE, "last"));
    run_pass(bench);

    const char *unlisted = ADD_IP(world, .tags = STRINGS(claim_of(world, "gone")));
    run_pass(bench);

    assert_false(has_ip(world, unlisted));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_pass_keeps_to_its_cap_and_lists_a_project_once),
        WORLD_TEST(a_pass_goes_on_past_failures_and_records_them),
        WORLD_TEST(writes_that_always_fail_do_not_use_up_every_cap),
        WORLD_TEST(a_list_of_records_that_fails_midway_means_no_write),
        WORLD_TEST(a_failed_list_of_clusters_means_no_write),
        WORLD_TEST(an_unsynced_cache_means_no_write),
        WORLD_TEST(an_address_taken_by_a_machine_as_it_went_is_not_missed),
    };
    return RUN_WORLD_TESTS(tests);
}
