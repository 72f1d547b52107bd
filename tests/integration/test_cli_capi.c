/* The plugin on Cluster API clusters. */
#include "tests/support/capi.h"
#include "tests/support/crds.h"
#include "tests/support/harness.h"
#include "tests/support/operator.h"
#include "tests/support/plugin.h"

#define HOOK "pre-terminate.delete.hook.machine.cluster.x-k8s.io/metal-teardown"
#define PAUSED(status)                                                          \
    "{conditions: [{type: Paused, status: '" status "', reason: R, message: m," \
    " lastTransitionTime: '2025-01-01T00:00:00Z'}]}"

static const struct kube_resource machines = {"cluster.x-k8s.io/v1beta2", "Machine", "machines",
                                              true};

/* With the operator's own credentials. Returns the output, which never speaks of Gardener. */
static const char *run(struct world *world, const char *arguments, int status)
{
    const struct outcome outcome =
        RUN_PLUGIN(world, text_split(world->arena, arguments, ' '),
                   .environment = STRINGS(TEXT(world, "METAL_API_URL=%s", world->metal_url),
                                          "METAL_API_HMAC=" MOCK_ADMIN_KEY));
    assert_status(outcome, status);
    const struct strings words = STRINGS("arden", "shoot", "seed");
    FOR_EACH (word, words) {
        assert_lacks(outcome.output, *word);
        assert_lacks(outcome.errors, *word);
    }
    return outcome.output;
}

static const char *listed_cause(struct world *world)
{
    return json_string(parse_yaml(world, run(world, "list -o json", 0)), "items[0].cause");
}

/* As a controller that has since stopped left it. */
static struct capi_cluster *adopted(struct capi_cluster *cluster)
{
    patch_object(cluster->world, cluster->infrastructure,
                 "{metadata: {finalizers: [" CAPMS_FINALIZER ", " OUR_CAPI_FINALIZER "]}}");
    leave_lease(cluster->world, "", 1);
    return cluster;
}

static void a_live_cluster_is_planned_by_either_name_without_gardener(struct world *world)
{
    struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "infra", .cluster_name = "prod");
    remove_api_group(world, &infrastructure_objects);
    const struct outcome listed = run_plugin(world, "list --all");
    assert_contains(listed.output, "team/infra");
    assert_string_equal(listed.errors, "");

    assert_contains(run(world, "plan prod", 0), "team/infra would delete cleanly");
    assert_contains(run(world, "plan infra", 0), cluster->address);
    assert_contains(run(world, "explain team/prod", 0), "team/infra is live");
    assert_contains(run(world, TEXT(world, "whois %s", cluster->address), 0), "team/infra");
    assert_contains(run_plugin(world, "explain team").errors, "no cluster or Teardown record");
    assert_contains(run_plugin(world, "plan prod").errors, "credentials of your own");
}

static void a_provider_that_sticks_is_explained_live_and_offline(struct world *world)
{
    struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "infra", .cluster_name = "prod");
    start_capi_controller(world, ELECTED);
    await_capi_finalizer(cluster);
    mock_remove(world->mock, MOCK_NETWORK, cluster->network);
    delete_capi_cluster(cluster);
    EVENTUALLY(text_equal(listed_cause(world), "ProviderHold"));

    const char *file = write_scratch_file(world, run(world, "snapshot prod", 0));
    const struct strings texts = STRINGS(run(world, "explain prod", 3),
                                         run(world, TEXT(world, "explain --from %s", file), 3));
    FOR_EACH (text, texts) {
        assert_contains(*text, cluster->network);
        assert_contains(*text, "patch MetalStackCluster infra -n team --type=merge -p "
                               "'{\"spec\":{\"nodeNetworkID\":null}}'");
        assert_lacks(*text, "ForeignFinalizer");
    }
    run(world, "retry prod --wait --timeout 10s", 3);
}

static void a_pause_holds_a_deletion_but_not_a_move(struct world *world)
{
    struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "prod", .is_paused = true);
    mark_capi_cluster_deleted(cluster);
    assert_string_equal(listed_cause(world), "Paused");
    assert_contains(run(world, "explain prod", 3), "get clusters.cluster.x-k8s.io -n team");

    patch_object(world, cluster->infrastructure,
                 "{metadata: {annotations: {clusterctl.cluster.x-k8s.io/delete-for-move: ''}}}");
    assert_contains(run(world, "explain prod", 0), "clusterctl is moving team/prod");
}

static void an_id_clash_names_the_other_cluster(struct world *world)
{
    struct capi_cluster *cluster = adopted(NEW_CAPI_CLUSTER(world, "prod", .cluster_name = "old"));
    NEW_CAPI_CLUSTER(world, "other", .cluster_name = "prod");
    delete_capi_cluster(cluster);

    assert_contains(run_plugin(world, "explain prod").errors, "fits several clusters");
    assert_contains(run(world, "explain team/prod", 3), "get MetalStackCluster other -n team");
}

static void only_its_own_machines_stall_a_cluster(struct world *world)
{
    install_crd(world, &machines);
    struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "infra", .cluster_name = "prod");
    const struct strings owners = STRINGS("prod", "prod2");
    FOR_EACH (owner, owners) {
        const char *name = TEXT(world, "%s-worker", *owner);
        apply_objects(world,
                      TEXT(world,
                           "{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, metadata: "
                           "{namespace: team, name: %s, labels: {cluster.x-k8s.io/cluster-name: "
                           "%s}, finalizers: [machine.cluster.x-k8s.io], annotations: {" HOOK
                           ": ''}}, spec: {clusterName: %s, bootstrap: {dataSecretName: x}, "
                           "infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: "
                           "MetalStackMachine, name: x}}}",
                           name, *owner, *owner));
        delete_object(world, KUBE_REF(&machines, "team", name));
    }
    mark_capi_cluster_deleted(cluster);

    const char *held = run(world, "explain prod -o json", 3);
    assert_contains(held, HOOK ", which is ours");
    assert_lacks(held, "prod2-worker");
    patch_object(world, KUBE_REF(&machines, "team", "prod-worker"),
                 "{metadata: {annotations: null}}");
    assert_contains(run(world, "explain prod -o json", 3),
                    "waits for finalizer machine.cluster.x-k8s.io");
    clear_objects(world, &machines);
}

static void an_operator_skips_and_releases_without_a_controller(struct world *world)
{
    struct capi_cluster *cluster =
        adopted(NEW_CAPI_CLUSTER(world, "infra", .cluster_name = "prod"));
    delete_capi_cluster(cluster);
    play_provider_deletion(cluster);

    run(world, TEXT(world, "skip prod %s --reason=kept", cluster->address), 0);
    assert_contains(run(world, "release prod --yes", 0), "ended Abandoned");
    assert_contains(run(world, "explain prod -o json", 3), "finalizer cluster.cluster.x-k8s.io");
    await_capi_gone(cluster);
    assert_true(has_ip(world, cluster->address));
    assert_false(has_ip(world, cluster->control_plane_ip));
    assert_contains(run(world, "explain prod", 0), "team/infra is deleted");
}

static void abandoning_leaves_the_network_to_the_provider(struct world *world)
{
    struct capi_cluster *cluster = adopted(NEW_CAPI_CLUSTER(world, "prod"));
    delete_capi_cluster(cluster);

    run(world, "abandon prod --yes --reason=test", 0);
    assert_false(has_capi_finalizer(cluster));
    assert_true(has_network(world, cluster->network));
    assert_contains(run(world, "explain prod", 3), "[ProviderHold]");
}

#define FORGET_NETWORK "-p '{\"spec\":{\"nodeNetworkID\":null}}'"

/* The explanation of "prod", which has this cause and holds out no hope. */
static const char *explain_stuck(struct world *world, const char *cause)
{
    const char *text = run(world, "explain prod -o wide", 3);
    assert_contains(text, TEXT(world, "[%s]", cause));
    assert_lacks(text, "may help");
    return text;
}

static void a_template_that_went_first_is_named_with_the_ways_out(struct world *world)
{
    clear_capi_firewalls(world);
    struct capi_cluster *cluster = adopted(NEW_CAPI_CLUSTER(world, "prod"));
    add_capi_firewall(cluster, "small");
    add_capi_machine(cluster, "firewall-1", true);
    delete_capi_cluster(cluster);
    delete_object(world, KUBE_REF(&capi_firewall_objects, "team", "prod"));
    assert_lacks(run(world, "explain prod", 3), "FirewallTemplateGone");

    delete_object(world, KUBE_REF(&capi_template_objects, "team", "small"));
    const char *text = explain_stuck(world, "FirewallTemplateGone");
    assert_contains(text, "team/small");
    assert_contains(text, "metalctl machine delete firewall-1");
    assert_contains(text,
                    "edit metalstackfirewalldeployments.infrastructure.cluster.x-k8s.io prod");
    clear_capi_firewalls(world);
}

static void a_held_network_shows_the_patch_before_and_after_giving_up(struct world *world)
{
    struct capi_cluster *cluster = adopted(NEW_CAPI_CLUSTER(world, "prod"));
    ADD_IP(world, .address = "10.1.0.9", .network = cluster->network, .is_static = true);
    delete_capi_cluster(cluster);
    const struct strings verbs =
        STRINGS("list", TEXT(world, "skip prod %s --reason=kept", cluster->network),
                "abandon prod --yes --reason=kept");
    FOR_EACH (verb, verbs) {
        run(world, *verb, 0);
        const char *text = explain_stuck(world, "NetworkInUse");
        assert_contains(text, "10.1.0.9");
        assert_contains(text, FORGET_NETWORK);
    }
    patch_object(world, cluster->infrastructure, "{spec: {nodeNetworkID: null}}");
    assert_lacks(run(world, "explain prod", 3), "NetworkInUse");
}

static void a_live_cluster_in_the_same_network_is_named(struct world *world)
{
    struct capi_cluster *cluster = adopted(NEW_CAPI_CLUSTER(world, "prod"));
    patch_object(
        world, cluster->infrastructure,
        TEXT(world, "{spec: {nodeNetworkID: %s}}", NEW_CAPI_CLUSTER(world, "other")->network));
    delete_capi_cluster(cluster);
    const char *text = explain_stuck(world, "NetworkInUse");
    assert_contains(text, "team/other");
    assert_contains(text, FORGET_NETWORK);
}

static void assert_remedy(struct world *world, const char *cause, const char *remedy)
{
    const char *text = explain_stuck(world, cause);
    assert_contains(text, remedy);
    assert_lacks(text, "machine delete");
}

static void a_provider_that_cannot_start_gets_its_remedy_and_no_wipe(struct world *world)
{
    struct capi_cluster *cluster = adopted(NEW_CAPI_CLUSTER(world, "prod", .is_paused = true));
    add_capi_machine(cluster, "firewall-1", true);
    delete_capi_cluster(cluster);
    patch_status(world, cluster->infrastructure, PAUSED("True"));
    assert_remedy(world, "Paused", "annotate MetalStackCluster prod -n team");
    patch_object(world, cluster->cluster, "{spec: {paused: false}}");
    assert_remedy(world, "UnpauseMissed", "annotate MetalStackCluster prod -n team");
    patch_status(world, cluster->infrastructure, PAUSED("False"));
    assert_contains(run(world, "explain prod", 3), "may help");

    patch_object(world, cluster->cluster, "{metadata: {finalizers: null}}");
    assert_remedy(world, "OwnerGone", "edit MetalStackCluster prod -n team");
    patch_object(world, cluster->infrastructure, "{spec: {firewallDeploymentRef: null}}");
    assert_remedy(world, "FirewallRefUnset", "{\"firewallDeploymentRef\":{\"name\":");
}

static void a_cluster_without_its_metal_stack_cluster_says_what_it_waits_for(struct world *world)
{
    struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "infra", .cluster_name = "prod");
    refer_to_capi_infrastructure(cluster);
    patch_object(world, cluster->infrastructure, "{metadata: {finalizers: null}}");
    delete_capi_infrastructure(cluster);
    assert_contains(run(world, "explain prod", 0), "team/infra is live");

    patch_object(world, cluster->cluster, "{metadata: {finalizers: [example.org/backup]}}");
    mark_capi_cluster_deleted(cluster);
    assert_contains(run(world, "list", 0), "team/infra");
    assert_contains(run(world, "explain prod -o json", 3),
                    "waits for finalizer example.org/backup");
    patch_object(world, cluster->cluster, "{spec: {infrastructureRef: null, paused: true}}");
    assert_contains(explain_stuck(world, "Paused"), "team/prod is blocked");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_live_cluster_is_planned_by_either_name_without_gardener),
        WORLD_TEST(a_provider_that_sticks_is_explained_live_and_offline),
        WORLD_TEST(a_pause_holds_a_deletion_but_not_a_move),
        WORLD_TEST(an_id_clash_names_the_other_cluster),
        WORLD_TEST(only_its_own_machines_stall_a_cluster),
        WORLD_TEST(an_operator_skips_and_releases_without_a_controller),
        WORLD_TEST(abandoning_leaves_the_network_to_the_provider),
        WORLD_TEST(a_template_that_went_first_is_named_with_the_ways_out),
        WORLD_TEST(a_held_network_shows_the_patch_before_and_after_giving_up),
        WORLD_TEST(a_live_cluster_in_the_same_network_is_named),
        WORLD_TEST(a_provider_that_cannot_start_gets_its_remedy_and_no_wipe),
        WORLD_TEST(a_cluster_without_its_metal_stack_cluster_says_what_it_waits_for),
    };
    return RUN_WORLD_TESTS(tests);
}
