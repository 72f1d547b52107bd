/* An odd object on the seed concerns only what depends on it. */
#include <string.h>

#include "tests/support/harness.h"
#include "tests/support/plugin.h"

#define UNREADABLE "metal_teardown_unreadable_objects"

static void make_odd(const struct shoot *shoot)
{
    struct world *world = shoot->world;
    const char *deep = "0";
    for (int i = 0; i < 1100; i++)
        deep = TEXT(world, "[%s]", deep);
    const char *text = TEXT(world,
                            "{\"spec\":{\"shoot\":{\"metadata\":{\"annotations\":{\"a\":"
                            "\"a\\u0000b\"}},\"spec\":{\"provider\":{\"workers\":%s}}}}}",
                            deep);
    json *patch = NULL;
    const json *patched = NULL;
    MUST(json_parse(world->arena, text, strlen(text), &patch, &err));
    MUST(kube_merge_patch(&world->ctx, world->admin, shoot->cluster, patch, &patched, &err));
}

static void a_nul_and_deep_nesting_stop_nothing(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    make_odd(NEW_SHOOT(world, "listed", .type = "aws"));
    struct controller_process *controller = start_controller(world, QUICK_RETRY);
    make_odd(shoot);
    assert_status(run_plugin(world, "list --all"), 0);

    delete_shoot(shoot);

    await_torn_down(shoot);
    assert_lacks(controller_log(controller), "cannot watch");
    assert_true(metric_sum(controller, UNREADABLE) == 0);
}

static void an_unreadable_shoot_is_named_and_holds_back_only_what_it_might_use(struct world *world)
{
    struct shoot *first = NEW_SHOOT(world, "first"), *second = NEW_SHOOT(world, "second");
    struct shoot *odd = NEW_SHOOT(world, "odd");
    patch_shoot(odd, "{spec: {networking: {nodes: 7}}}");
    struct controller_process *controller = start_controller(world, QUICK_RETRY);
    const char *named = TEXT(world, "Cluster %s cannot be read", odd->namespace);
    EVENTUALLY(metric_sum(controller, UNREADABLE) == 1);
    EVENTUALLY(text_contains(controller_log(controller), "cannot read an object"));
    const struct outcome listed = run_plugin(world, "list -o json");
    assert_status(listed, 0);
    assert_contains(listed.output, named);

    /* Its Infrastructure tells which network it uses. */
    delete_shoot(first);
    await_torn_down(first);

    /* This one has none to tell. */
    stop_controller(controller);
    struct shoot *unknown = NEW_SHOOT(world, "unknown", .is_new = true);
    request_operation(unknown, "wait-for-state");
    patch_shoot(unknown, "{spec: {networking: {nodes: 7}}}");
    controller = start_controller(world, QUICK_RETRY);
    delete_shoot(second);
    await_stuck(second, NO_CODE, TEXT(world, "Cluster %s cannot be read", unknown->namespace));
    assert_lost_nothing(second);

    patch_shoot(unknown, "{spec: {networking: {nodes: null}}}");
    await_torn_down(second);
    EVENTUALLY(metric_sum(controller, UNREADABLE) == 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_nul_and_deep_nesting_stop_nothing),
        WORLD_TEST(an_unreadable_shoot_is_named_and_holds_back_only_what_it_might_use),
    };
    return RUN_WORLD_TESTS(tests);
}
