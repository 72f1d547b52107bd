/* A policy's holdMachines. The test plays Cluster API's Machine controller. */
#include <string.h>

#include "tests/support/capi.h"
#include "tests/support/crds.h"
#include "tests/support/examples.h"

#define HOOK "pre-terminate.delete.hook.machine.cluster.x-k8s.io/metal-teardown"
#define OTHER_HOOK "pre-terminate.delete.hook.machine.cluster.x-k8s.io/other"

static const struct kube_resource machines = {"cluster.x-k8s.io/v1beta2", "Machine", "machines",
                                              true};
static const struct kube_resource policies = {"metal-teardown.dev/v1alpha1", "TeardownPolicy",
                                              "teardownpolicies", false};
static const struct kube_resource leases = {"coordination.k8s.io/v1", "Lease", "leases", true};

#define MACHINE(name) KUBE_REF(&machines, "team", (name))
#define POLICY KUBE_REF(&policies, NULL, "hold")
#define STUBBORN_LEASE KUBE_REF(&leases, "team", "stubborn")

static void install_machines(struct world *world)
{
    install_crd(world, &machines);
    clear_objects(world, &machines);
}

static void add_machine(struct world *world, const char *name, const char *cluster)
{
    apply_objects(world, TEXT(world,
                              "apiVersion: cluster.x-k8s.io/v1beta2\n"
                              "kind: Machine\n"
                              "metadata:\n"
                              "  name: %s\n"
                              "  namespace: team\n"
                              "  labels: {cluster.x-k8s.io/cluster-name: %s}\n"
                              "  annotations: {" OTHER_HOOK ": theirs}\n"
                              "  finalizers: [cluster.x-k8s.io/machine]\n",
                              name, cluster));
}

static bool is_held(struct world *world, const char *name)
{
    const json *machine = get_object(world, MACHINE(name));
    assert_true(kube_has_annotation(machine, OTHER_HOOK));
    return kube_has_annotation(machine, HOOK);
}

/* The cluster "prod" with the Machine "one", and a step that waits for STUBBORN_LEASE to go. */
static struct capi_cluster *prepare(struct world *world, const char *timeout)
{
    install_machines(world);
    struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "infra", .cluster_name = "prod");
    add_machine(world, "one", "prod");
    if (find_object(world, STUBBORN_LEASE) != NULL)
        patch_object(world, STUBBORN_LEASE, "{metadata: {finalizers: null}}");
    apply_objects(world, TEXT(world,
                              "apiVersion: coordination.k8s.io/v1\n"
                              "kind: Lease\n"
                              "metadata: {name: stubborn, namespace: team,"
                              " finalizers: [example.org/wait]}\n"
                              "---\n"
                              "apiVersion: metal-teardown.dev/v1alpha1\n"
                              "kind: TeardownPolicy\n"
                              "metadata: {name: hold}\n"
                              "spec:\n"
                              "  cluster: team/prod\n"
                              "  holdMachines: true\n"
                              "  preDelete:\n"
                              "  - name: wait\n"
                              "    timeout: %s\n"
                              "    sweep: {apiVersion: coordination.k8s.io/v1, kind: Lease,"
                              " namespace: team, name: stubborn}\n",
                              timeout));
    use_chart_values(world, CAPI_CHART_VALUES
                     ",rbac.extraRules[0].apiGroups[0]=coordination.k8s.io"
                     ",rbac.extraRules[0].resources[0]=leases,rbac.extraRules[0].verbs[0]=*");
    return cluster;
}

static struct capi_cluster *start_holding(struct world *world, const char *timeout)
{
    struct capi_cluster *cluster = prepare(world, timeout);
    start_capi_controller_as_is(world, QUICK_RETRY);
    EVENTUALLY(is_held(world, "one"));
    return cluster;
}

static void begin_deletion(struct capi_cluster *cluster)
{
    mark_capi_cluster_deleted(cluster);
    delete_object(cluster->world, MACHINE("one"));
    EVENTUALLY(kube_is_deleting(get_object(cluster->world, STUBBORN_LEASE)));
}

/* Sends a Machine that must lose its hook through the same watch and the same one worker. */
static void await_earlier_machines_seen(struct world *world, const char *cluster)
{
    add_machine(world, "marker", cluster);
    patch_object(world, MACHINE("marker"), "metadata: {annotations: {" HOOK ": metal-teardown}}");
    EVENTUALLY(!is_held(world, "marker"));
    await_empty_queue(world->controllers.items[0], "holdmachines");
}

static void machines_are_held_without_an_owner_reference(struct world *world)
{
    struct capi_cluster *cluster = prepare(world, "1h");
    refer_to_capi_infrastructure(cluster);
    patch_object(world, cluster->infrastructure, "metadata: {ownerReferences: null}");
    start_capi_controller_as_is(world, QUICK_RETRY);
    EVENTUALLY(is_held(world, "one"));
    begin_deletion(cluster);
    assert_true(is_held(world, "one"));
    patch_object(world, STUBBORN_LEASE, "{metadata: {finalizers: null}}");
    EVENTUALLY(!is_held(world, "one"));
}

static void a_cluster_that_an_old_cache_lacks_keeps_its_hooks(struct world *world)
{
    static const struct kube_resource roles = {"rbac.authorization.k8s.io/v1", "ClusterRole",
                                               "clusterroles", false};
    const struct kube_ref role = KUBE_REF(&roles, NULL, "metal-teardown");
    struct capi_cluster *cluster = prepare(world, "1h");
    struct controller_process *controller = launch_controller(
        world, "--controllers=metalstackcluster " QUICK_RETRY,
        STRINGS(TEXT(world, "METAL_API_URL=%s", world->metal_url), "METAL_API_HMAC=" MOCK_ADMIN_KEY,
                "METAL_TEARDOWN_WATCH_TIMEOUT=1s"));
    EVENTUALLY(is_held(world, "one"));
    json *rules = json_copy(world->arena, json_at(get_object(world, role), "rules"));
    assert_string_equal(json_string(rules->child, "resources[0]"), "metalstackclusters");
    json_set_strings(rules->child, "verbs", STRINGS("get", "patch"));
    patch_object(world, role, TEXT(world, "rules: %s", json_print(world->arena, rules)));
    /* The fleet and the hold each have a watch. */
    const char *first = NULL, *refusal = "cannot watch, and";
    EVENTUALLY((first = strstr(controller_log(controller), refusal)) != NULL &&
               text_contains(first + 1, refusal));

    NEW_CAPI_CLUSTER(world, "arrived");
    add_machine(world, "two", "arrived");
    patch_object(world, MACHINE("two"), "metadata: {annotations: {" HOOK ": metal-teardown}}");
    /* A deletion is read afresh and goes on. The one worker has seen "two" by its end. */
    begin_deletion(cluster);
    patch_object(world, STUBBORN_LEASE, "{metadata: {finalizers: null}}");
    EVENTUALLY(!is_held(world, "one"));
    assert_true(is_held(world, "two"));
}

static void a_live_clusters_machines_follow_the_policy(struct world *world)
{
    start_holding(world, "5m");
    await_capi_finalizer(NEW_CAPI_CLUSTER(world, "prod2"));
    add_machine(world, "foreign", "prod2");
    add_machine(world, "two", "prod");
    EVENTUALLY(is_held(world, "two"));
    assert_false(is_held(world, "foreign"));

    delete_object(world, MACHINE("two"));
    EVENTUALLY(!is_held(world, "two"));
    assert_true(is_held(world, "one"));

    patch_object(world, POLICY, "{spec: {holdMachines: false}}");
    EVENTUALLY(!is_held(world, "one"));
}

static void machines_are_held_until_the_steps_end_even_without_the_policy(struct world *world)
{
    struct capi_cluster *cluster = prepare(world, "5m");
    struct controller_process *controller = start_capi_controller_as_is(world, "");
    EVENTUALLY(is_held(world, "one"));
    begin_deletion(cluster);
    delete_object(world, POLICY);
    await_fresh_run(controller, "holdmachines");
    assert_true(is_held(world, "one"));
    patch_object(world, STUBBORN_LEASE, "{metadata: {finalizers: null}}");
    EVENTUALLY(!is_held(world, "one"));
}

static void a_blocking_step_holds_machines_only_until_its_deadline(struct world *world)
{
    struct capi_cluster *cluster = start_holding(world, "1s");
    add_machine(world, "two", "prod");
    EVENTUALLY(is_held(world, "two"));
    begin_deletion(cluster);
    EVENTUALLY(!is_held(world, "one") && !is_held(world, "two"));
    await_earlier_machines_seen(world, "prod");
    assert_false(is_held(world, "two"));
}

static void the_hold_lasts_when_both_objects_are_deleted_together(struct world *world)
{
    struct capi_cluster *cluster = start_holding(world, "5m");
    delete_capi_infrastructure(cluster);
    begin_deletion(cluster);
    await_earlier_machines_seen(world, "absent");
    assert_true(is_held(world, "one"));
    patch_object(world, STUBBORN_LEASE, "{metadata: {finalizers: null}}");
    EVENTUALLY(!is_held(world, "one"));
}

static void set_workload_kubeconfig(struct world *world, const char *text)
{
    json *secret = parse_yaml(
        world,
        "{apiVersion: v1, kind: Secret, metadata: {namespace: team, name: prod-kubeconfig}}");
    json_set_string(secret, "stringData.value", text);
    apply_objects(world, json_print(world->arena, secret));
}

static void await_step(const struct capi_cluster *cluster, const char *state)
{
    EVENTUALLY(text_equal(json_string(find_capi_record(cluster), "status.steps[0].state"), state));
}

/* The test's API server is also the workload cluster. */
static void a_workload_step_is_missed_only_without_machines_and_an_answer(struct world *world)
{
    struct capi_cluster *cluster = prepare(world, "1h");
    patch_object(world, POLICY,
                 "spec: {preDelete: [{name: wait, timeout: 1h, sweep: {in: Workload, apiVersion:"
                 " coordination.k8s.io/v1, kind: Lease, namespace: team, name: stubborn}}]}");
    patch_object(world, cluster->infrastructure,
                 "{metadata: {finalizers: [" OUR_CAPI_FINALIZER "]}}");
    set_workload_kubeconfig(world, "broken");
    delete_capi_cluster(cluster);
    use_chart_values(world, CAPI_CHART_VALUES ",rbac.kubeconfigSecrets=true");
    struct controller_process *controller = start_capi_controller_as_is(world, QUICK_RETRY);
    await_step(cluster, "Failing");

    set_workload_kubeconfig(world, read_text(world, cluster_file(world, "kubeconfig")));
    EVENTUALLY(kube_is_deleting(get_object(world, STUBBORN_LEASE)));
    clear_objects(world, &machines);
    await_fresh_run(controller, "metalstackcluster");
    await_step(cluster, "Running");

    set_workload_kubeconfig(world, "broken");
    await_step(cluster, "Missed");
}

static void a_paused_clusters_machines_are_not_written(struct world *world)
{
    struct capi_cluster *cluster = start_holding(world, "5m");
    patch_object(world, cluster->cluster, "{spec: {paused: true}}");
    add_machine(world, "two", "prod");
    delete_object(world, MACHINE("one"));
    await_earlier_machines_seen(world, "absent");
    assert_true(is_held(world, "one") && !is_held(world, "two"));
    patch_object(world, cluster->cluster, "{spec: {paused: false}}");
    EVENTUALLY(!is_held(world, "one") && is_held(world, "two"));
}

static void a_dry_run_holds_nothing(struct world *world)
{
    struct capi_cluster *cluster = prepare(world, "5m");
    patch_object(world, cluster->infrastructure,
                 "{metadata: {finalizers: [" OUR_CAPI_FINALIZER "]}}");
    NEW_CAPI_CLUSTER(world, "marker"); /* lacks the finalizer, and so is queued */
    struct controller_process *controller = start_capi_controller_as_is(world, "--dry-run");
    await_empty_queue(controller, "metalstackcluster");
    /* Every queue is made before the first run. */
    assert_lacks(controller_metrics(controller), "holdmachines");
    assert_false(is_held(world, "one"));
}

/* Last, so that it leaves the API server as it was. */
static void a_missing_machine_crd_is_no_cause_for_a_warning(struct world *world)
{
    struct capi_cluster *cluster = prepare(world, "5m");
    uninstall_crd(world, &machines);
    struct controller_process *controller = start_capi_controller_as_is(world, "");
    await_capi_finalizer(cluster);
    EVENTUALLY(text_contains(controller_log(controller), "\"not installed\",\"kind\":\"Machine\""));
    assert_lacks(controller_log(controller), "warning");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_live_clusters_machines_follow_the_policy),
        WORLD_TEST(a_cluster_that_an_old_cache_lacks_keeps_its_hooks),
        WORLD_TEST(machines_are_held_without_an_owner_reference),
        WORLD_TEST(machines_are_held_until_the_steps_end_even_without_the_policy),
        WORLD_TEST(a_blocking_step_holds_machines_only_until_its_deadline),
        WORLD_TEST(the_hold_lasts_when_both_objects_are_deleted_together),
        WORLD_TEST(a_workload_step_is_missed_only_without_machines_and_an_answer),
        WORLD_TEST(a_paused_clusters_machines_are_not_written),
        WORLD_TEST(a_dry_run_holds_nothing),
        WORLD_TEST(a_missing_machine_crd_is_no_cause_for_a_warning),
    };
    return RUN_WORLD_TESTS(tests);
}
