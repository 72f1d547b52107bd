/* The Teardown record, through the real controller. */
#include <string.h>

#include "tests/support/harness.h"
#include "tests/support/record_checks.h"

#define DEPENDENCIES "ERR_RETRYABLE_INFRA_DEPENDENCIES"

static struct kube_ref ref_of(const json *record)
{
    return kube_ref_to(&teardown_records, record);
}

static void the_record_is_there_before_the_first_write_and_outlives_the_shoot(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const int hold = ADD_FAULT(world, .method = "DELETE", .effect = MOCK_HOLD);
    start_controller(world, "");
    delete_shoot(shoot);
    EVENTUALLY(mock_fault_hits(world->mock, hold) > 0);
    const json *record = find_record(world, shoot->namespace, shoot->name);
    assert_string_equal(recorded_resource(world, record, shoot->address), "free OnlyOurs Pending");
    mock_remove_fault(world->mock, hold);
    await_torn_down(shoot);

    record = await_record(shoot, "Done");
    assert_string_equal(json_string(record, "spec.clusterID"), shoot->id);
    assert_string_equal(json_string(record, "spec.endpoint"), world->metal_url);
    assert_string_equal(recorded_resource(world, record, shoot->address), "free OnlyOurs Done");
    assert_string_equal(recorded_resource(world, record, shoot->network),
                        "release OwnNetwork Done");
    assert_contains(json_print(world->arena, record),
                    "\"formerTags\":[\"" CLUSTER_ID_KEY "/namespace");
    assert_lacks(json_print(world->arena, record), MOCK_ADMIN_KEY);
}

static void a_blocked_record_names_its_cause_and_is_not_rewritten_by_retries(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *address = add_static_node_ip(shoot);
    start_controller(world, QUICK_RETRY);
    delete_shoot(shoot);
    await_stuck(shoot, DEPENDENCIES, address);
    const json *record = await_record(shoot, "Releasing");
    assert_string_equal(json_string(record, "status.blockers[0].cause"), "StaticAddress");
    assert_string_equal(json_string(record, "status.blockers[0].holder"), address);
    const size_t looks = requests_naming(world, TEST_PROJECT);
    EVENTUALLY(requests_naming(world, TEST_PROJECT) > looks + 12);
    assert_string_equal(json_string(get_object(world, ref_of(record)), "metadata.resourceVersion"),
                        json_string(record, "metadata.resourceVersion"));
}

static bool accepts(struct world *world, const json *record, const char *patch)
{
    struct error err;
    return kube_merge_patch(&world->ctx, world->admin, ref_of(record), parse_yaml(world, patch),
                            NULL, &err);
}

static void only_skips_and_the_step_to_force_may_change(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_machine(shoot, "m1");
    start_controller(world, QUICK_RETRY);
    delete_shoot(shoot);
    const json *record = await_record(shoot, "Releasing");
    const struct strings refused = STRINGS(
        "spec: {clusterID: other}", "spec: {projectID: null}", "spec: {endpoint: 'http://x'}",
        "spec: {aliases: [other]}", "spec: {nodeCIDRs: [10.9.0.0/22]}", "spec: {source: {uid: x}}",
        "spec: {reusableID: true}");
    FOR_EACH (patch, refused)
        assert_false(accepts(world, record, *patch));
    assert_true(accepts(world, record, "spec: {skips: [{id: m1, reason: test}]}"));
    assert_true(accepts(world, record, "spec: {mode: ForceDelete}"));
    assert_false(accepts(world, record, "spec: {mode: Delete}"));
    await_gone(shoot);
    record = await_record(shoot, "Abandoned");
    assert_string_equal(recorded_resource(world, record, shoot->address),
                        "blocked MachinesFirst Pending");
}

static void strip_finalizer(const struct shoot *shoot)
{
    patch_object(shoot->world, shoot->infrastructure, "metadata: {finalizers: null}");
}

static void a_stripped_finalizer_abandons_the_record_even_with_no_controller(struct world *world)
{
    struct shoot *watched = NEW_SHOOT(world, "alpha"), *unwatched = NEW_SHOOT(world, "beta");
    add_machine(watched, "m1");
    add_machine(unwatched, "m2");
    struct controller_process *controller = start_controller(world, "--collect-interval=1h");
    delete_shoot(watched);
    delete_shoot(unwatched);
    await_stuck(watched, DEPENDENCIES, "m1");
    await_stuck(unwatched, DEPENDENCIES, "m2");
    strip_finalizer(watched);
    const json *record = await_record(watched, "Abandoned");
    assert_contains(json_string(record, "status.message"), "removed the finalizer");
    assert_contains(recorded_resource(world, record, watched->address), "Pending");

    stop_controller(controller);
    strip_finalizer(unwatched);
    start_controller(world, "");
    await_record(unwatched, "Abandoned");
}

static void a_record_says_if_only_the_infrastructure_was_deleted(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_machine(shoot, "m1");
    start_controller(world, "");
    delete_infrastructure(shoot);
    assert_true(json_is_true(await_record(shoot, "Releasing"), "status.clusterMayLive"));
    mark_shoot_deleted(shoot);
    EVENTUALLY(!json_is_true(await_record(shoot, "Releasing"), "status.clusterMayLive"));
}

static void done_records_expire_and_abandoned_ones_stay(struct world *world)
{
    struct shoot *done = NEW_SHOOT(world, "alpha"), *blind = NEW_SHOOT(world, "beta");
    delete_object(world, blind->secret);
    patch_object(world, blind->infrastructure,
                 "metadata: {annotations: {metal-teardown.dev/abandon: why}}");
    struct controller_process *controller = start_controller(world, "--collect-interval=100ms");
    delete_shoot(blind);
    delete_shoot(done);
    const json *record = await_record(blind, "Abandoned");
    assert_false(json_is_true(record, "status.inventoryComplete"));
    assert_string_equal(json_string(record, "spec.clusterID"), blind->id);
    await_record(done, "Done");
    await_fresh_run(controller, "records");
    assert_int_equal(record_count(world), 2);
    stop_controller(controller);
    controller = start_controller(world, "--collect-interval=100ms --record-ttl=1ms");
    EVENTUALLY(record_count(world) == 1);
    await_fresh_run(controller, "records");
    assert_non_null(find_record(world, blind->namespace, blind->name));
}

static void a_changed_endpoint_gets_a_record_of_its_own(struct world *world)
{
    const char *dead = TEXT(world, "http://%s", reserve_address(world->arena));
    struct shoot *shoot = NEW_SHOOT(world, "alpha", .endpoint = dead);
    start_controller(world, "");
    delete_shoot(shoot);
    await_stuck(shoot, NO_CODE, dead);
    const char *cluster =
        json_print(world->arena, json_at(get_object(world, shoot->cluster), "spec"));
    patch_object(
        world, shoot->cluster,
        TEXT(world, "spec: %s", text_replace(world->arena, cluster, dead, world->metal_url)));
    await_torn_down(shoot);
    const char *records =
        run_kubectl(world,
                    STRINGS("get", "teardowns", "-o",
                            "jsonpath={range .items[*]}{.status.phase} {.spec.endpoint};{end}"))
            .output;
    assert_string_equal(records, TEXT(world, "Done %s;Abandoned %s;", world->metal_url, dead));
}

static void a_record_stays_within_its_size_and_keeps_the_leftovers(struct world *world)
{
    struct record_status state = {0};
    for (int i = 0; i <= 5000; i++)
        VECTOR_PUSH(world->arena, state.ledger.resources,
                    (struct resource_entry){.id = TEXT(world, "ip-%d", i),
                                            .verdict = {ACTION_FREE, REASON_ONLY_OURS, "ours"},
                                            .outcome = i < 5000 ? OUTCOME_DONE : OUTCOME_PENDING});
    const struct target target = {.source = {"v1", "Kind", "space", "name", "uid"}};
    const json *stored = NULL;
    MUST(kube_create(&world->ctx, world->admin, KUBE_REF(&teardown_records, NULL, NULL),
                     record_encode(world->arena, &target, &state), &stored, &err));
    assert_true(strlen(json_print(world->arena, json_at(stored, "status.resources"))) <=
                RECORD_RESOURCE_BYTES + 1);
    assert_true(json_is_true(stored, "status.truncated"));
    assert_string_equal(recorded_resource(world, stored, "ip-5000"), "free OnlyOurs Pending");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(the_record_is_there_before_the_first_write_and_outlives_the_shoot),
        WORLD_TEST(a_blocked_record_names_its_cause_and_is_not_rewritten_by_retries),
        WORLD_TEST(only_skips_and_the_step_to_force_may_change),
        WORLD_TEST(a_stripped_finalizer_abandons_the_record_even_with_no_controller),
        WORLD_TEST(a_record_says_if_only_the_infrastructure_was_deleted),
        WORLD_TEST(done_records_expire_and_abandoned_ones_stay),
        WORLD_TEST(a_changed_endpoint_gets_a_record_of_its_own),
        WORLD_TEST(a_record_stays_within_its_size_and_keeps_the_leftovers),
    };
    return RUN_WORLD_TESTS(tests);
}
