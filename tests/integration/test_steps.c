/* Which policy steps a deletion gets, and in what order they run. */
#include "tests/support/harness.h"
#include "tests/support/operator.h"
#include "tests/support/record_checks.h"
#include "tests/support/step_bench.h"

static void steps_run_in_order_around_the_release(struct world *world)
{
    allow_sweeps(world);
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_policy(world, "b", "preDelete: [" SWEEP("third", "") "]");
    add_policy(world, "a",
               "preDelete: [" SWEEP("first", "") "," SWEEP("second", "") "], postDelete: [" SWEEP(
                   "last", "") "]");
    const struct kube_ref first = add_held(shoot, "first"), second = add_held(shoot, "second");
    const struct kube_ref third = add_swept(shoot, "third", "third"),
                          last = add_held(shoot, "last");
    delete_shoot(shoot);
    struct controller_process *controller = start_controller(world, QUICK_RETRY);

    EVENTUALLY(!is_untouched(world, first));
    await_fresh_run(controller, "infrastructure");
    assert_true(is_untouched(world, second));
    stop_holding(world, first);
    EVENTUALLY(!is_untouched(world, second));
    await_fresh_run(controller, "infrastructure");
    assert_true(is_untouched(world, third) && is_untouched(world, last));
    assert_int_equal(metal_writes(world), 0);
    assert_string_equal(record_field(shoot, "status.phase"), "PreDelete");

    const int fault = ADD_FAULT(world, .effect = MOCK_HOLD);
    stop_holding(world, second);
    EVENTUALLY(mock_fault_hits(world->mock, fault) > 0);
    assert_null(find_object(world, third));
    assert_true(is_untouched(world, last));
    mock_clear_faults(world->mock);
    EVENTUALLY(!is_untouched(world, last));
    assert_false(has_network(world, shoot->network));
    assert_string_equal(record_field(shoot, "status.phase"), "PostDelete");
    assert_non_null(find_object(world, shoot->infrastructure));

    stop_holding(world, last);
    await_torn_down(shoot);
    assert_string_equal(record_field(shoot, "status.phase"), "Done");
}

static void no_step_runs_on_a_live_shoot_whose_infrastructure_was_deleted(struct world *world)
{
    allow_sweeps(world);
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_machine(shoot, "m1");
    add_policy(world, "a", "preDelete: [" SWEEP("data", "") "]");
    const struct kube_ref data = add_swept(shoot, "data", "data");
    start_controller(world, "");
    delete_infrastructure(shoot);
    await_stuck(shoot, "ERR_RETRYABLE_INFRA_DEPENDENCIES", "m1");
    assert_true(is_untouched(world, data));
}

static void a_failed_shoot_has_its_steps_frozen_but_not_run(struct world *world)
{
    allow_sweeps(world);
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_policy(world, "a", "preDelete: [" SWEEP("data", "") "]");
    const struct kube_ref data = add_swept(shoot, "data", "data");
    mark_shoot_deleted(shoot);
    set_shoot_operation(shoot, "Delete", "Failed");
    start_controller(world, "");
    await_step(shoot, "a/data", "Pending");
    delete_object(world, KUBE_REF(&teardown_policies, NULL, "a"));
    assert_true(is_untouched(world, data));
    set_shoot_operation(shoot, "Delete", "Processing");
    await_step(shoot, "a/data", "Succeeded");
}

static void policies_edited_after_the_deletion_began_change_nothing(struct world *world)
{
    allow_sweeps(world);
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_policy(world, "changed",
               "preDelete: [" SWEEP("gate", "") "], postDelete: [" SWEEP("old", "") "]");
    add_policy(world, "removed", "postDelete: [" SWEEP("removed", "") "]");
    const struct kube_ref gate = add_held(shoot, "gate");
    const struct kube_ref old = add_swept(shoot, "old", "old"),
                          new = add_swept(shoot, "new", "new");
    const struct kube_ref removed = add_swept(shoot, "removed", "removed"),
                          added = add_swept(shoot, "added", "added");
    struct controller_process *controller = start_controller(world, QUICK_RETRY);
    mark_shoot_deleted(shoot);
    await_step(shoot, "changed/gate", "Running");
    stop_controller(controller);

    add_policy(world, "changed", "postDelete: [" SWEEP("new", "") "]");
    add_policy(world, "added", "preDelete: [" SWEEP("added", "") "]");
    delete_object(world, KUBE_REF(&teardown_policies, NULL, "removed"));
    stop_holding(world, gate);
    delete_infrastructure(shoot);
    start_controller(world, QUICK_RETRY);

    await_torn_down(shoot);
    assert_null(find_object(world, old));
    assert_null(find_object(world, removed));
    assert_true(is_untouched(world, new));
    assert_true(is_untouched(world, added));
}

static void a_deletion_that_began_without_policies_gains_no_step(struct world *world)
{
    allow_sweeps(world);
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const struct kube_ref late = add_swept(shoot, "late", "late");
    start_controller(world, QUICK_RETRY);
    mark_shoot_deleted(shoot);
    await_record(shoot, "PreDelete");

    add_policy(world, "p", "preDelete: [" SWEEP("late", "") "]");
    delete_infrastructure(shoot);

    await_torn_down(shoot);
    assert_true(is_untouched(world, late));
}

static void a_policy_applies_only_to_the_clusters_it_selects(struct world *world)
{
    allow_sweeps(world);
    struct shoot *alpha = NEW_SHOOT(world, "alpha"), *beta = NEW_SHOOT(world, "beta");
    patch_shoot(alpha, "{metadata: {labels: {team: a}}}");
    add_policy(world, "team",
               "clusterSelector: {matchLabels: {team: a}}, preDelete: [" SWEEP("team", "") "]");
    add_policy(world, "one",
               TEXT(world, "cluster: %s/%s, preDelete: [" SWEEP("one", "") "]", beta->namespace,
                    beta->infrastructure.name));
    const struct kube_ref swept[] = {add_swept(alpha, "team", "team"),
                                     add_swept(beta, "one", "one")};
    const struct kube_ref spared[] = {add_swept(beta, "team", "team"),
                                      add_swept(alpha, "one", "one")};
    delete_shoot(alpha);
    delete_shoot(beta);
    start_controller(world, "");

    await_torn_down(alpha);
    await_torn_down(beta);
    for (size_t i = 0; i < COUNT_OF(swept); i++) {
        assert_null(find_object(world, swept[i]));
        assert_true(is_untouched(world, spared[i]));
    }
}

static void a_restart_runs_no_finished_step_again(struct world *world)
{
    allow_sweeps(world);
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_policy(world, "p", "preDelete: [" SWEEP("done", "") "," SWEEP("gate", "") "]");
    const struct kube_ref done = add_swept(shoot, "done", "done"), gate = add_held(shoot, "gate");
    delete_shoot(shoot);
    struct controller_process *controller = start_controller(world, "");
    EVENTUALLY(!is_untouched(world, gate));
    process_signal(controller->process, SIGKILL);
    await_exit(controller);

    assert_null(find_object(world, done));
    add_swept(shoot, "done", "done");
    stop_holding(world, gate);
    start_controller(world, "");

    await_torn_down(shoot);
    assert_true(is_untouched(world, done));
}

static void a_step_that_is_tied_to_no_cluster_is_refused(struct world *world)
{
    allow_sweeps(world);
    struct shoot *shoot = NEW_SHOOT(world, "alpha"), *neighbour = NEW_SHOOT(world, "beta");
    add_policy(world, "p",
               TEXT(world,
                    "preDelete: [{name: loose, sweep: {apiVersion: v1, kind: ConfigMap,"
                    " namespace: %s, labelSelector: swept-by=loose}}]",
                    neighbour->namespace));
    const struct kube_ref theirs = add_swept(neighbour, "loose", "theirs");
    delete_shoot(shoot);
    start_controller(world, "");

    await_failed(shoot, "Delete", "p/loose");
    assert_contains(step_field(shoot, "p/loose", "message"), "refused");
    assert_true(is_untouched(world, theirs));
    assert_lost_nothing(shoot);
}

static void a_migration_runs_no_step(struct world *world)
{
    allow_sweeps(world);
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_policy(world, "p",
               "preDelete: [" SWEEP("pre", "") "], postDelete: [" SWEEP("post", "") "]");
    const struct kube_ref pre = add_swept(shoot, "pre", "pre"),
                          post = add_swept(shoot, "post", "post");
    set_shoot_operation(shoot, "Migrate", "Processing");
    request_operation(shoot, "migrate");
    start_controller(world, "");
    await_succeeded(shoot, "Migrate");
    delete_infrastructure(shoot);

    await_gone(shoot);
    assert_true(is_untouched(world, pre) && is_untouched(world, post));
    assert_int_equal(record_count(world), 0);
}

static void a_dry_run_runs_no_step(struct world *world)
{
    allow_sweeps(world);
    struct shoot *awaited = NEW_SHOOT(world, "alpha"), *due = NEW_SHOOT(world, "beta");
    add_policy(world, "p", "preDelete: [" SWEEP("pre", "") "]");
    const struct kube_ref one = add_swept(awaited, "pre", "one"),
                          two = add_swept(due, "pre", "two");
    mark_shoot_deleted(awaited);
    delete_shoot(due);
    struct controller_process *controller = start_controller(world, "--dry-run");

    EVENTUALLY(
        text_contains(controller_log(controller), TEXT(world, "%s/one", awaited->namespace)));
    EVENTUALLY(text_contains(controller_log(controller), TEXT(world, "%s/two", due->namespace)));
    stop_controller(controller);
    assert_true(is_untouched(world, one) && is_untouched(world, two));
    assert_int_equal(record_count(world), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(steps_run_in_order_around_the_release),
        WORLD_TEST(no_step_runs_on_a_live_shoot_whose_infrastructure_was_deleted),
        WORLD_TEST(a_failed_shoot_has_its_steps_frozen_but_not_run),
        WORLD_TEST(policies_edited_after_the_deletion_began_change_nothing),
        WORLD_TEST(a_deletion_that_began_without_policies_gains_no_step),
        WORLD_TEST(a_policy_applies_only_to_the_clusters_it_selects),
        WORLD_TEST(a_restart_runs_no_finished_step_again),
        WORLD_TEST(a_step_that_is_tied_to_no_cluster_is_refused),
        WORLD_TEST(a_migration_runs_no_step),
        WORLD_TEST(a_dry_run_runs_no_step),
    };
    return RUN_WORLD_TESTS(tests);
}
