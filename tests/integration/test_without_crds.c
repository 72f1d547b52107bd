/* Deletion where our own CRDs are not installed. */
#include "base/file.h"
#include "kubeclient/list.h"
#include "tests/support/harness.h"
#include "tests/support/record_checks.h"

static const struct kube_resource crds = {"apiextensions.k8s.io/v1", "CustomResourceDefinition",
                                          "customresourcedefinitions", false};

static bool records_are_served(struct world *world)
{
    struct error err;
    struct kube_listing *listing =
        kube_list(&world->ctx, world->admin, (struct kube_query){.resource = &teardown_records});
    while (kube_list_next(listing) != NULL)
        continue;
    return kube_list_finish(listing, &err);
}

/* The next program on this API server needs it, also if the test failed. */
static void restore_crd(void *resource)
{
    struct world *world = resource;
    SCOPED_ARENA(arena);
    struct world copy = *world;
    const char *text = NULL;
    copy.arena = arena;
    copy.ctx = context_new(arena);
    MUST(file_read(arena, "config/crd/teardowns.yaml", 1 << 20, &text, &err));
    apply_objects(&copy, text);
    EVENTUALLY(records_are_served(&copy));
}

static void what_a_teardown_has_seen_survives_a_restart_without_a_record(struct world *world)
{
    const struct kube_ref crd = KUBE_REF(&crds, NULL, "teardowns.metal-teardown.dev");
    arena_adopt(world->arena, world, restore_crd);
    delete_object(world, crd);
    EVENTUALLY(find_object(world, crd) == NULL && !records_are_served(world));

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
    start_controller(world, "");
    await_torn_down(shoot);
    assert_true(has_network(world, "older"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(what_a_teardown_has_seen_survives_a_restart_without_a_record),
    };
    return RUN_WORLD_TESTS(tests);
}
