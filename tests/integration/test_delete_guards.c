/* Infrastructures that are deleted, or look so, and must lose nothing. */
#include "tests/support/harness.h"

static const char *version_of(const struct shoot *shoot)
{
    return json_string(get_object(shoot->world, shoot->infrastructure), "metadata.resourceVersion");
}

/* Starts the controller and lets it look. */
static void assert_left_alone(const struct shoot *shoot)
{
    const char *before = version_of(shoot);
    start_controller(shoot->world, ONE_WORKER " --requeue-after=1h");
    await_idle(shoot->world);
    assert_string_equal(version_of(shoot), before);
    assert_lost_nothing(shoot);
}

static void assert_let_go(const struct shoot *shoot)
{
    start_controller(shoot->world, "");
    await_gone(shoot);
    assert_lost_nothing(shoot);
    assert_int_equal(metal_writes(shoot->world), 0);
}

static void a_deletion_with_the_migrate_annotation_releases_nothing(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    request_operation(shoot, "migrate");
    delete_infrastructure(shoot);

    assert_let_go(shoot);
}

static void a_deletion_after_a_migrate_operation_releases_nothing(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    patch_status(world, shoot->infrastructure, "{lastOperation: {type: Migrate}}");
    delete_infrastructure(shoot);

    assert_let_go(shoot);
}

static void a_deletion_while_the_shoot_migrates_releases_nothing(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    set_shoot_operation(shoot, "Migrate", "Processing");
    delete_infrastructure(shoot);

    assert_let_go(shoot);
}

static void a_shoot_deleted_after_its_migration_is_torn_down(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    mark_shoot_deleted(shoot);
    set_shoot_operation(shoot, "Migrate", "Succeeded");
    delete_infrastructure(shoot);

    start_controller(world, "");

    await_torn_down(shoot);
}

static void a_failed_shoot_waits_and_resumes_when_only_the_cluster_changes(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    delete_shoot(shoot);
    set_shoot_operation(shoot, "Delete", "Failed");
    assert_left_alone(shoot);

    set_shoot_operation(shoot, "Delete", "Processing");

    await_torn_down(shoot);
}

static void an_object_that_waits_for_its_state_is_left_until_that_ends(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    request_operation(shoot, "wait-for-state");
    delete_shoot(shoot);
    assert_left_alone(shoot);

    request_operation(shoot, "null");

    await_torn_down(shoot);
}

static void another_providers_object_is_left_alone(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha", .type = "aws");
    delete_shoot(shoot);

    assert_left_alone(shoot);
}

static void an_object_of_another_class_is_left_alone(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha", .class = "garden");
    delete_shoot(shoot);

    assert_left_alone(shoot);
}

static void an_object_of_class_shoot_is_ours(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha", .class = "shoot");
    delete_shoot(shoot);

    start_controller(world, "");

    await_torn_down(shoot);
}

static void nothing_is_released_before_the_infrastructure_itself_is_deleted(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    mark_shoot_deleted(shoot);

    assert_left_alone(shoot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_deletion_with_the_migrate_annotation_releases_nothing),
        WORLD_TEST(a_deletion_after_a_migrate_operation_releases_nothing),
        WORLD_TEST(a_deletion_while_the_shoot_migrates_releases_nothing),
        WORLD_TEST(a_shoot_deleted_after_its_migration_is_torn_down),
        WORLD_TEST(a_failed_shoot_waits_and_resumes_when_only_the_cluster_changes),
        WORLD_TEST(an_object_that_waits_for_its_state_is_left_until_that_ends),
        WORLD_TEST(another_providers_object_is_left_alone),
        WORLD_TEST(an_object_of_another_class_is_left_alone),
        WORLD_TEST(an_object_of_class_shoot_is_ours),
        WORLD_TEST(nothing_is_released_before_the_infrastructure_itself_is_deleted),
    };
    return RUN_WORLD_TESTS(tests);
}
