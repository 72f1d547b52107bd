/* Single passes of the collector that need real pages or a real provider. */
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

static struct bench *new_bench(struct world *world)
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
                      .most_writes = 100},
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

static void a_list_of_records_that_fails_midway_means_no_write(struct world *world)
{
    static const int statuses[] = {500, 410, 404};
    struct bench *bench = new_bench(world);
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
    struct bench *bench = new_bench(world);
    add_leftover(world, "gone");
    meddler_add(meddler_install(&bench->ctx),
                (struct meddling){.url_part = "/clusters", .status = 500, .body = "{}"});

    assert_pass_doubts(bench, "ListFailed");
}

static void an_unsynced_cache_means_no_write(struct world *world)
{
    struct bench *bench = new_bench(world);
    add_leftover(world, "gone");
    bench->actuator.providers = bench->leftovers.passive;

    assert_pass_doubts(bench, "CacheNotSynced");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_list_of_records_that_fails_midway_means_no_write),
        WORLD_TEST(a_failed_list_of_clusters_means_no_write),
        WORLD_TEST(an_unsynced_cache_means_no_write),
    };
    return RUN_WORLD_TESTS(tests);
}
