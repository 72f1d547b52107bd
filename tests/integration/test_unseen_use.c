/* Use that no tag shows: what the controller keeps, and what the plugin says about it. */
#include "tests/support/capi.h"
#include "tests/support/leftovers.h"
#include "tests/support/plugin.h"

#define MACHINE_TAG "machine.metal-stack.io/id="

static const char *plugin_says(struct world *world, struct strings arguments)
{
    return RUN_PLUGIN(world, arguments,
                      .environment = STRINGS(TEXT(world, "METAL_API_URL=%s", world->metal_url),
                                             "METAL_API_HMAC=" MOCK_ADMIN_KEY))
        .output;
}

static void add_machine_in(struct world *world, const char *network, const char *id,
                           const char *tags)
{
    merge_metal(world,
                TEXT(world,
                     "machines: [{id: %s, tags: [%s], allocation: {name: node, role: machine,"
                     " project: " TEST_PROJECT ", networks: [{networkid: %s}]}}]",
                     id, tags, network));
}

static void begin_deletion(const struct capi_cluster *cluster)
{
    start_capi_controller(cluster->world, QUICK_RETRY);
    await_capi_finalizer(cluster);
    delete_capi_cluster(cluster);
}

static void a_machine_that_only_our_network_shows_holds_back_all_frees(struct world *world)
{
    const struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "prod");
    add_machine_in(world, cluster->network, "untagged", "");
    begin_deletion(cluster);
    await_capi_blocker(cluster, "untagged");
    assert_int_equal(metal_writes(world), 0);
    const char *advice = plugin_says(world, STRINGS("explain", "team/prod"));
    assert_contains(advice, "machine describe untagged");
    assert_lacks(advice, "machine delete");

    assert_true(mock_remove(world->mock, MOCK_MACHINE, "untagged"));
    finish_capi_deletion(cluster);
    assert_false(has_ip(world, cluster->address));
}

static void a_live_clusters_control_plane_address_is_kept(struct world *world)
{
    const struct capi_cluster *blue = NEW_CAPI_CLUSTER(world, "blue");
    const struct capi_cluster *green = NEW_CAPI_CLUSTER(world, "green");
    patch_object(world, green->infrastructure,
                 TEXT(world, "{spec: {controlPlaneIP: %s}}", blue->control_plane_ip));
    begin_deletion(blue);
    await_capi_finalizer(green);
    mark_capi_cluster_deleted(green); /* its machines still drain through that address */
    EVENTUALLY(find_capi_record(green) != NULL);
    finish_capi_deletion(blue);

    assert_false(has_ip(world, blue->address));
    assert_int_equal(writes_naming(world, blue->control_plane_ip), 0);
    const json *status = json_at(find_capi_record(blue), "status");
    assert_string_equal(json_string(status, "phase"), "Abandoned");
    assert_contains(json_print(world->arena, status), "control plane address of team/green");
}

static void an_id_that_is_in_use_elsewhere_blocks_until_a_skip_decides(struct world *world)
{
    const struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "prod");
    merge_metal(world,
                "networks: [{id: theirs, prefixes: [10.50.0.0/22], projectid: " TEST_PROJECT
                ", partitionid: " TEST_PARTITION ", labels: {" CLUSTER_ID_KEY ": team.prod}}]");
    add_machine_in(world, "theirs", "their-node", CAPMS_PREFIX "/cluster-resource=team.prod");
    begin_deletion(cluster);
    await_capi_blocker(cluster, "may have the same id");
    const char *advice = plugin_says(world, STRINGS("explain", "team/prod"));
    assert_contains(advice, "[AmbiguousID]");
    assert_contains(advice, cluster->network);
    assert_contains(advice, "skip team/prod theirs");
    assert_lacks(advice, "machine delete");

    /* The provider frees our network and forgets it, which leaves only theirs. */
    play_provider_deletion(cluster);
    assert_contains(plugin_says(world, STRINGS("explain", "team/prod", "-o", "json")),
                    TEXT(world, "the cluster's node network %s", cluster->network));
    assert_lacks(plugin_says(world, STRINGS("explain", "team/prod")), "machine delete");

    assert_contains(plugin_says(world, STRINGS("skip", "team/prod", "theirs", "--reason", "x")),
                    "Skipped theirs");
    await_capi_gone(cluster);
    assert_string_equal(json_string(find_capi_record(cluster), "status.phase"), "Abandoned");
    assert_true(has_network(world, "theirs"));
    assert_int_equal(writes_naming(world, cluster->address), 0);
}

static void whois_names_the_machine_and_the_cluster_of_a_nodes_address(struct world *world)
{
    const struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "prod");
    add_capi_machine(cluster, "m1", false);
    add_machine_in(world, cluster->network, "m2",
                   TEXT(world, CLUSTER_ID_KEY "=%s", cluster->network));
    for (int i = 1; i <= 2; i++) {
        const char *address =
            ADD_IP(world, .address = TEXT(world, "10.1.0.%d", i), .network = cluster->network,
                   .tags = STRINGS(TEXT(world, MACHINE_TAG "m%d", i)));
        assert_contains(plugin_says(world, STRINGS("whois", address)),
                        TEXT(world, "Used by machine m%d", i));
        const json *match =
            json_at(parse_yaml(world, plugin_says(world, STRINGS("whois", address, "-o", "json"))),
                    "matches[0]");
        assert_string_equal(json_string(match, "machines[0].id"), TEXT(world, "m%d", i));
        assert_int_equal(json_count(json_at(match, "claims")), 1);
        assert_string_equal(json_string(match, "claims[0].cluster"), "team/prod");
    }
}

static void no_advice_frees_an_address_that_has_a_machine_tag(struct world *world)
{
    const struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "prod");
    ADD_IP(world, .address = "10.1.0.1", .network = cluster->network, .is_static = true);
    ADD_IP(world, .address = "10.1.0.2", .network = cluster->network, .is_static = true,
           .tags = STRINGS(MACHINE_TAG "m"));
    ADD_IP(world, .address = "10.1.0.3", .network = cluster->network, .project = "project-b",
           .tags = STRINGS(MACHINE_TAG "m"));
    begin_deletion(cluster);

    const char *advice = plugin_says(world, STRINGS("explain", "team/prod", "-o", "json"));

    assert_contains(advice, "ip delete 10.1.0.1");
    assert_lacks(advice, "ip delete 10.1.0.2");
    assert_lacks(advice, "ip delete 10.1.0.3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_machine_that_only_our_network_shows_holds_back_all_frees),
        WORLD_TEST(a_live_clusters_control_plane_address_is_kept),
        WORLD_TEST(an_id_that_is_in_use_elsewhere_blocks_until_a_skip_decides),
        WORLD_TEST(whois_names_the_machine_and_the_cluster_of_a_nodes_address),
        WORLD_TEST(no_advice_frees_an_address_that_has_a_machine_tag),
    };
    return RUN_WORLD_TESTS(tests);
}
