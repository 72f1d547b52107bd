/* Deletions that must end whatever is left, and the Events that tell what became of a shoot. */
#include "tests/support/harness.h"

#define DEPENDENCIES "ERR_RETRYABLE_INFRA_DEPENDENCIES"

static void abandon(const struct shoot *shoot)
{
    patch_object(shoot->world, shoot->infrastructure,
                 "{metadata: {annotations: {metal-teardown.dev/abandon: the rack is gone}}}");
}

static void await_left_behind(const struct shoot *shoot, const char *culprit)
{
    struct world *world = shoot->world;
    await_gone(shoot);
    await_event(shoot, "Warning", "LeftBehind", culprit);
    assert_null(find_object(world, shoot->mutating_webhooks));
    assert_null(find_object(world, shoot->validating_webhooks));
    assert_int_equal(metal_writes(world), 0);
}

static void a_force_deletion_releases_what_it_can(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    start_controller(world, "");

    force_delete_shoot(shoot);

    await_torn_down(shoot);
    assert_int_equal(json_count(shoot_events(shoot, "LeftBehind")), 0);
}

static void a_force_deletion_finishes_with_metal_api_down(struct world *world)
{
    const char *nobody = TEXT(world, "http://%s", reserve_address(world->arena));
    struct shoot *shoot = NEW_SHOOT(world, "alpha", .endpoint = nobody);
    start_controller(world, "--requeue-after=1h");

    force_delete_shoot(shoot);

    await_left_behind(shoot, "connect");
}

static void a_force_deletion_finishes_without_credentials(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    delete_object(world, shoot->secret);
    start_controller(world, "--requeue-after=1h");

    force_delete_shoot(shoot);

    await_left_behind(shoot, "cloudprovider");
}

static void a_force_deletion_frees_nothing_while_a_machine_is_there(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_machine(shoot, "worker-1");
    start_controller(world, "--requeue-after=1h");

    force_delete_shoot(shoot);

    await_left_behind(shoot, "worker-1");
}

static void a_stuck_deletion_ends_when_only_the_cluster_confirms_force(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_machine(shoot, "worker-1");
    delete_shoot(shoot);
    start_controller(world, "--requeue-after=1h");
    await_stuck(shoot, DEPENDENCIES, "worker-1");

    patch_shoot(shoot,
                "{metadata: {annotations: {confirmation.gardener.cloud/force-deletion: T}}}");

    await_left_behind(shoot, "worker-1");
}

static void an_operator_can_abandon_the_deletion_of_a_failed_shoot(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_machine(shoot, "worker-1");
    delete_shoot(shoot);
    set_shoot_operation(shoot, "Delete", "Failed");
    start_controller(world, "--requeue-after=1h");

    abandon(shoot);

    await_left_behind(shoot, "worker-1");
}

static void abandoning_a_live_shoot_does_nothing(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    abandon(shoot);
    const char *version = object_version(world, shoot->infrastructure);

    start_controller(world, ONE_WORKER);

    await_idle(world);
    assert_string_equal(object_version(world, shoot->infrastructure), version);
    assert_lost_nothing(shoot);
}

static void abandoning_a_migrating_shoot_releases_nothing(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    set_shoot_operation(shoot, "Migrate", "Failed");
    abandon(shoot);
    delete_infrastructure(shoot);

    start_controller(world, "");

    await_gone(shoot);
    assert_lost_nothing(shoot);
}

static void events_name_what_was_freed(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    start_controller(world, "");

    delete_shoot(shoot);

    await_torn_down(shoot);
    await_event(shoot, "Normal", "Released", shoot->address);
    await_event(shoot, "Normal", "Released", shoot->network);
}

static void one_event_names_what_blocks_however_often_it_does(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_machine(shoot, "worker-1");
    delete_shoot(shoot);
    start_controller(world, QUICK_RETRY);
    await_event(shoot, "Warning", "Blocked", "worker-1");
    size_t one_attempt = mock_read_stats(world->mock).requests;

    EVENTUALLY(mock_read_stats(world->mock).requests > 4 * one_attempt);

    assert_int_equal(json_count(shoot_events(shoot, "Blocked")), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_force_deletion_releases_what_it_can),
        WORLD_TEST(a_force_deletion_finishes_with_metal_api_down),
        WORLD_TEST(a_force_deletion_finishes_without_credentials),
        WORLD_TEST(a_force_deletion_frees_nothing_while_a_machine_is_there),
        WORLD_TEST(a_stuck_deletion_ends_when_only_the_cluster_confirms_force),
        WORLD_TEST(an_operator_can_abandon_the_deletion_of_a_failed_shoot),
        WORLD_TEST(abandoning_a_live_shoot_does_nothing),
        WORLD_TEST(abandoning_a_migrating_shoot_releases_nothing),
        WORLD_TEST(events_name_what_was_freed),
        WORLD_TEST(one_event_names_what_blocks_however_often_it_does),
    };
    return RUN_WORLD_TESTS(tests);
}
