/* `explain` names the culprit, and the command that deals with it. */
#include <string.h>

#include "tests/support/harness.h"
#include "tests/support/plugin.h"

#define BLOCKED 3
#define DEPENDENCIES "ERR_RETRYABLE_INFRA_DEPENDENCIES"
#define ALPHA(shoot) TEXT((shoot)->world, "%s/alpha", (shoot)->namespace)

static const char *explain(struct world *world, int status)
{
    const struct outcome outcome = run_plugin(world, "explain alpha");
    assert_status(outcome, status);
    return outcome.output;
}

static const char *delete_and_explain(struct shoot *shoot)
{
    delete_shoot(shoot);
    const char *text = explain(shoot->world, BLOCKED);
    assert_int_equal(metal_writes(shoot->world), 0);
    return text;
}

static size_t count(const char *text, const char *part)
{
    size_t found = 0;
    for (text = strstr(text, part); text != NULL; text = strstr(text + 1, part))
        found++;
    return found;
}

static void a_locked_firewall_is_named(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_machine(shoot, "fw-1");
    merge_metal(world, "machines: [{id: fw-1, state: {value: LOCKED},"
                       " allocation: {project: " TEST_PROJECT ", role: firewall, name: gate}}]");

    const char *text = delete_and_explain(shoot);

    assert_contains(text, "firewall fw-1 (gate) [MachineAllocated]");
    assert_contains(text, "metalctl machine lock fw-1 --remove\n");
}

static void a_static_address_is_named_once_and_dated_by_the_record(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *holder = add_static_node_ip(shoot);
    start_controller(world, "");
    delete_shoot(shoot);
    await_stuck(shoot, DEPENDENCIES, holder);
    EVENTUALLY(text_contains(run_plugin(world, "explain alpha -o yaml").output, "seenBy: Both"));

    const char *text = explain(world, BLOCKED);

    assert_contains(text, TEXT(world, "─ network %s (%s)\n", shoot->network, shoot->node_cidr));
    assert_contains(text, TEXT(world, "└─ ip %s allocated 2020-01-01 [StaticAddress]", holder));
    assert_int_equal(count(text, "[StaticAddress]"), 1);
    assert_contains(text, "      Since: ");
    assert_contains(text, "will not help");
    assert_contains(text, TEXT(world, "metalctl network ip delete %s\n", holder));
    assert_contains(text,
                    TEXT(world, "teardown skip %s %s --reason", ALPHA(shoot), shoot->network));

    mock_remove(world->mock, MOCK_IP, holder);
    assert_lacks(run_plugin(world, "explain alpha").output, "StaticAddress");
}

static void a_stranded_address_names_its_network(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *address = add_static_node_ip(shoot);
    mock_remove(world->mock, MOCK_IP, address);
    merge_metal(world,
                TEXT(world, "stranded: [{ipaddress: %s, networkid: %s}]", address, shoot->network));

    const char *text = delete_and_explain(shoot);

    assert_contains(text, "IPAM [StrandedAddress]");
    assert_contains(text, TEXT(world, "metalctl network describe %s\n", shoot->network));
}

static void a_half_freed_network_is_named_by_its_prefix(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    merge_metal(world, TEXT(world, "networks: [{id: %s, released_prefixes: [%s]}]", shoot->network,
                            shoot->node_cidr));

    const char *text = delete_and_explain(shoot);

    assert_contains(text, TEXT(world, "network %s [HalfFreedNetwork]", shoot->node_cidr));
    assert_contains(text, TEXT(world, "skip %s %s --reason", ALPHA(shoot), shoot->node_cidr));
}

static void a_refused_key_leads_to_the_secret(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha", .credentials = "{metalAPIHMac: outdated}");

    const char *text = delete_and_explain(shoot);

    assert_contains(text, TEXT(world, "metal-api %s [KeyRefused]", world->metal_url));
    assert_contains(text, TEXT(world, "-n %s describe secret cloudprovider\n", shoot->namespace));
    assert_lacks(text, "outdated");
}

static void a_weak_role_that_only_the_controller_met_is_shown(struct world *world)
{
    mock_set_token(world->mock, "only-looks", MOCK_ROLE_VIEW);
    struct shoot *shoot = NEW_SHOOT(world, "alpha", .credentials = "{metalAPIKey: only-looks}");
    start_controller(world, "");
    delete_shoot(shoot);
    await_stuck(shoot, "ERR_INFRA_UNAUTHORIZED", shoot->address);
    EVENTUALLY(text_contains(run_plugin(world, "explain alpha").output, "[RoleTooWeak]"));

    const char *text = explain(world, BLOCKED);

    assert_int_equal(count(text, "[RoleTooWeak]"), 1);
    assert_contains(text, "by the controller");
    assert_contains(text, "Metal-Edit");
}

static void a_failing_free_is_shown_until_its_address_goes(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    ADD_FAULT(world, .path = "/v1/ip/free/", .status = 500, .body = "{\"message\":\"kaput\"}");
    start_controller(world, "--leader-election --requeue-after=1h");
    delete_shoot(shoot);
    await_stuck(shoot, NO_CODE, "kaput");
    EVENTUALLY(text_contains(run_plugin(world, "explain alpha").output, "kaput"));
    assert_contains(explain(world, BLOCKED), TEXT(world, "─ ip %s\n", shoot->address));

    mock_remove(world->mock, MOCK_IP, shoot->address);

    const char *text = explain(world, 0);
    assert_contains(text, "is being deleted");
    assert_lacks(text, "kaput");
}

static void clock_skew_is_told_from_a_wrong_key(struct world *world)
{
    merge_metal(world, "clock_ahead: 10m");

    const char *text = delete_and_explain(NEW_SHOOT(world, "alpha"));

    assert_contains(text, TEXT(world, "metal-api %s [ClockSkew]", world->metal_url));
    assert_lacks(text, "KeyRefused");
}

static void an_unreachable_endpoint_is_named(struct world *world)
{
    const char *url = TEXT(world, "http://%s", reserve_address(world->arena));

    const char *text = delete_and_explain(NEW_SHOOT(world, "alpha", .endpoint = url));

    assert_contains(text, TEXT(world, "metal-api %s [MetalUnreachable]", url));
    assert_contains(text, TEXT(world, "curl -sS %s/v1/health\n", url));
    assert_contains(text, "from here");
}

static void a_missing_secret_is_named(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    delete_object(world, shoot->secret);

    assert_contains(delete_and_explain(shoot),
                    TEXT(world, "Secret %s/cloudprovider [MissingCredentials]", shoot->namespace));
}

static void a_missing_cluster_is_named(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    delete_shoot(shoot);
    delete_object(world, shoot->cluster);

    assert_contains(explain(world, BLOCKED),
                    TEXT(world, "Cluster %s [MissingCluster]", shoot->namespace));
}

static void an_unknown_partition_is_named(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    patch_object(world, shoot->infrastructure, "{spec: {providerConfig: {partitionID: atlantis}}}");

    assert_contains(delete_and_explain(shoot), "partition atlantis [UnknownPartition]");
}

static void a_failed_shoot_gets_the_garden_command_without_our_kubeconfig(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    delete_shoot(shoot);
    patch_shoot(shoot, "{metadata: {namespace: garden-team}}");
    set_shoot_operation(shoot, "Delete", "Failed");

    const struct outcome outcome = run_plugin(
        world, TEXT(world, "explain alpha --kubeconfig %s", cluster_file(world, "kubeconfig")));

    assert_status(outcome, BLOCKED);
    assert_contains(outcome.output, " kubectl annotate shoot alpha -n garden-team "
                                    "gardener.cloud/operation=retry --overwrite\n");
}

static void a_deleted_cluster_shows_its_record(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    start_controller(world, "");
    delete_shoot(shoot);
    await_torn_down(shoot);
    delete_object(world, shoot->cluster);

    const char *text = explain(world, 0);

    assert_contains(text, "alpha is deleted\n");
    assert_contains(text, "phase Done");
    assert_contains(text, TEXT(world, "free %s", shoot->address));
}

static void an_abandoned_cluster_shows_its_leftovers(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_static_node_ip(shoot);
    start_controller(world, "");
    force_delete_shoot(shoot);
    await_gone(shoot);
    delete_object(world, shoot->cluster);

    const char *text = explain(world, 0);

    assert_contains(text, "phase Abandoned");
    assert_contains(text, TEXT(world, "network %s [left behind]", shoot->network));
    assert_contains(text, TEXT(world, "kubectl teardown whois %s\n", shoot->network));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_locked_firewall_is_named),
        WORLD_TEST(a_static_address_is_named_once_and_dated_by_the_record),
        WORLD_TEST(a_stranded_address_names_its_network),
        WORLD_TEST(a_half_freed_network_is_named_by_its_prefix),
        WORLD_TEST(a_refused_key_leads_to_the_secret),
        WORLD_TEST(a_weak_role_that_only_the_controller_met_is_shown),
        WORLD_TEST(a_failing_free_is_shown_until_its_address_goes),
        WORLD_TEST(clock_skew_is_told_from_a_wrong_key),
        WORLD_TEST(an_unreachable_endpoint_is_named),
        WORLD_TEST(a_missing_secret_is_named),
        WORLD_TEST(a_missing_cluster_is_named),
        WORLD_TEST(an_unknown_partition_is_named),
        WORLD_TEST(a_failed_shoot_gets_the_garden_command_without_our_kubeconfig),
        WORLD_TEST(a_deleted_cluster_shows_its_record),
        WORLD_TEST(an_abandoned_cluster_shows_its_leftovers),
    };
    return RUN_WORLD_TESTS(tests);
}
