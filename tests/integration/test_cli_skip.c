/* `kubectl teardown skip` leaves one resource behind, on the record. */
#include "tests/support/crds.h"
#include "tests/support/harness.h"
#include "tests/support/operator.h"
#include "tests/support/plugin.h"
#include "tests/support/record_checks.h"

static struct outcome run_skip(struct world *world, const char *id)
{
    return RUN_PLUGIN(world, STRINGS("skip", "alpha", id, "--reason", "ticket 4711"));
}

static void skipping_an_address_and_its_network_ends_abandoned(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *holder = add_static_node_ip(shoot);
    delete_shoot(shoot);
    start_controller(world, ELECTED);
    await_failed(shoot, "Delete", holder);

    struct outcome outcome = run_skip(world, holder);
    assert_status(outcome, 0);
    assert_contains(outcome.output, "still blocks its network");
    assert_contains(outcome.output, TEXT(world, "%s --reason 'ticket 4711'", shoot->network));
    assert_status(run_skip(world, shoot->network), 0);

    await_gone(shoot);
    assert_string_equal(record_field(shoot, "status.phase"), "Abandoned");
    assert_string_equal(record_field(shoot, "spec.skips[1].reason"), "ticket 4711");
    assert_int_equal(writes_naming(world, holder) + writes_naming(world, shoot->network), 0);
    assert_false(has_ip(world, shoot->address));
}

static void a_skipped_machine_still_comes_first(struct world *world)
{
    struct shoot *shoot = unattended_deletion(world, "alpha");
    add_machine(shoot, "worker-1");

    struct outcome outcome = run_skip(world, "worker-1");

    assert_status(outcome, 0);
    assert_contains(outcome.output, "Machines come first");
    assert_string_equal(record_field(shoot, "spec.skips[0].id"), "worker-1");
    assert_status(run_plugin(world, "release alpha --yes"), 3);
    assert_int_equal(metal_writes(world), 0);
}

static void skips_made_side_by_side_are_all_kept(struct world *world)
{
    struct shoot *shoot = unattended_deletion(world, "alpha");
    const char *addresses[8];
    struct process *plugins[COUNT_OF(addresses)];
    for (size_t i = 0; i < COUNT_OF(addresses); i++)
        addresses[i] = ADD_IP(world, .tags = STRINGS(service_tag(shoot, "web")));
    /* With the record already there, they all go straight for its list. */
    assert_status(run_skip(world, shoot->address), 0);
    const int fault = ADD_FAULT(world, .effect = MOCK_HOLD);
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        plugins[i] = START_PLUGIN(world, STRINGS("skip", "alpha", addresses[i], "--reason=stuck"));
        EVENTUALLY(mock_fault_hits(world->mock, fault) > (int)i);
    }
    mock_clear_faults(world->mock);
    for (size_t i = 0; i < COUNT_OF(addresses); i++)
        assert_int_equal(process_wait(plugins[i]), 0);
    assert_status(run_skip(world, addresses[0]), 0);

    assert_int_equal(json_count(json_at(find_shoot_record(shoot), "spec.skips")),
                     COUNT_OF(addresses) + 1);
    struct outcome outcome = run_plugin(world, "release alpha --yes");
    assert_status(outcome, 0);
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        assert_contains(outcome.output, TEXT(world, "left behind: ip %s", addresses[i]));
        assert_int_equal(writes_naming(world, addresses[i]), 0);
    }
}

static void without_the_crd_it_says_what_is_missing(struct world *world)
{
    remove_crd(world, &teardown_records);
    struct shoot *shoot = unattended_deletion(world, "alpha");

    struct outcome outcome = run_skip(world, shoot->address);

    assert_status(outcome, 1);
    assert_contains(outcome.errors, "is not installed");
}

static void bad_requests_record_nothing(struct world *world)
{
    struct shoot *shoot = unattended_deletion(world, "alpha");
    struct shoot *live = NEW_SHOOT(world, "beta");
    add_machine(shoot, "worker-1");

    struct outcome mistyped = run_skip(world, "wroker-1");
    struct outcome unexplained = run_plugin(world, "skip alpha worker-1");
    struct outcome too_early =
        RUN_PLUGIN(world, STRINGS("skip", "beta", live->address, "--reason=x"));

    assert_status(mistyped, 1);
    assert_contains(mistyped.errors, "did you mean \"worker-1\"");
    assert_status(unexplained, 2);
    assert_contains(unexplained.errors, "--reason is required");
    assert_status(too_early, 1);
    assert_contains(too_early.errors, "is not being deleted");
    assert_null(find_shoot_record(shoot));
    assert_null(find_shoot_record(live));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(skipping_an_address_and_its_network_ends_abandoned),
        WORLD_TEST(a_skipped_machine_still_comes_first),
        WORLD_TEST(skips_made_side_by_side_are_all_kept),
        WORLD_TEST(without_the_crd_it_says_what_is_missing),
        WORLD_TEST(bad_requests_record_nothing),
    };
    return RUN_WORLD_TESTS(tests);
}
