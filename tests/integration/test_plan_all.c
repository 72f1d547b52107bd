/* `plan --all` and `--compare-stock`. */
#include "tests/support/harness.h"
#include "tests/support/plugin.h"

static size_t address_lists(struct world *world)
{
    size_t count = 0;
    const struct mock_log log = mock_read_log(world->mock, world->arena);
    FOR_EACH (request, log)
        count += text_has_suffix(request->path, "/ip/find");
    return count;
}

static void each_cluster_gets_a_row_from_one_list_of_the_project(struct world *world)
{
    const struct shoot *alpha = NEW_SHOOT(world, "alpha"), *beta = NEW_SHOOT(world, "beta");
    const char *holder = add_static_node_ip(beta);
    const char *lookalike =
        ADD_IP(world, .tags = STRINGS(TEXT(world, CLUSTER_ID_KEY "=%s-2", alpha->id)));
    delete_object(world, NEW_SHOOT(world, "gamma")->secret);
    NEW_SHOOT(world, "aaa", .credentials = "{metalAPIHMac: wrong}");

    const struct outcome outcome = run_plugin(world, "plan --all --compare-stock -o json");

    const json *items = json_at(parse_yaml(world, outcome.output), "items");
    assert_status(outcome, 3);
    /* The refused key fails for the project, and then for its own cluster. */
    assert_int_equal(address_lists(world), 1 + 2);
    assert_int_equal(json_count(items), 4);
    assert_string_equal(json_string(items, "[0].blockers[0].cause"), "KeyRefused");
    assert_string_equal(json_string(items, "[1].clusterID"), alpha->id);
    assert_string_equal(json_string(items, "[1].outlook"), "Clean");
    assert_int_equal(json_integer(items, "[1].writes"), 2);
    assert_string_equal(json_string(items, "[1].stock[0].id"), lookalike);
    assert_string_equal(json_string(items, "[1].stock[0].effect"), "takes");
    assert_string_equal(json_string(items, "[2].blockers[0].holder"), holder);
    assert_int_equal(json_count(json_at(items, "[2].stock")), 0);
    assert_string_equal(json_string(items, "[3].blockers[0].cause"), "MissingCredentials");
    assert_false(json_is_true(items, "[3].stockCompared"));
    assert_contains(run_plugin(world, "plan --all").output, "1 clean, 3 blocked");
    assert_contains(run_plugin(world, "plan alpha --compare-stock").output,
                    TEXT(world, "stock takes %s", lookalike));
    assert_status(run_plugin(world, TEXT(world, "plan --all -n %s", alpha->namespace)), 0);
    assert_status(run_plugin(world, "plan --all alpha"), 2);
    assert_int_equal(metal_writes(world), 0);
}

static void a_cluster_that_cannot_be_planned_is_not_called_clean(struct world *world)
{
    const struct shoot *shoot = NEW_SHOOT(world, "alpha");
    clear_objects(world, shoot->infrastructure.resource);

    const struct outcome outcome = run_plugin(world, "plan --all -o json");

    const json *item = json_at(parse_yaml(world, outcome.output), "items[0]");
    assert_status(outcome, 1);
    assert_string_equal(json_string(item, "outlook"), "Unknown");
    assert_int_equal(json_count(json_at(item, "blockers")), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(each_cluster_gets_a_row_from_one_list_of_the_project),
        WORLD_TEST(a_cluster_that_cannot_be_planned_is_not_called_clean),
    };
    return RUN_WORLD_TESTS(tests);
}
