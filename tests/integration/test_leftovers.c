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

static void keep_marks_and_the_skips_of_any_record_hold(struct world *world)
{
    const char *claim = claim_of(world, "gone");
    const char *marked = ADD_IP(world, .tags = STRINGS(claim, "metal-teardown.dev/keep"));
    const char *skipped = ADD_IP(world, .tags = STRINGS(claim));
    const char *shared = ADD_IP(world, .tags = STRINGS(claim, claim_of(world, "other")));
    struct record record = ended_record(world, "gone");
    VECTOR_PUSH(world->arena, record.target.skips, (struct skip){skipped, "in use"});
    VECTOR_PUSH(world->arena, record.target.skips, (struct skip){shared, "in use"});
    store_record(world, record);
    store_record(world, ended_record(world, "other"));

    start_collector(world, "");

    await_pass(world);
    assert_string_equal(ip_tags(world, marked), "metal-teardown.dev/keep");
    assert_int_equal(metal_writes(world), 1);
    assert_true(record_is(world, "gone", "Abandoned"));
}

static void a_record_whose_cluster_may_live_takes_nothing(struct world *world)
{
    struct record record = ended_record(world, "unsure");
    record.state.cluster_may_live = true;
    store_record(world, record);
    ADD_IP(world, .tags = STRINGS(claim_of(world, "unsure")));

    await_doubt(start_collector(world, ""), "ClusterMayLive");

    assert_int_equal(mock_read_stats(world->mock).requests, 0);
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

static const char *add_ip_created(struct world *world, const char *id, millis created)
{
    const char *address = ADD_IP(world, .tags = STRINGS(claim_of(world, id)));
    merge_metal(world, TEXT(world, "ips: [{ipaddress: %s, created: \"%s\"}]", address,
                            time_format(world->arena, created)));
    return address;
}

static void a_reusable_id_takes_only_what_is_older_than_the_records_end(struct world *world)
{
    struct record record = ended_record(world, "reused");
    record.target.id_is_reusable = true;
    store_record(world, record);
    const char *older = add_ip_created(world, "reused", record.state.ended_at - SECONDS(5));
    const char *newer = add_ip_created(world, "reused", record.state.ended_at + SECONDS(5));

    start_collector(world, "");

    EVENTUALLY(record_is(world, "reused", "Done"));
    assert_false(has_ip(world, older));
    assert_int_equal(writes_naming(world, newer), 0);
}

static void our_credentials_reach_no_other_endpoint(struct world *world)
{
    struct mock *other = mock_new(world->arena);
    struct record record = ended_record(world, "far");
    record.target.endpoint = serve_metal(world, other, SERVE_HTTP);
    store_record(world, record);
    ADD_IP(world, .tags = STRINGS(claim_of(world, "far")));

    await_doubt(start_collector(world, ""), "OtherEndpoint");

    assert_int_equal(mock_read_stats(other).requests, 0);
    assert_int_equal(mock_read_stats(world->mock).requests, 0);
}

static void without_credentials_it_asks_nothing(struct world *world)
{
    add_leftover(world, "gone");

    await_doubt(start_controller(world, QUICK_PASSES), "NoCredentials");

    assert_int_equal(mock_read_stats(world->mock).requests, 0);
}

static void unreadable_machines_mean_no_write(struct world *world)
{
    add_leftover(world, "gone");
    ADD_FAULT(world, .path = "/v1/machine", .status = 500);

    await_doubt(start_collector(world, ""), "MetalUnreadable");

    assert_int_equal(metal_writes(world), 0);
    assert_true(record_is(world, "gone", "Abandoned"));
}

static void an_incomplete_record_and_an_unknown_kind_take_nothing(struct world *world)
{
    struct record endless = ended_record(world, "endless"),
                  strange = ended_record(world, "strange");
    endless.target.id_is_reusable = true;
    endless.state.ended_at = 0;
    strange.target.source.kind = "Stranger";
    store_record(world, endless);
    store_record(world, strange);

    struct controller_process *controller = start_collector(world, "");

    await_doubt(controller, "IncompleteRecord");
    await_doubt(controller, "UnknownKind");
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_force_deleted_shoots_leftovers_go_once_its_machines_do),
        WORLD_TEST(an_address_allocated_just_after_done_goes),
        WORLD_TEST(an_address_allocated_after_the_window_stays),
        WORLD_TEST(a_migrated_shoot_and_another_seeds_cluster_are_never_written_to),
        WORLD_TEST(keep_marks_and_the_skips_of_any_record_hold),
        WORLD_TEST(a_record_whose_cluster_may_live_takes_nothing),
        WORLD_TEST(a_record_whose_id_a_live_cluster_has_takes_nothing),
        WORLD_TEST(alone_it_collects_and_still_knows_the_live_clusters),
        WORLD_TEST(a_reusable_id_takes_only_what_is_older_than_the_records_end),
        WORLD_TEST(our_credentials_reach_no_other_endpoint),
        WORLD_TEST(without_credentials_it_asks_nothing),
        WORLD_TEST(unreadable_machines_mean_no_write),
        WORLD_TEST(an_incomplete_record_and_an_unknown_kind_take_nothing),
        WORLD_TEST(a_dry_run_only_says_what_it_would_do),
    };
    return RUN_WORLD_TESTS(tests);
}
