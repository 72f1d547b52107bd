/* What the running controller's collector takes from metal-api, and what it leaves. */
#include "tests/support/leftovers.h"

static void await_doubt(struct controller_process *controller, const char *reason)
{
    EVENTUALLY(doubts_in(controller_metrics(controller), reason) >= 2);
}

static void a_force_deleted_shoots_leftovers_go_once_its_machines_do(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_machine(shoot, "worker-1");
    start_collector(world, "");
    force_delete_shoot(shoot);
    await_gone(shoot);
    await_pass(world);
    assert_int_equal(metal_writes(world), 0);
    assert_contains(json_print(world->arena, await_record(shoot, "Abandoned")), "worker-1");

    assert_true(mock_remove(world->mock, MOCK_MACHINE, "worker-1"));

    const json *record = await_record(shoot, "Done");
    assert_false(has_ip(world, shoot->address));
    assert_false(has_network(world, shoot->network));
    assert_string_equal(recorded_resource(world, record, shoot->address), "free OnlyOurs Done");
    assert_int_equal(json_count(json_at(record, "status.blockers")), 0);
}

static void an_address_allocated_just_after_done_goes(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    start_collector(world, "");
    delete_shoot(shoot);
    await_torn_down(shoot);

    const char *late = ADD_IP(world, .tags = STRINGS(service_tag(shoot, "late")));

    EVENTUALLY(
        text_has_suffix(recorded_resource(world, await_record(shoot, "Done"), late), "Done"));
    assert_false(has_ip(world, late));
}

static void an_address_allocated_after_the_window_stays(struct world *world)
{
    struct record record = ended_record(world, "old");
    record.state.phase = PHASE_DONE;
    store_record(world, record);
    ADD_IP(world, .tags = STRINGS(claim_of(world, "old")));

    start_collector(world, "--collect-window=30s");

    await_pass(world);
    assert_int_equal(metal_writes(world), 0);
}

static void a_migrated_shoot_and_another_seeds_cluster_are_never_written_to(struct world *world)
{
    struct shoot *moved = NEW_SHOOT(world, "moved");
    const char *foreign = ADD_IP(world, .tags = STRINGS(claim_of(world, "elsewhere")));
    start_collector(world, "");
    set_shoot_operation(moved, "Migrate", "Processing");
    delete_infrastructure(moved);
    await_gone(moved);
    delete_object(world, moved->cluster);

    const char *leftover = add_leftover(world, "gone");

    await_pass(world);
    assert_false(has_ip(world, leftover));
    assert_int_equal(metal_writes(world), 1);
    assert_true(has_ip(world, foreign) && has_ip(world, moved->address));
    assert_true(has_network(world, moved->network));
}

static void check_that_a_live_id_is_left_alone(struct world *world, const char *flags)
{
    struct shoot *live = NEW_SHOOT(world, "alpha");
    store_record(world, ended_record(world, live->id));
    const char *leftover = add_leftover(world, "gone");

    await_doubt(start_collector(world, flags), "ClusterMayLive");

    assert_false(has_ip(world, leftover));
    assert_lost_nothing(live);
}

static void a_record_whose_id_a_live_cluster_has_takes_nothing(struct world *world)
{
    check_that_a_live_id_is_left_alone(world, "");
}

static void alone_it_collects_and_still_knows_the_live_clusters(struct world *world)
{
    check_that_a_live_id_is_left_alone(world, "--controllers=collector");
}

static void without_credentials_it_asks_nothing(struct world *world)
{
    add_leftover(world, "gone");

    await_doubt(start_controller(world, QUICK_PASSES), "NoCredentials");

    assert_int_equal(mock_read_stats(world->mock).requests, 0);
}

static void a_dry_run_only_says_what_it_would_do(struct world *world)
{
    const char *leftover = add_leftover(world, "gone");
    const char *before = json_print(world->arena, stored_record(world, "gone"));

    struct controller_process *controller = start_collector(world, "--dry-run");

    EVENTUALLY(text_contains(controller_log(controller), "the collector would act"));
    const size_t one_pass = mock_read_stats(world->mock).requests;
    EVENTUALLY(mock_read_stats(world->mock).requests > one_pass);
    assert_contains(controller_log(controller), leftover);
    assert_int_equal(metal_writes(world), 0);
    assert_string_equal(json_print(world->arena, stored_record(world, "gone")), before);
}

/* As under the chart of an earlier release. */
static void without_the_right_to_watch_records_it_lists_them_and_says_so(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    limit_record_verbs(world, STRINGS("get", "list", "create", "patch", "delete"));
    struct controller_process *controller = start_collector(world, "");
    EVENTUALLY(metric_sum(controller, "metal_teardown_watches_failing{kind=\"Teardown\"") == 1);
    assert_contains(controller_log(controller), "cannot watch resource \\\"teardowns");

    const char *leftover = add_leftover(world, "gone");
    delete_shoot(shoot);

    await_torn_down(shoot);
    EVENTUALLY(record_is(world, "gone", "Done"));
    assert_false(has_ip(world, leftover));
    assert_int_equal(probe(controller, "/readyz"), 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_force_deleted_shoots_leftovers_go_once_its_machines_do),
        WORLD_TEST(an_address_allocated_just_after_done_goes),
        WORLD_TEST(an_address_allocated_after_the_window_stays),
        WORLD_TEST(a_migrated_shoot_and_another_seeds_cluster_are_never_written_to),
        WORLD_TEST(a_record_whose_id_a_live_cluster_has_takes_nothing),
        WORLD_TEST(alone_it_collects_and_still_knows_the_live_clusters),
        WORLD_TEST(without_credentials_it_asks_nothing),
        WORLD_TEST(a_dry_run_only_says_what_it_would_do),
        WORLD_TEST(without_the_right_to_watch_records_it_lists_them_and_says_so),
    };
    return RUN_WORLD_TESTS(tests);
}
