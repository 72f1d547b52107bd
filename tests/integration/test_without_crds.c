/* Deletion where our own CRDs are not installed. */
#include "tests/support/crds.h"
#include "tests/support/harness.h"
#include "tests/support/record_checks.h"

static void what_a_teardown_has_seen_survives_a_restart_without_a_record(struct world *world)
{
    remove_crd(world, &teardown_records);

    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    merge_metal(world,
                "networks: [{id: older, projectid: " TEST_PROJECT ", partitionid: " TEST_PARTITION
                ", parentnetworkid: super, prefixes: [10.99.0.0/22]}]");
    patch_status(world, shoot->infrastructure, "{networking: {nodes: [10.99.0.0/22]}}");
    const int fault = ADD_FAULT(world, .path = "/v1/ip/free/", .status = 500);
    struct controller_process *controller = start_controller(world, "");
    delete_shoot(shoot);
    await_stuck(shoot, NO_CODE, shoot->address);
    assert_false(has_network(world, shoot->network));
    stop_controller(controller);

    mock_remove_fault(world->mock, fault);
    controller = start_controller(world, "");
    await_torn_down(shoot);
    assert_true(has_network(world, "older"));
    await_empty_queue(controller, "records");
    assert_true(metric_sum(controller, "metal_teardown_watches_failing") == 0);
    assert_lacks(controller_log(controller), "cannot watch");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(what_a_teardown_has_seen_survives_a_restart_without_a_record),
    };
    return RUN_WORLD_TESTS(tests);
}
