/* `kubectl teardown retry` starts an attempt, and can follow it. */
#include "tests/support/crds.h"
#include "tests/support/harness.h"
#include "tests/support/operator.h"
#include "tests/support/plugin.h"
#include "tests/support/record_checks.h"

static struct shoot *stuck_shoot(struct world *world, const char *machine)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_machine(shoot, machine);
    delete_shoot(shoot);
    start_controller(world, ELECTED);
    await_failed(shoot, "Delete", machine);
    return shoot;
}

static void a_retry_starts_an_attempt_at_once(struct world *world)
{
    struct shoot *shoot = stuck_shoot(world, "worker-1");
    mock_remove(world->mock, MOCK_MACHINE, "worker-1");

    struct outcome outcome = run_plugin(world, "retry alpha");

    assert_status(outcome, 0);
    assert_string_equal(outcome.errors, "");
    await_torn_down(shoot);
}

static void waiting_follows_the_fresh_attempt_to_its_end(struct world *world)
{
    struct shoot *shoot = stuck_shoot(world, "worker-1");
    mock_remove(world->mock, MOCK_MACHINE, "worker-1");
    add_machine(shoot, "worker-2");
    const struct outcome blocked = run_plugin(world, "retry alpha --wait");
    assert_status(blocked, 3);
    assert_contains(blocked.output, "worker-2");
    assert_lacks(blocked.output, "worker-1");

    mock_remove(world->mock, MOCK_MACHINE, "worker-2");
    ADD_FAULT(world, .path = "/v1/ip/free/", .effect = MOCK_HOLD);

    struct process *plugin = START_PLUGIN(world, STRINGS("retry", "alpha", "--wait"));
    EVENTUALLY(text_contains(process_output(plugin), "Releasing: 0 given back"));
    mock_clear_faults(world->mock);

    assert_int_equal(process_wait(plugin), 0);
    assert_contains(process_output(plugin), "ended Done");
    assert_null(find_object(world, shoot->infrastructure));
}

static void without_the_crd_it_follows_the_object(struct world *world)
{
    remove_crd(world, &teardown_records);
    struct shoot *shoot = stuck_shoot(world, "worker-1");
    add_machine(shoot, "worker-2");

    struct outcome outcome = run_plugin(world, "retry alpha --wait");
    assert_status(outcome, 3);
    assert_contains(outcome.output, "worker-2");

    mock_remove(world->mock, MOCK_MACHINE, "worker-1");
    mock_remove(world->mock, MOCK_MACHINE, "worker-2");
    assert_status(run_plugin(world, "retry alpha --wait"), 0);
    await_torn_down(shoot);
}

static void without_a_controller_it_warns_and_times_out(struct world *world)
{
    unattended_deletion(world, "alpha");

    struct outcome outcome = run_plugin(world, "retry alpha --wait --timeout 300ms");

    assert_status(outcome, 1);
    assert_contains(outcome.errors, "no controller holds the lease");
    assert_contains(outcome.errors, "timed out");
}

static void a_hold_is_not_waited_out(struct world *world)
{
    set_shoot_operation(unattended_deletion(world, "alpha"), "Delete", "Failed");

    struct outcome outcome = run_plugin(world, "retry alpha --wait");

    assert_status(outcome, 3);
    assert_contains(outcome.errors, "retried in the garden");
}

static void a_live_cluster_is_refused(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *version = object_version(world, shoot->infrastructure);

    struct outcome outcome = run_plugin(world, "retry alpha");

    assert_status(outcome, 1);
    assert_contains(outcome.errors, "is not being deleted");
    assert_string_equal(object_version(world, shoot->infrastructure), version);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_retry_starts_an_attempt_at_once),
        WORLD_TEST(waiting_follows_the_fresh_attempt_to_its_end),
        WORLD_TEST(without_a_controller_it_warns_and_times_out),
        WORLD_TEST(a_hold_is_not_waited_out),
        WORLD_TEST(without_the_crd_it_follows_the_object),
        WORLD_TEST(a_live_cluster_is_refused),
    };
    return RUN_WORLD_TESTS(tests);
}
