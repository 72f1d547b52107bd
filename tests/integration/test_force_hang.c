/* The time limit of a force deletion, in real time. It is a program of its own so that others can
 * run meanwhile. */
#include "tests/support/harness.h"

static void a_force_deletion_finishes_while_metal_api_hangs(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    int hang = ADD_FAULT(world, .effect = MOCK_HANG);
    start_controller(world, "--metal-timeout=1h --requeue-after=1h");

    force_delete_shoot(shoot);

    WITHIN(SECONDS(20) + PATIENCE, find_object(world, shoot->infrastructure) == NULL);
    assert_true(mock_fault_hits(world->mock, hang) > 0);
    assert_null(find_object(world, shoot->mutating_webhooks));
    assert_null(find_object(world, shoot->validating_webhooks));
    await_event(shoot, "Warning", "LeftBehind", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_force_deletion_finishes_while_metal_api_hangs),
    };
    return RUN_WORLD_TESTS(tests);
}
