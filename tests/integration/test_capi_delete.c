/* Deleting a Cluster API cluster beside the metal-stack provider, whose part the test plays. */
#include "tests/support/capi.h"
#include "tests/support/leftovers.h"
#include "tests/support/step_bench.h"

#define PROVIDER_WAIT "provider has its finalizer"

static const struct kube_resource config_maps = {"v1", "ConfigMap", "configmaps", true};

static const char *phase_of(const struct capi_cluster *cluster)
{
    return json_string(find_capi_record(cluster), "status.phase");
}

static void begin_deletion(const struct capi_cluster *cluster)
{
    await_capi_finalizer(cluster);
    delete_capi_cluster(cluster);
}

static void tear_down(const struct capi_cluster *cluster)
{
    begin_deletion(cluster);
    finish_capi_deletion(cluster);
    assert_false(has_ip(cluster->world, cluster->address));
    assert_false(has_ip(cluster->world, cluster->control_plane_ip));
    assert_string_equal(phase_of(cluster), "Done");
}

static void add_network(struct world *world, const char *id, int number, const char *labels)
{
    merge_metal(world, TEXT(world,
                            "networks: [{id: %s, prefixes: [10.%d.0.0/22], projectid: " TEST_PROJECT
                            ", partitionid: " TEST_PARTITION ", labels: {%s}}]",
                            id, number, labels));
}

/* Without the times at which objects last changed. */
static const char *metal_state(struct world *world)
{
    json *state = parse_yaml(world, mock_dump(world->mock, world->arena));
    json *ips = json_new_array(world->arena);
    JSON_EACH (ip, json_at(state, "ips")) {
        json *copy = parse_yaml(world, json_print(world->arena, ip));
        json_remove(copy, "changed");
        json_append_copy(ips, copy);
    }
    json_remove(state, "ips");
    return TEXT(world, "%s %s", json_print(world->arena, ips), json_print(world->arena, state));
}

static void a_deletion_leaves_metal_as_it_was_before_the_cluster(struct world *world)
{
    const char *reserved = ADD_IP(world, .is_static = true, .tags = STRINGS("owner=ops"));
    ADD_IP(world, .tags = STRINGS("owner=someone-else"));
    const char *before = metal_state(world);
    const struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "prod");
    ADD_IP(world, .address = reserved, .is_static = true,
           .tags = STRINGS("owner=ops", capi_service_tag(cluster, "mail")));
    /* This one would make the provider's own network free fail. */
    const char *internal = ADD_IP(world, .address = "10.1.0.9", .network = cluster->network,
                                  .tags = STRINGS(capi_service_tag(cluster, "internal")));
    patch_status(world, cluster->infrastructure, "{ready: true}");
    start_capi_controller(world, "");
    begin_deletion(cluster);

    await_capi_blocker(cluster, PROVIDER_WAIT);
    assert_false(has_ip(world, cluster->address) || has_ip(world, internal));
    assert_false(has_ip(world, cluster->control_plane_ip));
    assert_true(has_capi_finalizer(cluster));
    assert_string_equal(
        json_print(world->arena, json_at(get_object(world, cluster->infrastructure), "status")),
        "{\"ready\":true}");
    assert_int_equal(writes_naming(world, cluster->network), 0);

    finish_capi_deletion(cluster);
    assert_string_equal(metal_state(world), before);
    assert_string_equal(phase_of(cluster), "Done");
    assert_contains(capi_events(cluster, "Released"), cluster->address);
    assert_string_equal(capi_events(cluster, "Blocked"), "");
    assert_string_equal(capi_events(cluster, "LeftBehind"), "");
}

static void the_address_in_the_spec_is_left_to_the_provider(struct world *world)
{
    const struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "prod");
    patch_object(world, cluster->infrastructure,
                 TEXT(world, "{spec: {controlPlaneIP: %s}}", cluster->control_plane_ip));
    struct controller_process *controller = start_capi_controller(world, QUICK_RETRY);
    begin_deletion(cluster);
    await_capi_blocker(cluster, PROVIDER_WAIT);
    assert_false(has_ip(world, cluster->address));
    await_fresh_run(controller, "metalstackcluster");
    assert_int_equal(writes_naming(world, cluster->control_plane_ip), 0);
    finish_capi_deletion(cluster);
    assert_int_equal(writes_naming(world, cluster->control_plane_ip), 1);
    assert_string_equal(phase_of(cluster), "Done");
}

static void machines_and_firewalls_go_first(struct world *world)
{
    const struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "prod");
    add_capi_machine(cluster, "worker-1", false);
    add_capi_machine(cluster, "firewall-1", true);
    struct controller_process *controller = start_capi_controller(world, QUICK_RETRY);
    begin_deletion(cluster);
    await_capi_blocker(cluster, "worker-1");
    EVENTUALLY(text_contains(capi_events(cluster, "Waiting"), "worker-1"));
    assert_true(mock_remove(world->mock, MOCK_MACHINE, "worker-1"));
    await_capi_blocker(cluster, "firewall-1");
    await_fresh_run(controller, "metalstackcluster");
    assert_int_equal(metal_writes(world), 0);
    assert_true(mock_remove(world->mock, MOCK_MACHINE, "firewall-1"));
    finish_capi_deletion(cluster);
    assert_int_equal(mock_count(world->mock, MOCK_IP), 0);
    assert_string_equal(capi_events(cluster, "Blocked"), "");
}

static void a_further_network_goes_after_the_provider_and_before_the_steps(struct world *world)
{
    const struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "prod", .labels = "{tier: a}");
    add_network(world, "forgotten", 50, CLUSTER_ID_KEY ": team.prod");
    add_network(world, "unlabelled", 51, "");
    const struct kube_ref swept = KUBE_REF(&config_maps, "team", "notes");
    clear_objects(world, &config_maps);
    apply_objects(world, "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: team,"
                         " name: notes, labels: {swept-by: prod}, finalizers: [example.org/a]}}");
    add_policy(world, "a",
               "clusterSelector: {matchLabels: {tier: a}}, postDelete: [" CAPI_SWEEP "]");
    allow_capi_sweeps(world);
    struct controller_process *controller = start_capi_controller_as_is(world, QUICK_RETRY);
    begin_deletion(cluster);
    await_capi_blocker(cluster, PROVIDER_WAIT);
    await_fresh_run(controller, "metalstackcluster");
    assert_true(has_network(world, "forgotten") && is_untouched(world, swept));

    play_provider_deletion(cluster);
    EVENTUALLY(!is_untouched(world, swept));
    assert_false(has_network(world, "forgotten"));
    assert_true(has_capi_finalizer(cluster));
    stop_holding(world, swept);
    await_capi_gone(cluster);
    assert_true(has_network(world, "unlabelled"));
    assert_string_equal(phase_of(cluster), "Done");
}

static void a_static_address_that_blocks_the_provider_is_named(struct world *world)
{
    const struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "prod");
    ADD_IP(world, .address = "10.1.0.9", .network = cluster->network, .is_static = true);
    start_capi_controller(world, "");
    begin_deletion(cluster);
    await_capi_blocker(cluster, "10.1.0.9");
    EVENTUALLY(text_contains(capi_events(cluster, "Blocked"), "10.1.0.9"));
    assert_int_equal(writes_naming(world, "10.1.0.9"), 0);
}

static void clusters_with_similar_names_lose_nothing(struct world *world)
{
    const struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "prod");
    const struct capi_cluster *longer = NEW_CAPI_CLUSTER(world, "prod2");
    const struct capi_cluster *elsewhere = NEW_CAPI_CLUSTER(world, "prod", .namespace = "a-team");
    add_capi_machine(longer, "worker-1", false);
    const char *shared = ADD_IP(
        world, .tags = STRINGS(capi_service_tag(cluster, "web"), capi_service_tag(longer, "web")));
    start_capi_controller(world, "");
    tear_down(cluster);
    assert_capi_lost_nothing(longer);
    assert_capi_lost_nothing(elsewhere);
    assert_string_equal(ip_tags(world, shared), capi_service_tag(longer, "web"));
}

static void a_new_cluster_of_the_same_name_loses_nothing(struct world *world)
{
    const struct capi_cluster *first = NEW_CAPI_CLUSTER(world, "prod");
    struct controller_process *controller = start_capi_controller(world, "");
    tear_down(first);
    /* The fixture fills the mock before it makes the objects, which the provider never does. */
    stop_controller(controller);
    const struct capi_cluster *second = NEW_CAPI_CLUSTER(world, "prod");
    start_capi_controller_as_is(world, QUICK_PASSES "--orphan-min-age=1ms");
    await_capi_finalizer(second);
    await_capi_pass(world);
    assert_capi_lost_nothing(second);
    assert_null(find_capi_record(second));

    mark_capi_cluster_deleted(second);
    await_capi_pass(world);
    assert_capi_lost_nothing(second);
    delete_capi_infrastructure(second);
    await_capi_blocker(second, PROVIDER_WAIT);
    await_capi_pass(world);
    finish_capi_deletion(second);
    assert_string_equal(phase_of(second), "Done");
    assert_string_equal(recorded_resource(world, find_capi_record(first), second->address), "");
    assert_contains(recorded_resource(world, find_capi_record(second), second->address), "Done");
}

static void claims_under_the_clusters_own_name_are_released_too(struct world *world)
{
    const struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "infra", .cluster_name = "prod");
    start_capi_controller(world, "");
    tear_down(cluster);
}

static void an_id_that_a_live_cluster_shares_blocks_the_release(struct world *world)
{
    const struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "infra", .cluster_name = "prod");
    NEW_CAPI_CLUSTER(world, "prod", .cluster_name = "other");
    start_capi_controller(world, "");
    begin_deletion(cluster);
    await_capi_blocker(cluster, "team/prod also claims");
    assert_int_equal(metal_writes(world), 0);
}

static void the_collector_leaves_an_abandoned_clusters_network_to_the_provider(struct world *world)
{
    const struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "prod");
    add_network(world, "forgotten", 50, CLUSTER_ID_KEY ": team.prod");
    patch_object(world, cluster->infrastructure,
                 TEXT(world, "{spec: {controlPlaneIP: %s}}", cluster->control_plane_ip));
    start_capi_controller(world, QUICK_PASSES);
    begin_deletion(cluster);
    patch_object(world, cluster->infrastructure,
                 "{metadata: {annotations: {metal-teardown.dev/abandon: in a hurry}}}");
    EVENTUALLY(!has_capi_finalizer(cluster));
    await_capi_pass(world);
    assert_true(has_network(world, "forgotten") && has_ip(world, cluster->control_plane_ip));
    assert_string_equal(phase_of(cluster), "Abandoned");
    finish_capi_deletion(cluster);
    EVENTUALLY(!has_network(world, "forgotten"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_deletion_leaves_metal_as_it_was_before_the_cluster),
        WORLD_TEST(the_address_in_the_spec_is_left_to_the_provider),
        WORLD_TEST(machines_and_firewalls_go_first),
        WORLD_TEST(a_further_network_goes_after_the_provider_and_before_the_steps),
        WORLD_TEST(a_static_address_that_blocks_the_provider_is_named),
        WORLD_TEST(clusters_with_similar_names_lose_nothing),
        WORLD_TEST(a_new_cluster_of_the_same_name_loses_nothing),
        WORLD_TEST(claims_under_the_clusters_own_name_are_released_too),
        WORLD_TEST(an_id_that_a_live_cluster_shares_blocks_the_release),
        WORLD_TEST(the_collector_leaves_an_abandoned_clusters_network_to_the_provider),
    };
    return RUN_WORLD_TESTS(tests);
}
