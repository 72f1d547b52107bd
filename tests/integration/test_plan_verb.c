/* `plan` and `snapshot`: they write nothing, and a replay prints what the live look did. */
#include <string.h>

#include "tests/support/harness.h"
#include "tests/support/plugin.h"
#include "tests/support/record_checks.h"

/* "action reason" of one item of `plan -o json`, or "". */
static const char *planned(struct world *world, struct outcome plan, const char *id)
{
    JSON_EACH (item, json_at(parse_yaml(world, plan.output), "items"))
        if (text_equal(json_string(item, "id"), id))
            return TEXT(world, "%s %s", json_string(item, "action"), json_string(item, "reason"));
    return "";
}

static const char *take_snapshot(struct world *world, const char *arguments)
{
    const struct outcome snapshot = run_plugin(world, TEXT(world, "snapshot %s", arguments));
    assert_status(snapshot, 0);
    return snapshot.output;
}

static struct outcome replay(struct world *world, const char *verb, const char *path)
{
    return RUN_PLUGIN(world, STRINGS(verb, "--from", path, "-o", "json"),
                      .kubeconfig = "/nonexistent");
}

static void assert_replays(struct world *world, const char *verb, const char *snapshot,
                           struct outcome live)
{
    const struct outcome again = replay(world, verb, write_scratch_file(world, snapshot));
    assert_status(again, live.status);
    assert_string_equal(again.output, live.output);
    assert_string_equal(again.errors, live.errors);
}

static void a_live_cluster_is_planned_as_if_its_machines_were_gone(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_machine(shoot, "machine-17");
    const char *shared = ADD_IP(
        world, .tags = STRINGS(service_tag(shoot, "web"), CLUSTER_ID_KEY "/service=other/a/b"));
    const char *before = json_print(world->arena, get_object(world, shoot->infrastructure));

    const struct outcome text = run_plugin(world, "plan alpha");
    const struct outcome plan = run_plugin(world, "plan alpha -o json");

    assert_status(text, 0);
    assert_contains(text.output, "would delete cleanly once its machines are gone");
    assert_contains(text.output, shoot->address);
    assert_string_equal(json_string(parse_yaml(world, plan.output), "clusterID"), shoot->id);
    assert_string_equal(json_string(parse_yaml(world, plan.output), "projectID"), TEST_PROJECT);
    assert_string_equal(planned(world, plan, shoot->address), "free OnlyOurs");
    assert_string_equal(planned(world, plan, shared), "untag SharedWithCluster");
    assert_string_equal(planned(world, plan, shoot->network), "release OwnNetwork");
    assert_string_equal(planned(world, plan, "machine-17"), "keep MachineAllocated");
    assert_replays(world, "plan", take_snapshot(world, "alpha"), plan);
    assert_int_equal(metal_writes(world) + record_count(world), 0);
    assert_string_equal(json_print(world->arena, get_object(world, shoot->infrastructure)), before);
}

static void a_static_address_would_block_a_live_cluster(struct world *world)
{
    const char *holder = add_static_node_ip(NEW_SHOOT(world, "alpha"));

    const struct outcome plan = run_plugin(world, "plan alpha");

    assert_status(plan, 3);
    assert_status(run_plugin(world, "plan"), 2);
    assert_contains(plan.output, "would not delete cleanly");
    assert_contains(plan.output, TEXT(world, "still holds IP %s", holder));
}

static void machines_block_a_deleting_cluster(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_machine(shoot, "machine-17");
    delete_shoot(shoot);

    const struct outcome plan = run_plugin(world, "plan alpha -o json");

    assert_status(plan, 3);
    assert_string_equal(planned(world, plan, shoot->address), "blocked MachinesFirst");
    assert_string_equal(json_string(parse_yaml(world, plan.output), "blockers[0].holder"),
                        "machine-17");
}

static void a_moving_cluster_plans_no_release(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    set_shoot_operation(shoot, "Migrate", "Processing");
    delete_infrastructure(shoot);

    const struct outcome plan = run_plugin(world, "plan alpha");

    assert_status(plan, 0);
    assert_contains(plan.output, "nothing of it is released");
    assert_lacks(plan.output, shoot->address);
}

static void a_deleted_cluster_shows_its_record(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    start_controller(world, "");
    delete_shoot(shoot);
    await_torn_down(shoot);
    await_record(shoot, "Done");
    delete_object(world, shoot->cluster);

    const struct outcome text = run_plugin(world, "plan alpha");
    const struct outcome plan = run_plugin(world, "plan alpha -o json");

    assert_status(text, 0);
    assert_contains(text.output, "has been deleted");
    assert_contains(text.output, shoot->network);
    assert_string_equal(planned(world, plan, shoot->address), "free OnlyOurs");
    assert_string_equal(json_string(parse_yaml(world, plan.output), "items[0].outcome"), "Done");
    assert_replays(world, "plan", take_snapshot(world, "alpha"), plan);
}

static void a_snapshot_replays_however_it_was_saved(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *holder = add_static_node_ip(shoot);
    merge_metal(world, TEXT(world,
                            "ips: [{ipaddress: %s, name: \"\\e[2J \\x7f \\x9b \\u2028 \\U0001F600"
                            " \\\\ud83d\\\\ude00\", tags: ['yes', '010']}]",
                            holder));
    start_controller(world, "");
    delete_shoot(shoot);
    await_stuck(shoot, "ERR_RETRYABLE_INFRA_DEPENDENCIES", holder);
    const struct outcome plan = run_plugin(world, "plan alpha -o json");
    const struct outcome explanation = run_plugin(world, "explain alpha -o json");
    const char *snapshot = take_snapshot(world, "alpha");
    const char *yaml = take_snapshot(world, "alpha -o yaml");
    assert_status(plan, 3);
    assert_status(explanation, 3);
    assert_lacks(snapshot, MOCK_ADMIN_KEY);
    json *document = NULL;
    MUST(json_parse(world->arena, snapshot, strlen(snapshot), &document, &err));
    stop_controller(world->controllers.items[0]);
    mock_clear_log(world->mock);

    const struct strings forms = STRINGS(
        snapshot, yaml, json_print(world->arena, document),
        TEXT(world, "<<: [&head {kind: TeardownSnapshot}, *head]\n%s",
             text_replace(world->arena, yaml, "version: 1\n", "version: &one 1 # noted\n")),
        text_replace(world->arena, snapshot, "\xf0\x9f\x98\x80", "\\ud83d\\ude00"),
        TEXT(world, "\xef\xbb\xbf%s", text_replace(world->arena, snapshot, "\n", "\r\n")),
        TEXT(world, "\xef\xbb\xbf# saved\r\n%s", text_replace(world->arena, yaml, "\n", "\r\n")));
    FOR_EACH (form, forms)
        assert_replays(world, "plan", *form, plan);
    assert_replays(world, "explain", snapshot, explanation);
    assert_int_equal(mock_read_stats(world->mock).requests, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_live_cluster_is_planned_as_if_its_machines_were_gone),
        WORLD_TEST(a_static_address_would_block_a_live_cluster),
        WORLD_TEST(machines_block_a_deleting_cluster),
        WORLD_TEST(a_moving_cluster_plans_no_release),
        WORLD_TEST(a_deleted_cluster_shows_its_record),
        WORLD_TEST(a_snapshot_replays_however_it_was_saved),
    };
    return RUN_WORLD_TESTS(tests);
}
