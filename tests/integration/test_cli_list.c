/* `list` shows what is being deleted, and why it is not gone yet. */
#include <string.h>

#include "actuator/record/record.h"
#include "base/file.h"
#include "tests/support/capi.h"
#include "tests/support/crds.h"
#include "tests/support/harness.h"
#include "tests/support/plugin.h"

#define DEPENDENCIES "ERR_RETRYABLE_INFRA_DEPENDENCIES"

static const json *list(struct world *world, const char *flags)
{
    const struct outcome outcome = run_plugin(world, TEXT(world, "list -o json %s", flags));
    assert_status(outcome, 0);
    return json_at(parse_yaml(world, outcome.output), "items");
}

static void assert_row(const json *row, const struct shoot *shoot, const char *state,
                       const char *cause)
{
    assert_string_equal(json_string(row, "clusterID"), shoot->id);
    assert_string_equal(json_string(row, "state"), state);
    assert_string_equal(json_string(row, "cause"), cause);
}

static void only_all_shows_live_and_deleted_clusters(struct world *world)
{
    struct shoot *live = NEW_SHOOT(world, "live"), *gone = NEW_SHOOT(world, "gone");
    start_controller(world, "");
    delete_shoot(gone);
    await_torn_down(gone);
    EVENTUALLY(text_equal(json_string(list(world, ""), "[0].phase"), "Done"));
    assert_row(json_first(list(world, "")), gone, "Released", "AfterTeardown");
    delete_object(world, gone->cluster);

    const struct outcome outcome = run_plugin(world, "list");
    assert_status(outcome, 0);
    assert_string_equal(outcome.output, "");
    assert_string_equal(outcome.errors, "No clusters are being deleted.\n");
    const json *rows = list(world, "--all");
    assert_int_equal(json_count(rows), 2);
    assert_row(json_at(rows, "[0]"), live, "Live", "");
    assert_row(json_at(rows, "[1]"), gone, "Deleted", "");
}

static void the_longest_deletion_comes_first_with_its_culprit(struct world *world)
{
    struct shoot *recent = NEW_SHOOT(world, "alpha"), *old = NEW_SHOOT(world, "omega");
    add_machine(recent, "machine-17");
    start_controller(world, "");
    delete_shoot(recent);
    patch_shoot(old, "{metadata: {deletionTimestamp: '2020-01-01T00:00:00Z'}}");
    await_stuck(recent, DEPENDENCIES, "machine-17");

    const json *rows = list(world, "");
    assert_row(json_at(rows, "[0]"), old, "Awaited", "BeforeTeardown");
    assert_row(json_at(rows, "[1]"), recent, "Deleting", "MachineAllocated");
    const struct strings lines = text_split(world->arena, run_plugin(world, "list").output, '\n');
    assert_int_equal(lines.count, 3);
    const char *culprit = strstr(lines.items[0], "CULPRIT");
    assert_non_null(culprit);
    assert_string_equal(lines.items[2] + (culprit - lines.items[0]), "machine-17");
    assert_contains(run_plugin(world, "list -o wide").output, json_string(rows, "[1].message"));
    assert_true(cJSON_Compare(
        rows, json_at(parse_yaml(world, run_plugin(world, "list -o yaml").output), "items"), true));
}

static void a_deletion_that_nobody_works_on_says_so(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    delete_shoot(shoot);

    assert_row(json_first(list(world, "--leader-election-id=nobody")), shoot, "Deleting",
               "NoController");
    assert_int_equal(requests_naming(world, shoot->id), 0);
}

static void a_watch_prints_each_change_once(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_machine(shoot, "machine-17");
    start_controller(world, QUICK_RETRY);
    struct process *watch = START_PLUGIN(world, STRINGS("list", "--watch"));
    EVENTUALLY(text_contains(process_output(watch), "CLUSTER"));

    delete_shoot(shoot);
    EVENTUALLY(text_contains(process_output(watch), "machine-17"));
    const char *stuck = process_output(watch);
    /* Only a later look can print this one. */
    struct shoot *marker = NEW_SHOOT(world, "marker");
    add_machine(marker, "machine-18");
    delete_shoot(marker);
    EVENTUALLY(text_contains(process_output(watch), "machine-18"));
    assert_lacks(text_replace(world->arena, process_output(watch), stuck, ""), "alpha");
    mock_remove(world->mock, MOCK_MACHINE, "machine-17");
    await_torn_down(shoot);
    delete_object(world, shoot->cluster);
    EVENTUALLY(text_contains(process_output(watch), "Deleted"));

    process_signal(watch, SIGINT);
    assert_int_equal(process_wait(watch), 0);
    assert_lacks(process_output(watch) + 1, "CLUSTER");
}

static void without_the_crd_the_cause_comes_from_the_infrastructure(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_machine(shoot, "machine-17");
    remove_crd(world, &teardown_records);
    start_controller(world, "");
    delete_shoot(shoot);
    await_stuck(shoot, DEPENDENCIES, "machine-17");

    const json *row = json_first(list(world, ""));
    assert_row(row, shoot, "Deleting", "AttemptFailed");
    assert_contains(json_string(row, "message"), "machine-17");
}

/* Of a user who may read the objects of Cluster API and ours, and nothing else. */
static const char *capi_reader_token(struct world *world)
{
    apply_objects(
        world,
        "{apiVersion: v1, kind: ServiceAccount, metadata: {name: reader, namespace: "
        "default}}\n---\n"
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader},\n"
        " rules: [{apiGroups: [cluster.x-k8s.io, infrastructure.cluster.x-k8s.io,\n"
        "                      metal-teardown.dev], resources: ['*'], verbs: [get, list]}]}\n---\n"
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding,\n"
        " metadata: {name: reader},\n"
        " roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reader},\n"
        " subjects: [{kind: ServiceAccount, name: reader, namespace: default}]}");
    EVENTUALLY(run_kubectl(world, STRINGS("get", "metalstackclusters",
                                          "--as=system:serviceaccount:default:reader"))
                   .status == 0);
    return text_trim(
        world->arena,
        run_kubectl(world, STRINGS("create", "token", "reader", "--namespace=default")).output);
}

static void a_non_admin_gets_their_clusters_where_gardener_is_not_installed(struct world *world)
{
    const struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "infra");
    const char *kubeconfig =
        kubeconfig_of(world, TEXT(world, "token: '%s'", capi_reader_token(world)));
    remove_api_group(world, &infrastructure_objects);

    const struct outcome listed =
        RUN_PLUGIN(world, STRINGS("list", "--all"), .kubeconfig = kubeconfig);
    const struct outcome plan =
        RUN_PLUGIN(world, STRINGS("plan", "infra"), .kubeconfig = kubeconfig,
                   .environment = STRINGS(TEXT(world, "METAL_API_URL=%s", world->metal_url),
                                          "METAL_API_HMAC=" MOCK_ADMIN_KEY));

    assert_contains(listed.output, "team/infra");
    assert_string_equal(listed.errors, "");
    assert_status(plan, 0);
    assert_contains(plan.output, cluster->address);
}

static void a_watch_runs_the_credential_plugin_once(struct world *world)
{
    const char *runs = write_scratch_file(world, "");
    const char *script = write_scratch_file(
        world,
        TEXT(world,
             "echo ran >>'%s'; echo '{\"apiVersion\": \"client.authentication.k8s.io/v1beta1\",\n"
             "\"kind\": \"ExecCredential\", \"status\": {\"token\": \"%s\"}}'",
             runs, capi_reader_token(world)));
    const char *user =
        TEXT(world,
             "exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: sh, args: ['%s']}",
             script);
    struct process *watch = START_PLUGIN(world, STRINGS("list", "--all", "--watch"),
                                         .kubeconfig = kubeconfig_of(world, user));
    EVENTUALLY(text_contains(process_output(watch), "CLUSTER"));

    NEW_CAPI_CLUSTER(world, "infra");
    EVENTUALLY(text_contains(process_output(watch), "team/infra"));

    const char *lines = NULL;
    MUST(file_read(world->arena, runs, 4096, &lines, &err));
    assert_string_equal(lines, "ran\n");
}

/* More than are read at once. */
#define MANY_DELETIONS 20

static void list_and_explain_read_records_by_name(struct world *world)
{
    struct controller_process *controller = start_controller(world, "");
    struct shoot *shoots[MANY_DELETIONS];
    for (int i = 0; i < MANY_DELETIONS; i++) {
        shoots[i] = NEW_SHOOT(world, TEXT(world, "s%d", i));
        add_machine(shoots[i], TEXT(world, "machine-%d", i));
        delete_shoot(shoots[i]);
    }
    for (int i = 0; i < MANY_DELETIONS; i++)
        await_stuck(shoots[i], DEPENDENCIES, "machine-");
    stop_controller(controller);
    /* While any kind of cluster cannot be listed, all records are needed. */
    use_chart_values(
        world, "rbac.extraRules[0].apiGroups={cluster.x-k8s.io,infrastructure.cluster.x-k8s.io},"
               "rbac.extraRules[0].resources={*},rbac.extraRules[0].verbs={list}");
    limit_record_verbs(world, STRINGS("get"));
    const char *kubeconfig = chart_kubeconfig(world);

    const struct outcome listed =
        RUN_PLUGIN(world, STRINGS("list", "-o", "json"), .kubeconfig = kubeconfig);
    const struct outcome explained =
        RUN_PLUGIN(world, STRINGS("explain", shoots[0]->namespace), .kubeconfig = kubeconfig);

    assert_lacks(listed.errors, "Teardown");
    const json *rows = json_at(parse_yaml(world, listed.output), "items");
    assert_int_equal(json_count(rows), MANY_DELETIONS);
    JSON_EACH (row, rows)
        assert_string_equal(json_string(row, "phase"), "Releasing");
    assert_contains(explained.output, "phase Releasing");
    assert_lacks(TEXT(world, "%s%s", explained.output, explained.errors),
                 "cannot list resource \"teardowns");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(only_all_shows_live_and_deleted_clusters),
        WORLD_TEST(the_longest_deletion_comes_first_with_its_culprit),
        WORLD_TEST(a_deletion_that_nobody_works_on_says_so),
        WORLD_TEST(a_watch_prints_each_change_once),
        WORLD_TEST(without_the_crd_the_cause_comes_from_the_infrastructure),
        WORLD_TEST(a_non_admin_gets_their_clusters_where_gardener_is_not_installed),
        WORLD_TEST(a_watch_runs_the_credential_plugin_once),
        WORLD_TEST(list_and_explain_read_records_by_name),
    };
    return RUN_WORLD_TESTS(tests);
}
