/* `kubectl teardown release` does what it showed, under the lease, and nothing else. */
#include "tests/support/harness.h"
#include "tests/support/operator.h"
#include "tests/support/plugin.h"

static void assert_refused(const struct shoot *shoot, struct outcome outcome, const char *why)
{
    assert_status(outcome, 1);
    assert_contains(outcome.errors, why);
    assert_lost_nothing(shoot);
    assert_non_null(find_object(shoot->world, shoot->infrastructure));
}

/* Returns once the plan has been shown. The plugin then waits until finish_release(). */
static struct process *start_release(struct world *world, const char *name)
{
    leave_lease(world, "crashed", 60);
    struct process *plugin = START_PLUGIN(world, STRINGS("release", name, "--yes"));
    EVENTUALLY(text_contains(process_errors(plugin), "still renews"));
    return plugin;
}

static struct outcome finish_release(struct world *world, struct process *plugin)
{
    leave_lease(world, "", 1);
    const int status = process_wait(plugin);
    assert_string_equal(lease_holder(world), "");
    return (struct outcome){status, process_output(plugin), process_errors(plugin)};
}

static void a_yes_tears_down_and_frees_the_lease(struct world *world)
{
    struct shoot *shoot = unattended_deletion(world, "alpha");
    const char *kept =
        ADD_IP(world, .is_static = true, .tags = STRINGS(service_tag(shoot, "db"), "team=a"));
    delete_object(world, shoot->mutating_webhooks);
    leave_lease(world, "crashed", 1);

    struct outcome outcome = RUN_PLUGIN(world, STRINGS("release", "alpha"), .input = "yes\n");

    assert_status(outcome, 0);
    assert_contains(outcome.output, shoot->address);
    assert_contains(outcome.output, "ended Done");
    await_torn_down(shoot);
    await_event(shoot, "Normal", "Released", shoot->address);
    assert_string_equal(ip_tags(world, kept), "team=a");
    assert_string_equal(record_field(shoot, "status.phase"), "Done");
    assert_string_equal(lease_holder(world), "");
}

static void a_no_writes_nothing(struct world *world)
{
    struct shoot *shoot = unattended_deletion(world, "alpha");
    leave_lease(world, "crashed", 1);

    struct outcome outcome = RUN_PLUGIN(world, STRINGS("release", "alpha"), .input = "no\n");

    assert_refused(shoot, outcome, "Tear down");
    assert_null(find_shoot_record(shoot));
    assert_string_equal(lease_holder(world), "crashed");
}

static void live_moving_and_held_clusters_are_refused(struct world *world)
{
    struct shoot *live = NEW_SHOOT(world, "live");
    struct shoot *awaited = NEW_SHOOT(world, "awaited");
    struct shoot *moving = NEW_SHOOT(world, "moving");
    struct shoot *failed = unattended_deletion(world, "failed");
    mark_shoot_deleted(awaited);
    set_shoot_operation(moving, "Migrate", "Processing");
    delete_infrastructure(moving);
    set_shoot_operation(failed, "Delete", "Failed");

    assert_refused(live, run_plugin(world, "release live --yes"), "is not being deleted");
    assert_refused(awaited, run_plugin(world, "release awaited --yes"), "has not reached");
    assert_refused(moving, run_plugin(world, "release moving --yes"), "it is moving");
    assert_refused(failed, run_plugin(world, "release failed --yes"), "on hold");
}

static void it_never_writes_beside_an_active_controller(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_machine(shoot, "worker-1");
    delete_shoot(shoot);
    start_controller(world, ELECTED);
    await_failed(shoot, "Delete", "worker-1");
    mock_remove(world->mock, MOCK_MACHINE, "worker-1");
    const char *holder = lease_holder(world);

    assert_refused(shoot, run_plugin(world, "release alpha --yes"), "a controller is active");
    assert_refused(shoot,
                   run_plugin(world, "release alpha --yes --leader-election-namespace default"),
                   holder);
    assert_string_equal(lease_holder(world), holder);
}

static void it_never_writes_beside_the_stock_controller(struct world *world)
{
    struct shoot *shoot = unattended_deletion(world, "alpha");
    struct process *plugin = start_release(world, "alpha");

    apply_objects(world,
                  "{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: stock,"
                  " labels: {app.kubernetes.io/name: gardener-extension-provider-metal}},"
                  " spec: {containers: [{name: main, image: unused, command: [/extension]}]}}");

    assert_refused(shoot, finish_release(world, plugin), "another controller may be acting");
}

static void without_a_lease_its_namespace_must_be_given(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    delete_shoot(shoot);

    assert_refused(shoot, run_plugin(world, "release alpha --yes"), "--leader-election-namespace");

    assert_status(
        run_plugin(world, "release alpha --yes --leader-election-namespace " CHART_NAMESPACE), 0);
    await_torn_down(shoot);
}

static void a_blocked_teardown_names_the_holder(struct world *world)
{
    struct shoot *shoot = unattended_deletion(world, "alpha");
    const char *holder = add_static_node_ip(shoot);

    struct outcome outcome = run_plugin(world, "release alpha --yes");

    assert_status(outcome, 3);
    assert_contains(outcome.output, "is blocked:");
    await_failed(shoot, "Delete", holder);
    assert_false(has_ip(world, shoot->address));
    assert_true(has_network(world, shoot->network));
    assert_string_equal(lease_holder(world), "");
}

static void an_address_that_was_not_shown_waits_for_another_run(struct world *world)
{
    struct shoot *shoot = unattended_deletion(world, "alpha");
    struct process *plugin = start_release(world, "alpha");

    const char *late = ADD_IP(world, .tags = STRINGS(service_tag(shoot, "late")));

    struct outcome outcome = finish_release(world, plugin);
    assert_status(outcome, 1);
    assert_contains(outcome.errors, late);
    assert_contains(outcome.errors, "run the command again");
    assert_int_equal(writes_naming(world, late), 0);
    assert_non_null(find_object(world, shoot->infrastructure));

    assert_status(run_plugin(world, "release alpha --yes"), 0);
    await_torn_down(shoot);
    assert_false(has_ip(world, late));
}

static void another_allocation_of_a_shown_address_is_left(struct world *world)
{
    struct shoot *shoot = unattended_deletion(world, "alpha");
    struct process *plugin = start_release(world, "alpha");

    merge_metal(world,
                TEXT(world, "{ips: [{ipaddress: %s, allocationuuid: anew}]}", shoot->address));

    struct outcome outcome = finish_release(world, plugin);
    assert_status(outcome, 1);
    assert_contains(outcome.errors, "allocated anew");
    assert_int_equal(writes_naming(world, shoot->address), 0);
}

static void a_webhook_configuration_that_was_not_shown_is_left(struct world *world)
{
    struct shoot *shoot = unattended_deletion(world, "alpha");
    delete_object(world, shoot->validating_webhooks);
    struct process *plugin = start_release(world, "alpha");

    apply_objects(world, TEXT(world,
                              "{apiVersion: admissionregistration.k8s.io/v1,"
                              " kind: ValidatingWebhookConfiguration, metadata: {name: %s}}",
                              shoot->validating_webhooks.name));

    struct outcome outcome = finish_release(world, plugin);
    assert_status(outcome, 1);
    assert_contains(outcome.errors, "not in the plan that was shown");
    assert_non_null(find_object(world, shoot->validating_webhooks));
    assert_non_null(find_object(world, shoot->infrastructure));
}

static void a_deletion_that_became_forced_is_shown_again(struct world *world)
{
    struct shoot *shoot = unattended_deletion(world, "alpha");
    struct process *plugin = start_release(world, "alpha");

    patch_object(world, shoot->infrastructure,
                 "{metadata: {annotations: {metal-teardown.dev/abandon: tired}}}");

    assert_refused(shoot, finish_release(world, plugin), "is forced has changed");
}

static void an_interrupt_frees_the_lease(struct world *world)
{
    struct shoot *shoot = unattended_deletion(world, "alpha");
    const int fault = ADD_FAULT(world, .path = "/v1/ip/free/", .effect = MOCK_HANG);
    struct process *plugin = START_PLUGIN(world, STRINGS("release", "alpha", "--yes"));
    EVENTUALLY(mock_fault_hits(world->mock, fault) > 0);
    assert_contains(lease_holder(world), "kubectl-teardown");

    process_signal(plugin, SIGINT);

    assert_int_equal(process_wait(plugin), 1);
    assert_string_equal(lease_holder(world), "");
    assert_non_null(find_object(world, shoot->infrastructure));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_yes_tears_down_and_frees_the_lease),
        WORLD_TEST(a_no_writes_nothing),
        WORLD_TEST(live_moving_and_held_clusters_are_refused),
        WORLD_TEST(it_never_writes_beside_an_active_controller),
        WORLD_TEST(it_never_writes_beside_the_stock_controller),
        WORLD_TEST(without_a_lease_its_namespace_must_be_given),
        WORLD_TEST(a_blocked_teardown_names_the_holder),
        WORLD_TEST(an_address_that_was_not_shown_waits_for_another_run),
        WORLD_TEST(another_allocation_of_a_shown_address_is_left),
        WORLD_TEST(a_webhook_configuration_that_was_not_shown_is_left),
        WORLD_TEST(a_deletion_that_became_forced_is_shown_again),
        WORLD_TEST(an_interrupt_frees_the_lease),
    };
    return RUN_WORLD_TESTS(tests);
}
