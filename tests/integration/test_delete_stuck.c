/* A deletion that cannot finish says why, holds up no other, and resumes. */
#include "base/net/url.h"
#include "tests/support/harness.h"

#define DEPENDENCIES "ERR_RETRYABLE_INFRA_DEPENDENCIES"

static void a_static_address_blocks_the_network_until_it_goes(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *holder = add_static_node_ip(shoot);
    start_controller(world, QUICK_RETRY);

    delete_shoot(shoot);

    const json *stuck = await_stuck(shoot, DEPENDENCIES, holder);
    assert_contains(json_string(stuck, "status.lastError.description"), shoot->network);
    assert_int_equal(json_integer(stuck, "status.lastOperation.progress"), 50);
    assert_int_equal(json_integer(stuck, "status.observedGeneration"),
                     json_integer(stuck, "metadata.generation"));
    assert_false(has_ip(world, shoot->address));
    assert_int_equal(writes_naming(world, holder) + writes_naming(world, shoot->network), 0);

    mock_remove(world->mock, MOCK_IP, holder);
    await_torn_down(shoot);
}

static void nothing_is_written_until_the_machines_are_gone(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_machine(shoot, "machine-17");
    start_controller(world, QUICK_RETRY);

    delete_shoot(shoot);

    await_stuck(shoot, DEPENDENCIES, "machine-17");
    assert_lost_nothing(shoot);
    assert_int_equal(metal_writes(world), 0);

    mock_remove(world->mock, MOCK_MACHINE, "machine-17");
    await_torn_down(shoot);
}

static void a_failing_free_names_its_address_and_sets_no_code(struct world *world)
{
    static const int statuses[] = {422, 429, 500, 503};
    struct shoot *shoots[COUNT_OF(statuses)];
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        /* An endpoint each, since a 429 holds for all who ask there. */
        shoots[i] = NEW_SHOOT(world, TEXT(world, "gets-%d", statuses[i]),
                              .endpoint = serve_metal(world, world->mock, SERVE_HTTP));
        ADD_FAULT(world, .path = TEXT(world, "/v1/ip/free/%s", shoots[i]->address),
                  .status = statuses[i], .body = "{\"message\":\"out of order\"}");
        delete_shoot(shoots[i]);
    }

    start_controller(world, QUICK_RETRY);

    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        const json *stuck = await_stuck(shoots[i], NO_CODE, shoots[i]->address);
        assert_contains(json_string(stuck, "status.lastError.description"), "out of order");
    }
    mock_clear_faults(world->mock);
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        await_torn_down(shoots[i]);
}

static void a_timeout_sets_no_code_and_passes(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    ADD_FAULT(world, .effect = MOCK_HANG);
    start_controller(world, QUICK_RETRY " --metal-timeout=1s");

    delete_shoot(shoot);

    await_stuck(shoot, NO_CODE, "time");
    assert_lost_nothing(shoot);
    mock_clear_faults(world->mock);
    await_torn_down(shoot);
}

static void a_refused_connection_names_the_endpoint(struct world *world)
{
    const char *nobody = reserve_address(world->arena);
    struct shoot *shoot = NEW_SHOOT(world, "alpha", .endpoint = TEXT(world, "http://%s", nobody));
    start_controller(world, "");

    delete_shoot(shoot);

    await_stuck(shoot, NO_CODE, nobody);
    assert_lost_nothing(shoot);
}

static void success_clears_the_last_error(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    patch_object(world, shoot->infrastructure,
                 "{metadata: {finalizers: [" STOCK_FINALIZER ", example.org/observer]}}");
    const char *holder = add_static_node_ip(shoot);
    start_controller(world, QUICK_RETRY);
    delete_shoot(shoot);
    await_stuck(shoot, DEPENDENCIES, holder);

    mock_remove(world->mock, MOCK_IP, holder);

    EVENTUALLY(!kube_has_finalizer(get_object(world, shoot->infrastructure), STOCK_FINALIZER));
    assert_null(json_at(get_object(world, shoot->infrastructure), "status.lastError"));
}

static void a_stuck_shoot_does_not_hold_the_only_worker(struct world *world)
{
    struct shoot *stuck = NEW_SHOOT(world, "alpha");
    struct shoot *healthy = NEW_SHOOT(world, "beta");
    const char *holder = add_static_node_ip(stuck);
    start_controller(world, ONE_WORKER " --requeue-after=1h");

    delete_shoot(stuck);
    delete_shoot(healthy);

    await_torn_down(healthy);
    await_stuck(stuck, DEPENDENCIES, holder);
}

static void a_request_that_hangs_delays_no_other_shoot(struct world *world)
{
    struct shoot *waiting = NEW_SHOOT(world, "alpha");
    struct shoot *healthy = NEW_SHOOT(world, "beta");
    int hold = ADD_FAULT(world, .body_contains = waiting->id, .effect = MOCK_HOLD);
    start_controller(world, "--metal-timeout=1h");
    delete_shoot(waiting);
    EVENTUALLY(mock_fault_hits(world->mock, hold) > 0);

    delete_shoot(healthy);

    await_torn_down(healthy);
    mock_remove_fault(world->mock, hold);
    await_torn_down(waiting);
}

/* Were each of these to wait out its own timeout, the healthy shoot's turn would never come in
 * time, and the last of them would not have reported. */
static void a_hung_endpoint_with_more_shoots_than_workers_delays_no_other(struct world *world)
{
    struct mock *hung = mock_new(world->arena);
    mock_add_fault(hung, &(struct mock_fault){.effect = MOCK_HANG});
    const char *url = serve_metal(world, hung, SERVE_HTTP);
    struct shoot *healthy = NEW_SHOOT(world, "healthy");
    struct shoot *cut_off[24];
    for (size_t i = 0; i < COUNT_OF(cut_off); i++) {
        cut_off[i] = NEW_SHOOT(world, TEXT(world, "cut-off-%zu", i), .endpoint = url,
                               .without_webhooks = true);
        delete_shoot(cut_off[i]);
    }
    start_controller(world, "--infrastructure-max-concurrent-reconciles=2 --metal-timeout=3s");

    delete_shoot(healthy);

    await_torn_down(healthy);
    for (size_t i = 0; i < COUNT_OF(cut_off); i++)
        await_stuck(cut_off[i], NO_CODE, url_authority(world->arena, url));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_static_address_blocks_the_network_until_it_goes),
        WORLD_TEST(nothing_is_written_until_the_machines_are_gone),
        WORLD_TEST(a_failing_free_names_its_address_and_sets_no_code),
        WORLD_TEST(a_timeout_sets_no_code_and_passes),
        WORLD_TEST(a_refused_connection_names_the_endpoint),
        WORLD_TEST(success_clears_the_last_error),
        WORLD_TEST(a_stuck_shoot_does_not_hold_the_only_worker),
        WORLD_TEST(a_request_that_hangs_delays_no_other_shoot),
        WORLD_TEST(a_hung_endpoint_with_more_shoots_than_workers_delays_no_other),
    };
    return RUN_WORLD_TESTS(tests);
}
