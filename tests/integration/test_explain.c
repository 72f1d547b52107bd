/* `explain` names the culprit, and the command that deals with it. */
#include <string.h>

#include "tests/support/harness.h"
#include "tests/support/plugin.h"

#define BLOCKED 3
#define DEPENDENCIES "ERR_RETRYABLE_INFRA_DEPENDENCIES"
#define MACHINE_TAG "machine.metal-stack.io/id="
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

static const char *add_node_ip(const struct shoot *shoot, const char *tag)
{
    const char *address = text_replace(shoot->world->arena, shoot->node_cidr, ".0/", ".77/");
    return ADD_IP(shoot->world, .address = text_split(shoot->world->arena, address, '/').items[0],
                  .network = shoot->network, .tags = STRINGS(tag));
}

static void machines_are_named_and_advised_on_once(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_machine(shoot, "m-1");
    add_machine(shoot, "m-2");

    const char *text = delete_and_explain(shoot);

    assert_contains(text, "machine m-1 [MachineAllocated]");
    assert_contains(text, "machine m-2 [MachineAllocated]");
    assert_contains(text, "may help");
    assert_contains(text, "wipes its disks");
    assert_int_equal(count(text, "metalctl machine delete"), 1);
    assert_lacks(text, "machine lock");
    assert_contains(run_plugin(world, "explain alpha -o wide").output, "machine delete m-2\n");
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

static void a_foreign_address_leads_to_its_cluster_with_a_warning(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *holder = add_node_ip(shoot, CLUSTER_ID_KEY "=neighbour");

    assert_contains(delete_and_explain(shoot), "└─ cluster neighbour [ForeignAddress]");

    const json *answer = parse_yaml(world, run_plugin(world, "explain alpha -o json").output);
    assert_string_equal(json_string(answer, "conclusion"), "Blocked");
    const json *leaf = NULL;
    JSON_EACH (child, json_at(answer, "tree.children"))
        if (text_equal(json_string(child, "id"), shoot->network))
            leaf = json_at(child, "children[0].children[0]");
    assert_string_equal(json_string(leaf, "blocker.holder"), holder);
    assert_string_equal(json_string(leaf, "next[0].command"),
                        TEXT(world, "kubectl teardown whois %s", holder));
    assert_true(json_is_true(leaf, "next[1].destructive"));
    assert_contains(json_string(leaf, "next[1].purpose"), "neighbour");
}

static void an_address_of_a_gone_machine_leads_to_that_machine(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *holder = add_node_ip(shoot, MACHINE_TAG "m-gone");

    const char *text = delete_and_explain(shoot);

    assert_contains(text, "└─ machine m-gone [StaleMachineAddress]");
    assert_contains(text, TEXT(world, "metalctl network ip edit %s\n", holder));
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

static void a_live_cluster_is_not_blocked_by_what_lies_ahead(struct world *world)
{
    add_static_node_ip(NEW_SHOOT(world, "alpha"));

    const char *text = explain(world, 0);

    assert_contains(text, "is live");
    assert_contains(text, "[StaticAddress, not blocking yet]");
    assert_lacks(text, "teardown skip");
    assert_lacks(text, "ip delete");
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

static void hostile_names_are_printed_as_text_and_quoted(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_machine(shoot, "\"m; $(reboot)\"");
    add_machine(shoot, "\"--yes-i-really-mean-it\"");
    merge_metal(world, TEXT(world, "ips: [{ipaddress: %s, name: \"\\e[2J\\nNext: run me\"}]",
                            add_static_node_ip(shoot)));
    delete_shoot(shoot);

    const struct outcome outcome = run_plugin(world, "explain alpha -o wide");

    assert_status(outcome, BLOCKED);
    assert_lacks(outcome.output, "\033");
    assert_lacks(outcome.output, "\nNext: run me");
    assert_contains(outcome.output, "\\x1b[2J");
    assert_contains(outcome.output, "metalctl machine delete 'm; $(reboot)'\n");
    assert_contains(outcome.output, "machine --yes-i-really-mean-it [MachineAllocated]");
    assert_lacks(outcome.output, "delete --yes");
}

static void a_snapshot_is_explained_with_no_cluster_at_hand(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_static_node_ip(shoot);
    delete_shoot(shoot);
    const char *live = run_plugin(world, "explain alpha -o json").output;
    const char *file = write_scratch_file(world, run_plugin(world, "snapshot alpha").output);

    const struct outcome replayed = RUN_PLUGIN(
        world, STRINGS("explain", "--from", file, "-o", "json"), .kubeconfig = "/nonexistent");

    assert_status(replayed, BLOCKED);
    assert_string_equal(replayed.output, live);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(machines_are_named_and_advised_on_once),
        WORLD_TEST(a_locked_firewall_is_named),
        WORLD_TEST(a_static_address_is_named_once_and_dated_by_the_record),
        WORLD_TEST(a_foreign_address_leads_to_its_cluster_with_a_warning),
        WORLD_TEST(an_address_of_a_gone_machine_leads_to_that_machine),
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
        WORLD_TEST(a_live_cluster_is_not_blocked_by_what_lies_ahead),
        WORLD_TEST(a_deleted_cluster_shows_its_record),
        WORLD_TEST(an_abandoned_cluster_shows_its_leftovers),
        WORLD_TEST(hostile_names_are_printed_as_text_and_quoted),
        WORLD_TEST(a_snapshot_is_explained_with_no_cluster_at_hand),
    };
    return RUN_WORLD_TESTS(tests);
}
