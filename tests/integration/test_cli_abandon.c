/* `kubectl teardown abandon` forces a teardown, with or without a controller. */
#include "tests/support/harness.h"
#include "tests/support/operator.h"
#include "tests/support/plugin.h"

static struct outcome run_abandon(struct world *world, const char *answer)
{
    return RUN_PLUGIN(world, STRINGS("abandon", "alpha", "--reason", "the rack is gone"),
                      .input = answer);
}

static void await_abandoned(const struct shoot *shoot)
{
    await_gone(shoot);
    assert_string_equal(record_field(shoot, "status.phase"), "Abandoned");
    assert_contains(record_field(shoot, "status.message"), "the rack is gone");
    assert_null(find_object(shoot->world, shoot->mutating_webhooks));
}

static void an_active_controller_forces_even_a_failed_shoot(struct world *world)
{
    struct shoot *shoot = unattended_deletion(world, "alpha");
    add_machine(shoot, "worker-1");
    set_shoot_operation(shoot, "Delete", "Failed");
    start_controller(world, ELECTED);
    EVENTUALLY(!text_is_empty(lease_holder(world)));

    struct outcome outcome = run_abandon(world, "yes\n");

    assert_status(outcome, 0);
    assert_contains(outcome.output,
                    TEXT(world, "left behind:\n  machine worker-1\n  ip %s\n", shoot->address));
    assert_contains(outcome.output, "The controller now forces");
    await_abandoned(shoot);
    assert_int_equal(metal_writes(world), 0);
}

static void without_a_controller_it_gives_back_what_it_can(struct world *world)
{
    struct shoot *shoot = unattended_deletion(world, "alpha");
    add_static_node_ip(shoot);

    struct outcome outcome = run_abandon(world, "yes\n");

    assert_status(outcome, 0);
    assert_contains(outcome.output, TEXT(world, "left behind: network %s", shoot->network));
    await_abandoned(shoot);
    assert_false(has_ip(world, shoot->address));
    assert_true(has_network(world, shoot->network));
    assert_string_equal(lease_holder(world), "");
}

static void it_says_when_it_cannot_know_what_is_left(struct world *world)
{
    struct shoot *shoot = unattended_deletion(world, "alpha");
    delete_object(world, shoot->secret);

    struct outcome outcome = run_abandon(world, "yes\n");

    assert_status(outcome, 0);
    assert_contains(outcome.output, "which could not be read");
    await_abandoned(shoot);
}

static void without_a_lease_the_mark_waits_for_a_controller(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_machine(shoot, "worker-1");
    delete_shoot(shoot);

    struct outcome outcome = run_abandon(world, "yes\n");

    assert_status(outcome, 1);
    assert_contains(outcome.errors, "is marked as abandoned");
    assert_lost_nothing(shoot);
    start_controller(world, "");
    await_abandoned(shoot);
}

static void a_no_or_a_missing_reason_changes_nothing(struct world *world)
{
    struct shoot *shoot = unattended_deletion(world, "alpha");
    const char *version = object_version(world, shoot->infrastructure);

    assert_status(run_abandon(world, "no\n"), 1);
    assert_status(RUN_PLUGIN(world, STRINGS("abandon", "alpha", "--yes", "--reason", " ")), 2);

    assert_string_equal(object_version(world, shoot->infrastructure), version);
    assert_lost_nothing(shoot);
}

static void a_live_cluster_is_refused(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *version = object_version(world, shoot->infrastructure);

    struct outcome outcome = run_abandon(world, "yes\n");

    assert_status(outcome, 1);
    assert_contains(outcome.errors, "is not being deleted");
    assert_string_equal(object_version(world, shoot->infrastructure), version);
}

static void a_cluster_that_lives_on_is_warned_about_and_keeps_its_record(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    unattended_deletion(world, "beta");
    delete_infrastructure(shoot);

    const struct outcome living = run_plugin(world, "abandon alpha --yes --reason=test");
    const struct outcome deleted = run_plugin(world, "abandon beta --yes --reason=test");
    await_gone(shoot);
    const struct outcome explained = run_plugin(world, "explain alpha");

    assert_contains(living.output, "The cluster itself is not");
    assert_status(deleted, 0);
    assert_lacks(deleted.output, "The cluster itself is not");
    assert_contains(explained.output, "is live, but its Infrastructure was deleted");
    assert_contains(explained.output, record_field(shoot, "metadata.name"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_cluster_that_lives_on_is_warned_about_and_keeps_its_record),
        WORLD_TEST(an_active_controller_forces_even_a_failed_shoot),
        WORLD_TEST(without_a_controller_it_gives_back_what_it_can),
        WORLD_TEST(it_says_when_it_cannot_know_what_is_left),
        WORLD_TEST(without_a_lease_the_mark_waits_for_a_controller),
        WORLD_TEST(a_no_or_a_missing_reason_changes_nothing),
        WORLD_TEST(a_live_cluster_is_refused),
    };
    return RUN_WORLD_TESTS(tests);
}
