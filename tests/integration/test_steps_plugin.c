/* What the plugin shows of policy steps, and does with them. */
#include "tests/support/harness.h"
#include "tests/support/operator.h"
#include "tests/support/plugin.h"
#include "tests/support/record_checks.h"
#include "tests/support/step_bench.h"

static void plan_lists_steps_and_matches_live_and_from_a_snapshot(struct world *world)
{
    allow_sweeps(world);
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_policy(world, "p",
               "preDelete: [" SWEEP("pre", "") "], postDelete: [" SWEEP("post", "") "]");
    const struct kube_ref one = add_swept(shoot, "pre", "one");
    add_swept(shoot, "pre", "two");
    add_swept(shoot, "other", "spared");

    const struct outcome text = run_plugin(world, "plan alpha");
    const json *plan = parse_yaml(world, run_plugin(world, "plan alpha -o json").output);
    const char *snapshot = write_scratch_file(world, run_plugin(world, "snapshot alpha").output);

    assert_status(text, 0);
    assert_contains(text.output, TEXT(world, "Step p/pre would:\n  delete ConfigMap %s/one\n",
                                      shoot->namespace));
    assert_contains(text.output, "p/post");
    assert_lacks(text.output, "spared");
    assert_string_equal(json_string(plan, "items[0].id"), "p/pre");
    assert_string_equal(json_string(plan, "items[0].preview[1]"),
                        TEXT(world, "delete ConfigMap %s/two", shoot->namespace));
    assert_string_equal(RUN_PLUGIN(world, STRINGS("plan", "--from", snapshot)).output, text.output);
    assert_true(is_untouched(world, one));
}

static void a_missing_right_is_named_and_retry_passes_once_it_is_granted(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_policy(world, "p", "preDelete: [" SWEEP("pre", "") "]");
    mark_shoot_deleted(shoot);
    start_controller(world, ELECTED);
    await_step(shoot, "p/pre", "Failing");

    const struct outcome explained = run_plugin(world, "explain alpha");

    assert_status(explained, 3);
    assert_contains(explained.output, "step p/pre (preDelete) [MissingRight]");
    assert_contains(explained.output, "rbac.extraRules");
    assert_contains(explained.output,
                    "- {apiGroups: [\"\"], resources: [configmaps], verbs: [list, delete]}\n");
    assert_contains(explained.output, "p/pre --reason");
    assert_lacks(explained.output, "Unread:");
    assert_contains(run_plugin(world, "list").output, "p/pre");
    assert_status(run_plugin(world, "retry alpha --wait"), 3);

    allow_sweeps(world);
    assert_status(run_plugin(world, "retry alpha --wait"), 0);
    assert_string_equal(step_field(shoot, "p/pre", "state"), "Succeeded");
}

static void a_role_that_the_controller_may_not_grant_is_spelt_out(struct world *world)
{
    use_chart_values(
        world, "rbac.extraRules[0].apiGroups={rbac.authorization.k8s.io},"
               "rbac.extraRules[0].resources={roles},rbac.extraRules[0].verbs={get,create,delete}");
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_policy(
        world, "p",
        "preDelete: [{name: hook, hooks: {namespace: '${teardown.namespace}', manifests: '"
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role,"
        " metadata: {name: wide, annotations: {helm.sh/hook: pre-delete}},"
        " rules: [{apiGroups: [example.org], resources: [things], verbs: [get, list]}]}'}}]");
    delete_shoot(shoot);
    start_controller(world, ELECTED);
    await_failed(shoot, "Delete", "p/hook");

    assert_contains(
        run_plugin(world, "explain alpha").output,
        "- {apiGroups: [\"example.org\"], resources: [\"things\"], verbs: [\"get\", \"list\"]}\n");
}

static void skip_passes_a_step_before_and_in_our_turn(struct world *world)
{
    allow_sweeps(world);
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_policy(
        world, "p",
        "preDelete: [" SWEEP("pre", "") "], postDelete: [" SWEEP("post", "timeout: 1s,") "]");
    add_held(shoot, "pre");
    add_held(shoot, "post");
    mark_shoot_deleted(shoot);
    start_controller(world, ELECTED);
    await_step(shoot, "p/pre", "Running");

    const struct outcome early =
        RUN_PLUGIN(world, STRINGS("skip", "alpha", shoot->address, "--reason=early"));
    assert_status(early, 1);
    assert_contains(early.errors, "only a step can be skipped");
    assert_status(run_plugin(world, "skip alpha p/pre --reason=ticket-1"), 0);
    await_step(shoot, "p/pre", "Skipped");

    delete_infrastructure(shoot);
    await_failed(shoot, "Delete", "p/post");
    assert_contains(run_plugin(world, "explain alpha").output,
                    "step p/post (postDelete) [StepFailed]");
    assert_contains(run_plugin(world, "skip alpha p/pre --reason=again").errors, "already ended");
    assert_status(run_plugin(world, "skip alpha p/post --reason=ticket-2"), 0);

    await_torn_down(shoot);
    assert_contains(run_plugin(world, "explain alpha").output,
                    "p/post Skipped: skipped by an operator: ticket-2");
    assert_contains(run_plugin(world, "plan alpha -o json").output, "\"Skipped\"");
}

static void release_runs_the_steps_and_waits_for_them(struct world *world)
{
    allow_sweeps(world);
    struct shoot *shoot = unattended_deletion(world, "alpha");
    add_policy(world, "p",
               "preDelete: [" SWEEP("pre", "") "], postDelete: [" SWEEP("post", "") "]");
    const struct kube_ref held = add_held(shoot, "pre"), post = add_swept(shoot, "post", "post");

    struct process *plugin = START_PLUGIN(world, STRINGS("release", "alpha", "--yes"));
    EVENTUALLY(text_contains(process_output(plugin), "step p/pre is running"));
    assert_int_equal(metal_writes(world), 0);
    stop_holding(world, held);

    assert_int_equal(process_wait(plugin), 0);
    await_torn_down(shoot);
    assert_null(find_object(world, post));
}

static void release_sweeps_only_what_it_showed_for_that_step(struct world *world)
{
    allow_sweeps(world);
    struct shoot *shoot = unattended_deletion(world, "alpha");
    add_policy(world, "p",
               "preDelete: [" SWEEP("pre", "") "], postDelete: [" SWEEP("post", "") "]");
    const struct kube_ref held = add_held(shoot, "pre");
    struct process *plugin = START_PLUGIN(world, STRINGS("release", "alpha", "--yes"));
    EVENTUALLY(text_contains(process_output(plugin), "step p/pre is running"));

    const struct kube_ref unseen = add_swept(shoot, "post", "unseen");
    stop_holding(world, held);

    assert_int_equal(process_wait(plugin), 1);
    assert_contains(process_errors(plugin), "not in the plan that was shown");
    assert_true(is_untouched(world, unseen));
    assert_status(run_plugin(world, "release alpha --yes"), 0);
    assert_null(find_object(world, unseen));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(plan_lists_steps_and_matches_live_and_from_a_snapshot),
        WORLD_TEST(a_missing_right_is_named_and_retry_passes_once_it_is_granted),
        WORLD_TEST(a_role_that_the_controller_may_not_grant_is_spelt_out),
        WORLD_TEST(skip_passes_a_step_before_and_in_our_turn),
        WORLD_TEST(release_runs_the_steps_and_waits_for_them),
        WORLD_TEST(release_sweeps_only_what_it_showed_for_that_step),
    };
    return RUN_WORLD_TESTS(tests);
}
