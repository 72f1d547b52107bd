/* Policy steps that wait, time out or miss their moment. */
#include "tests/support/harness.h"
#include "tests/support/operator.h"
#include "tests/support/record_checks.h"
#include "tests/support/step_bench.h"

static void a_waiting_step_is_no_error_and_holds_no_worker(struct world *world)
{
    allow_sweeps(world);
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_policy(world, "p", "preDelete: [" SWEEP("slow", "") "]");
    add_held(shoot, "slow");
    delete_shoot(shoot);
    start_controller(world, ONE_WORKER);

    EVENTUALLY(text_contains(
        json_string(get_object(world, shoot->infrastructure), "status.lastOperation.description"),
        "p/slow"));
    await_idle(world);
    const json *object = get_object(world, shoot->infrastructure);
    assert_string_equal(json_string(object, "status.lastOperation.state"), "Processing");
    assert_null(json_at(object, "status.lastError"));
    assert_int_equal(json_count(shoot_events(shoot, "Blocked")), 0);
}

static void with_continue_a_missed_deadline_is_recorded_and_passed(struct world *world)
{
    allow_sweeps(world);
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_policy(world, "p",
               "preDelete: [" SWEEP("slow", "timeout: 1s, onFailure: Continue,") "," SWEEP("next",
                                                                                           "") "]");
    add_held(shoot, "slow");
    const struct kube_ref next = add_swept(shoot, "next", "next");
    delete_shoot(shoot);
    start_controller(world, "--requeue-after=1h");

    await_torn_down(shoot);
    assert_string_equal(step_field(shoot, "p/slow", "state"), "Failed");
    assert_contains(step_field(shoot, "p/slow", "message"), "timed out after 1s");
    assert_null(find_object(world, next));
    await_event(shoot, "Warning", "StepGivenUp", "p/slow");
}

static void with_block_a_missed_deadline_holds_until_the_step_passes(struct world *world)
{
    allow_sweeps(world);
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_policy(world, "p", "preDelete: [" SWEEP("slow", "timeout: 1s,") "]");
    const struct kube_ref held = add_held(shoot, "slow");
    delete_shoot(shoot);
    start_controller(world, QUICK_RETRY);

    await_stuck(shoot, NO_CODE, "timed out after 1s");
    assert_lost_nothing(shoot);
    stop_holding(world, held);

    await_torn_down(shoot);
    assert_string_equal(step_field(shoot, "p/slow", "state"), "Succeeded");
}

static void a_forced_deletion_waits_for_no_step(struct world *world)
{
    allow_sweeps(world);
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_policy(world, "p",
               "preDelete: [" SWEEP("slow", "") "], postDelete: [" SWEEP("later", "") "]");
    add_held(shoot, "slow");
    add_held(shoot, "later");
    mark_shoot_deleted(shoot);
    start_controller(world, "");
    await_step(shoot, "p/slow", "Running");

    force_delete_shoot(shoot);

    await_torn_down(shoot);
    assert_string_equal(step_field(shoot, "p/slow", "state"), "Missed");
    assert_string_equal(step_field(shoot, "p/later", "state"), "Missed");
}

static void an_unfinished_workload_step_is_missed_and_blocks_nothing(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_policy(world, "p",
               "preDelete: [{name: inside, scaleDown:"
               " {in: Workload, kind: Deployment, namespace: kube-system, name: allocator}}]");
    apply_objects(world, TEXT(world,
                              "{apiVersion: v1, kind: Secret, stringData: {kubeconfig: broken},"
                              " metadata: {namespace: %s, name: gardener-internal}}",
                              shoot->namespace));
    mark_shoot_deleted(shoot);
    start_controller(world, "");
    await_step(shoot, "p/inside", "Failing");
    assert_null(json_at(get_object(world, shoot->infrastructure), "status.lastError"));

    delete_infrastructure(shoot);

    await_torn_down(shoot);
    assert_string_equal(step_field(shoot, "p/inside", "state"), "Missed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_waiting_step_is_no_error_and_holds_no_worker),
        WORLD_TEST(with_continue_a_missed_deadline_is_recorded_and_passed),
        WORLD_TEST(with_block_a_missed_deadline_holds_until_the_step_passes),
        WORLD_TEST(a_forced_deletion_waits_for_no_step),
        WORLD_TEST(an_unfinished_workload_step_is_missed_and_blocks_nothing),
    };
    return RUN_WORLD_TESTS(tests);
}
