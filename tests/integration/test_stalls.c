/* Deletions and migrations that stall, or end, outside our own attempts. */
#include "actuator/record/skips.h"
#include "tests/support/harness.h"
#include "tests/support/leftovers.h"
#include "tests/support/plugin.h"
#include "tests/support/record_checks.h"

#define AGE "metal_teardown_deletion_age_seconds{kind=\"Infrastructure\",namespace=\"shoot--test--"
#define LONG_AGO "'2020-01-01T00:00:00Z'"

static const char *explain(const struct shoot *shoot, int status)
{
    struct world *world = shoot->world;
    const struct outcome outcome = RUN_PLUGIN(world, STRINGS("explain", shoot->namespace));
    assert_status(outcome, status);
    const char *line = text_replace(world->arena, outcome.output, "\n", " ");
    line = text_replace(world->arena, line, "│", " ");
    return strings_join(world->arena, text_split(world->arena, line, ' '), " ");
}

static const char *listed(struct world *world, const char *field)
{
    return json_string(
        json_at(parse_yaml(world, run_plugin(world, "list -o json").output), "items[0]"), field);
}

static void strip(const struct shoot *shoot)
{
    patch_object(shoot->world, shoot->infrastructure, "{metadata: {finalizers: null}}");
}

static void set_status(const struct shoot *shoot, const char *type, const char *state)
{
    patch_status(shoot->world, shoot->infrastructure,
                 TEXT(shoot->world, "{lastOperation: {type: %s, state: %s, description: busy}}",
                      type, state));
}

static void remove_webhooks(const struct shoot *shoot)
{
    delete_object(shoot->world, shoot->mutating_webhooks);
    delete_object(shoot->world, shoot->validating_webhooks);
}

static void
gardenlets_errors_are_quoted_unless_they_are_older_than_the_deletion(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    mark_shoot_deleted(shoot);
    patch_shoot(shoot,
                "{status: {lastErrors: [{description: old, lastUpdateTime: " LONG_AGO "}]}}");
    explain(shoot, 0);

    patch_shoot(shoot,
                "{status: {lastErrors: [{description: first}, {description: pvc-7 remains}]}}");
    assert_contains(explain(shoot, 3), "pvc-7 remains");
    assert_contains(listed(world, "message"), "pvc-7 remains");

    set_shoot_operation(shoot, "Delete", "Failed");
    assert_contains(explain(shoot, 3), "pvc-7 remains");
    assert_string_equal(listed(world, "cause"), "ShootFailed");
}

static void each_deletion_and_migration_has_an_age_while_it_runs(struct world *world)
{
    struct shoot *deleted = NEW_SHOOT(world, "alpha"), *moving = NEW_SHOOT(world, "beta");
    NEW_SHOOT(world, "live");
    patch_shoot(deleted, "{metadata: {deletionTimestamp: " LONG_AGO "}}");
    set_shoot_operation(moving, "Migrate", "Processing");
    patch_shoot(moving, "{status: {migrationStartTime: " LONG_AGO "}}");
    const struct controller_process *controller = start_controller(world, "");

    assert_true(metric_sum(controller, AGE "alpha\",name=\"alpha\",standing=\"Awaited\"}") > 86400);
    assert_true(metric_sum(controller, AGE "beta\",name=\"beta\",standing=\"Moving\"}") > 86400);
    assert_lacks(controller_metrics(controller), AGE "live");

    delete_infrastructure(deleted);
    await_torn_down(deleted);
    delete_object(world, deleted->cluster);
    EVENTUALLY(!text_contains(controller_metrics(controller), AGE "alpha"));
}

static void a_deletion_that_stock_handles_shows_its_status(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    apply_objects(world, "{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: stock,"
                         " labels: {app.kubernetes.io/name: gardener-extension-provider-metal}},"
                         " spec: {containers: [{name: main, image: unused}]}}");
    add_machine(shoot, "m1");
    delete_shoot(shoot);
    set_status(shoot, "Delete", "Processing");

    const char *text = explain(shoot, 0);
    assert_contains(text,
                    "the stock controller handles this one; its status is Delete Processing: busy");
    assert_lacks(text, "NoController");
    assert_string_equal(listed(world, "cause"), "StockInCharge");
    assert_contains(run_plugin(world, "plan alpha").output, "the stock controller handles");
    const struct outcome skip = run_plugin(world, "skip alpha m1 --reason why");
    assert_status(skip, 1);
    assert_contains(skip.errors, "the stock controller handles this one");
    assert_int_equal(record_count(world), 0);

    set_status(shoot, "Delete", "Error");
    text = explain(shoot, 3);
    assert_contains(text, "it reports: busy");
    assert_lacks(text, "--disable-controllers");
}

static void a_finalizer_stripped_with_no_controller_is_explained_and_recorded(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    remove_webhooks(shoot);
    delete_shoot(shoot);
    strip(shoot);

    const char *text = explain(shoot, 0);
    assert_contains(text, "its finalizer was removed before anything was released");
    assert_contains(text, TEXT(world, "ip %s [left behind]", shoot->address));
    assert_contains(text, TEXT(world, "network %s [left behind]", shoot->network));

    struct controller_process *dry = start_controller(world, "--dry-run");
    await_empty_queue(dry, "infrastructure");
    stop_controller(dry);
    assert_int_equal(record_count(world), 0);

    start_controller(world, "");
    const json *record = await_record(shoot, "Abandoned");
    assert_string_equal(json_string(record, "spec.clusterID"), shoot->id);
    assert_false(json_is_true(record, "status.clusterMayLive"));
    assert_contains(recorded_resource(world, record, shoot->address), "Pending");
    text = explain(shoot, 0);
    assert_contains(text, "its teardown was abandoned");
    assert_contains(text, TEXT(world, "ip %s [left behind]", shoot->address));
}

static void a_stripped_shoot_is_recorded_without_its_secret_and_with_its_skips(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha", .without_webhooks = true);
    patch_status(world, shoot->infrastructure, "{lastOperation: null}");
    patch_object(world, shoot->infrastructure,
                 TEXT(world,
                      "{metadata: {finalizers: [example.org/audit], annotations: {" SKIPS_ANNOTATION
                      ": '{\"source\":\"%s\",\"record\":\"lost\",\"skips\":[{\"id\":\"%s\"}]}'}}}",
                      shoot->uid, shoot->address));
    delete_object(world, shoot->secret);
    delete_shoot(shoot);

    start_collector(world, "");

    assert_string_equal(json_string(await_record(shoot, "Abandoned"), "spec.skips[0].id"),
                        shoot->address);
}

static void a_stripped_record_is_proof_only_if_the_shoot_is_deleted(struct world *world)
{
    struct shoot *live = NEW_SHOOT(world, "alpha"), *awaited = NEW_SHOOT(world, "beta");
    patch_object(world, live->infrastructure, "{metadata: {finalizers: [example.org/audit]}}");
    delete_infrastructure(live);
    mark_shoot_deleted(awaited);
    await_empty_queue(start_controller(world, ""), "infrastructure");
    assert_true(json_is_true(await_record(live, "Abandoned"), "status.clusterMayLive"));

    strip(awaited);
    delete_infrastructure(awaited);
    const json *record = await_record(awaited, "Abandoned");
    assert_false(json_is_true(record, "status.clusterMayLive"));
    assert_contains(recorded_resource(world, record, awaited->address), "Pending");
    assert_int_equal(record_count(world), 2);
}

static void a_move_or_a_finished_teardown_is_no_stripped_finalizer(struct world *world)
{
    struct shoot *moved = NEW_SHOOT(world, "moved"), *held = NEW_SHOOT(world, "held");
    struct shoot *finished = NEW_SHOOT(world, "finished");
    delete_shoot(moved);
    set_shoot_operation(moved, "Migrate", "Succeeded");
    strip(moved);
    patch_object(world, held->infrastructure, "{metadata: {finalizers: [example.org/audit]}}");
    delete_shoot(held);
    set_status(held, "Delete", "Succeeded");
    /* As stock, or an expired record of ours, leaves it: only a late address is there. */
    delete_shoot(finished);
    remove_webhooks(finished);
    mock_remove(world->mock, MOCK_NETWORK, finished->network);
    strip(finished);

    await_empty_queue(start_controller(world, ""), "infrastructure");

    assert_int_equal(record_count(world), 0);
    assert_contains(explain(finished, 0), "the release has ended");
}

static void a_stuck_migration_is_listed_with_its_firewall(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    patch_status(world, shoot->infrastructure, "{providerStatus: {firewall: {machineID: fw-9}}}");
    set_shoot_operation(shoot, "Migrate", "Processing");
    assert_string_equal(listed(world, "cause"), "Migrating");

    patch_shoot(shoot, "{status: {lastErrors: [{description: secrets remain}]}}");

    assert_string_equal(listed(world, "state"), "Moving");
    const char *message = listed(world, "message");
    assert_contains(message, "secrets remain");
    assert_contains(message, "firewall fw-9");
}

static void a_secret_cannot_be_mended_in_a_terminating_namespace(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "no-secret");
    delete_shoot(shoot);
    delete_object(world, shoot->secret);
    assert_contains(explain(shoot, 3), "mend it there");

    delete_object(world, KUBE_REF(&kube_namespaces, NULL, shoot->namespace));

    const char *text = explain(shoot, 3);
    assert_contains(text, "cannot be mended there");
    assert_lacks(text, "mend it");
}

static void a_stale_tag_names_the_machines_new_allocation(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    merge_metal(world, TEXT(world,
                            "ips: [{ipaddress: %s, networkid: %s, projectid: " TEST_PROJECT
                            ", type: ephemeral, tags: [machine.metal-stack.io/id=m9]}]",
                            add_static_node_ip(shoot), shoot->network));
    delete_shoot(shoot);
    assert_contains(explain(shoot, 3), "that machine is gone");

    merge_metal(world, "machines: [{id: m9, allocation: {project: theirs, name: db-1}}]");
    const char *saved = write_scratch_file(world, run_plugin(world, "snapshot alpha").output);
    assert_contains(RUN_PLUGIN(world, STRINGS("explain", "--from", saved, "-o", "json")).output,
                    "allocated as db-1 in project theirs");

    mock_add_fault(world->mock, &(struct mock_fault){.path = "/v1/machine/m9", .status = 500});
    assert_contains(explain(shoot, 3), "its allocation was not read");
}

static void with_metal_api_down_abandoning_is_the_only_way(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(
        world, "alpha", .endpoint = TEXT(world, "http://%s", reserve_address(world->arena)));
    delete_shoot(shoot);

    const char *text = explain(shoot, 3);

    assert_contains(text, "Gardener allows no force deletion for this cause");
    assert_contains(text, "teardown abandon");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(gardenlets_errors_are_quoted_unless_they_are_older_than_the_deletion),
        WORLD_TEST(each_deletion_and_migration_has_an_age_while_it_runs),
        WORLD_TEST(a_deletion_that_stock_handles_shows_its_status),
        WORLD_TEST(a_finalizer_stripped_with_no_controller_is_explained_and_recorded),
        WORLD_TEST(a_stripped_shoot_is_recorded_without_its_secret_and_with_its_skips),
        WORLD_TEST(a_stripped_record_is_proof_only_if_the_shoot_is_deleted),
        WORLD_TEST(a_move_or_a_finished_teardown_is_no_stripped_finalizer),
        WORLD_TEST(a_stuck_migration_is_listed_with_its_firewall),
        WORLD_TEST(a_secret_cannot_be_mended_in_a_terminating_namespace),
        WORLD_TEST(a_stale_tag_names_the_machines_new_allocation),
        WORLD_TEST(with_metal_api_down_abandoning_is_the_only_way),
    };
    return RUN_WORLD_TESTS(tests);
}
