/* Each row of the two ownership tables, and what the planner adds to them. */
#include "actuator/rules/ownership.h"
#include "actuator/rules/plan.h"
#include "tests/support/check.h"

#define SERVICE CLUSTER_ID_KEY "/namespace/service="
#define OURS SERVICE "ns.a/default/web"
#define THEIRS SERVICE "ns.b/default/web"
#define MACHINE "machine.metal-stack.io/id=m1"
#define CIDR "10.0.0.0/22"
#define BEGAN HOURS(10)

static struct arena *arena;
static struct target target;
static struct inventory inventory;
static struct plan plan;

static int set_up(void **state)
{
    (void)state;
    arena = arena_new();
    target = (struct target){.cluster_id = "ns.a",
                             .project_id = "p",
                             .partition_id = "here",
                             .node_cidrs = strings_copy(arena, STRINGS(CIDR)),
                             .deletion_began = BEGAN};
    inventory = (struct inventory){0};
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    arena_unref(arena);
    return 0;
}

static void label(struct inventory_network *entry, const char *key, const char *value)
{
    VECTOR_PUSH(arena, entry->network.labels, (struct metal_label){key, value});
}

/* Empty, private and older than the deletion. Valid until the next network is added. */
static struct inventory_network *network(const char *id, const char *cluster)
{
    VECTOR_PUSH(arena, inventory.networks,
                (struct inventory_network){.network = {.id = id,
                                                       .project_id = "p",
                                                       .partition_id = "here",
                                                       .parent_id = "super",
                                                       .prefixes = target.node_cidrs,
                                                       .used_ipv4 = 2,
                                                       .created = HOURS(1)}});
    struct inventory_network *entry = &inventory.networks.items[inventory.networks.count - 1];
    if (cluster != NULL)
        label(entry, CLUSTER_ID_KEY, cluster);
    return entry;
}

/* Ephemeral. `tags` are separated by spaces. Valid until the next address is added. */
static struct metal_ip *ip(const char *address, const char *network_id, const char *tags)
{
    VECTOR_PUSH(arena, inventory.ips,
                (struct metal_ip){.address = address,
                                  .network_id = network_id,
                                  .project_id = "p",
                                  .tags = text_split(arena, tags, ' '),
                                  .created = HOURS(1)});
    FOR_EACH (entry, inventory.networks)
        entry->network.used_ipv4 += text_equal(entry->network.id, network_id);
    return &inventory.ips.items[inventory.ips.count - 1];
}

static void our_machine(const char *id)
{
    VECTOR_PUSH(arena, inventory.machines, (struct metal_machine){.id = id, .project_id = "p"});
}

/* Allocated in the network, without our tag. */
static void stranger(struct inventory_network *entry, const char *id, const char *tags)
{
    strings_add(arena, &entry->machine_ids, id);
    VECTOR_PUSH(
        arena, entry->strangers,
        (struct metal_machine){.id = id,
                               .project_id = "p",
                               .tags = text_split(arena, tags, ' '),
                               .network_ids = strings_copy(arena, STRINGS(entry->network.id))});
}

static void named_by(const char *address, const char *user)
{
    VECTOR_PUSH(arena, inventory.named,
                (struct named_address){address, strings_copy(arena, STRINGS(user))});
}

static void skip_id(const char *id)
{
    VECTOR_PUSH(arena, target.skips, (struct skip){id, "because"});
}

/* "action Reason", or "none". */
static const char *verdict_on(const char *id)
{
    plan = plan_make(arena, &target, &inventory);
    FOR_EACH (item, plan.items)
        if (text_equal(item->id, id))
            return text_format(arena, "%s %s", action_name(item->verdict.action),
                               reason_name(item->verdict.reason));
    return "none";
}

#define assert_verdict(id, expected) assert_string_equal(verdict_on(id), (expected))

static const char *message_on(const char *id)
{
    plan = plan_make(arena, &target, &inventory);
    FOR_EACH (item, plan.items)
        if (text_equal(item->id, id))
            return item->verdict.message;
    return "";
}

/* "Cause:holder" of each blocker. */
static const char *blockers(void)
{
    struct strings parts = {0};
    plan = plan_make(arena, &target, &inventory);
    FOR_EACH (blocker, plan.blockers)
        VECTOR_PUSH(
            arena, parts,
            text_format(arena, "%s:%s", cause_name(blocker->cause), text_or(blocker->holder, "")));
    return strings_join(arena, parts, " ");
}

#define TEST(name) static void name(__attribute__((unused)) void **state)

TEST(an_unclaimed_address_in_our_own_network_is_freed)
{
    network("n", "ns.a");
    ip("1", "n", "note=x");
    assert_verdict("1", "free UnclaimedInOwnNetwork");
    assert_verdict("n", "release OwnNetwork");
}

TEST(once_the_cluster_is_gone_it_goes_only_with_its_network)
{
    network("own", "ns.a");
    ip("1", "own", "");
    ip("2", "own", OURS);
    target.is_gone = true;
    assert_verdict("1", "free UnclaimedInOwnNetwork");
    ip("3", "own", THEIRS);
    assert_verdict("1", "keep NotOurs");
    assert_verdict("2", "free OnlyOurs");
    target.is_gone = false;
    assert_verdict("1", "free UnclaimedInOwnNetwork");
}

TEST(but_not_if_it_is_static_marked_claimed_or_a_machines)
{
    network("n", "ns.a");
    ip("static", "n", "")->is_static = true;
    ip("kept", "n", KEEP_KEY);
    ip("theirs", "n", THEIRS);
    ip("machine", "n", MACHINE);
    ip("nobodys", "n", CLUSTER_ID_KEY);
    ip("elsewhere", "n", "")->project_id = "other";
    assert_verdict("n", "blocked NotEmpty");
    assert_int_equal(plan.items.count, 1);
    assert_string_equal(blockers(), "StaticAddress:static KeptAddress:kept ForeignAddress:theirs "
                                    "StaleMachineAddress:machine ForeignAddress:nobodys "
                                    "ForeignAddress:elsewhere");
    strings_add(arena, &inventory.networks.items[0].machine_ids, "m1");
    assert_contains(blockers(), " MachineAddress:machine");
}

TEST(nor_if_the_network_is_shared_unlabelled_or_staying)
{
    network("shared", "ns.a")->network.shared = true;
    network("unlabelled", NULL);
    label(network("kept", "ns.a"), KEEP_KEY, "");
    strings_add(arena, &network("used", "ns.a")->users, "neighbour");
    network("skipped", "ns.a");
    skip_id("skipped");
    const struct strings ids = STRINGS("shared", "unlabelled", "kept", "used", "skipped");
    FOR_EACH (id, ids) {
        const char *address = text_format(arena, "in-%s", *id);
        ip(address, *id, "");
        assert_verdict(address, "none");
    }
}

TEST(an_address_without_a_claim_of_ours_is_not_in_the_plan)
{
    const struct strings others =
        STRINGS("", THEIRS, SERVICE "ns.ab/default/web", SERVICE "ns./default/web",
                SERVICE "x/ns.a/web", CLUSTER_ID_KEY "x=ns.a", "x" CLUSTER_ID_KEY "=ns.a",
                "cluster.metal-stack.io/name=ns.a", CLUSTER_ID_KEY "=NS.A", CLUSTER_ID_KEY "=");
    FOR_EACH (tags, others)
        ip("1", "internet", *tags);
    ip("1", "internet", OURS)->project_id = "other";
    assert_verdict("1", "none");
}

TEST(an_address_that_must_stay_only_loses_our_claims)
{
    ip("static", "internet", EGRESS_KEY "=ns.a")->is_static = true;
    ip("kept", "internet", OURS " " KEEP_KEY);
    ip("kept2", "internet", OURS " " KEEP_KEY "=false");
    ip("shared", "internet", OURS " " SERVICE "ns.ab/default/web");
    ip("machine", "internet", MACHINE " " OURS);
    assert_verdict("static", "untag Static");
    assert_verdict("kept", "untag KeepMark");
    assert_verdict("kept2", "untag KeepMark");
    assert_verdict("shared", "untag SharedWithCluster");
    assert_verdict("machine", "untag UsedByMachine");
    const struct strings left = tags_without_our_claims(
        arena, &target, STRINGS("a=b", OURS, THEIRS, EGRESS_KEY "=ns.a", "owner=ns.a"));
    assert_string_equal(strings_join(arena, left, " "), "a=b " THEIRS " owner=ns.a");
}

TEST(any_key_under_our_prefix_keeps_and_is_named)
{
    label(network("marked", "ns.a"), "metal-teardown.dev/Keep", "");
    network("n", "ns.a");
    ip("1", "internet", OURS " metal-teardown.dev/kep=yes");
    ip("2", "n", "metal-teardown.dev/hold");
    assert_verdict("1", "untag KeepMark");
    assert_contains(message_on("1"), "metal-teardown.dev/kep,");
    assert_verdict("marked", "keep KeepMark");
    assert_contains(message_on("marked"), "metal-teardown.dev/Keep");
    assert_string_equal(blockers(), "KeptAddress:2");
    assert_contains(message_on("n"), "metal-teardown.dev/hold");
}

TEST(an_ephemeral_address_that_only_we_claim_is_freed)
{
    ip("once", "internet", CLUSTER_ID_KEY "=ns.a metal-teardown.devil/keep note=" KEEP_KEY);
    ip("twice", "internet", OURS " " SERVICE "ns.a/default/mail note=x");
    assert_verdict("once", "free OnlyOurs");
    assert_verdict("twice", "free OnlyOurs");
}

TEST(networks_that_are_not_ours_to_release_are_kept)
{
    network("external", "ns.a")->network.parent_id = "";
    network("super", "ns.a")->network.private_super = true;
    network("underlay", "ns.a")->network.underlay = true;
    network("far", "ns.a")->network.partition_id = "there";
    label(network("marked", "ns.a"), KEEP_KEY, "");
    network("theirs", "ns.ab");
    network("foreign", "ns.a")->network.project_id = "other";
    network("unrelated", NULL)->network.prefixes = STRINGS("10.9.0.0/22");
    assert_verdict("external", "keep NotPrivate");
    assert_verdict("super", "keep NotPrivate");
    assert_verdict("underlay", "keep NotPrivate");
    assert_verdict("far", "keep OtherPartition");
    assert_verdict("marked", "keep KeepMark");
    assert_verdict("theirs", "keep OtherCluster");
    assert_verdict("foreign", "none");
    assert_verdict("unrelated", "none");
}

TEST(a_live_neighbours_node_network_is_kept)
{
    strings_add(arena, &network("labelled", "ns.a")->users, "neighbour");
    strings_add(arena, &network("plain", NULL)->users, "neighbour");
    assert_verdict("labelled", "keep LeftToCollector");
    assert_verdict("plain", "keep UsedByCluster");
}

TEST(an_unlabelled_node_network_goes_only_if_nothing_speaks_against_it)
{
    network("plain", NULL);
    network("shared", NULL)->network.shared = true;
    network("later", NULL)->network.created = BEGAN + 1;
    network("undated", NULL)->network.created = 0;
    assert_verdict("plain", "release NodeNetwork");
    assert_verdict("shared", "keep SharedNetwork");
    assert_verdict("later", "keep CreatedLater");
    assert_verdict("undated", "keep CreatedLater");
    inventory.saw_own_network = true;
    assert_verdict("plain", "keep HadOwnNetwork");
    inventory.saw_own_network = false;
    target.saw_own_network = true;
    assert_verdict("plain", "keep HadOwnNetwork");
}

TEST(a_network_is_released_only_if_every_family_will_be_empty)
{
    struct metal_network *dual = &network("n", "ns.a")->network;
    dual->prefixes = STRINGS(CIDR, "2001:db8::/64");
    assert_string_equal(blockers(), "MetalError:");
    dual->used_ipv6 = 2;
    assert_string_equal(blockers(), "StrandedAddress:");
    assert_verdict("n", "blocked NotEmpty");
    dual->used_ipv6 = 1;
    assert_verdict("n", "release OwnNetwork");
}

TEST(nothing_is_written_while_a_machine_is_allocated)
{
    network("n", "ns.a");
    ip("1", "internet", OURS);
    ip("2", "n", MACHINE);
    our_machine("m1");
    assert_string_equal(blockers(), "MachineAllocated:m1");
    assert_verdict("1", "blocked MachinesFirst");
    assert_int_equal(plan_write_count(&plan), 0);
    skip_id("m1");
    assert_string_equal(blockers(), "MachineAllocated:m1");
    assert_int_equal(plan_write_count(&plan), 0);
    skip_id("1");
    skip_id("n");
    assert_string_equal(blockers(), "");
}

TEST(a_machine_without_our_tag_in_our_network_holds_back_all_writes)
{
    stranger(network("n", "ns.a"), "m", CLUSTER_ID_KEY "=n");
    ip("1", "internet", OURS);
    assert_string_equal(blockers(), "MachineAllocated:m");
    assert_verdict("1", "blocked MachinesFirst");
    assert_verdict("n", "blocked MachinesFirst");
    target.mode = MODE_PREVIEW;
    assert_string_equal(blockers(), "MachineAllocated:m");
    target.mode = MODE_DELETE;
    skip_id("m");
    assert_verdict("1", "blocked MachinesFirst");
    target.skips.count = 0;
    skip_id("n");
    assert_verdict("1", "blocked MachinesFirst");
    skip_id("m");
    assert_verdict("1", "free OnlyOurs");
    assert_string_equal(blockers(), "");
}

TEST(a_neighbours_machine_holds_only_a_network_that_is_ours_alone_and_going)
{
    struct inventory_network *shared = network("shared", "ns.a");
    shared->network.shared = true;
    stranger(shared, "m1", "");
    struct inventory_network *used = network("used", "ns.a");
    strings_add(arena, &used->users, "neighbour");
    stranger(used, "m2", "");
    stranger(network("n", "ns.a"), "m3", CLUSTER_RESOURCE_KEY "=ns.b");
    ip("1", "internet", OURS);
    assert_string_equal(blockers(), "MachineAllocated:m3");
    skip_id("n");
    assert_verdict("1", "free OnlyOurs");
}

TEST(an_address_that_a_live_cluster_names_is_kept)
{
    network("n", "ns.a");
    ip("1", "internet", OURS);
    ip("2", "n", "");
    ip("3", "internet", OURS)->is_static = true;
    named_by("1", "ns/green");
    named_by("2", "ns/green");
    named_by("3", "ns/green");
    assert_verdict("1", "keep LeftToCollector");
    assert_contains(message_on("1"), "ns/green");
    assert_verdict("2", "keep LeftToCollector");
    assert_contains(message_on("n"), "ns/green");
    assert_verdict("3", "untag Static");
}

TEST(a_second_network_in_use_makes_a_reusable_id_ambiguous_until_it_is_skipped)
{
    target.id_is_reusable = true;
    network("ours", "ns.a");
    strings_add(arena, &network("theirs", "ns.a")->machine_ids, "firewall");
    our_machine("firewall");
    ip("outside", "internet", OURS);
    ip("static", "internet", OURS)->is_static = true;
    assert_string_equal(blockers(), "AmbiguousID:ours MachineAllocated:firewall");
    assert_contains(plan.blockers.items[0].message, "network theirs");
    assert_contains(plan.blockers.items[0].message, "network ours");
    ip("in-ours", "ours", OURS);
    ip("in-theirs", "theirs", OURS);
    skip_id("theirs");
    assert_string_equal(blockers(), "");
    assert_verdict("in-ours", "free OnlyOurs");
    assert_verdict("ours", "release OwnNetwork");
    assert_int_equal(plan_write_count(&plan), 2);
    assert_verdict("outside", "keep AmbiguousID");
    assert_verdict("firewall", "none");
}

TEST(a_known_node_network_tells_a_namesakes_from_an_empty_stray)
{
    target.id_is_reusable = true;
    target.node_network_id = "ours";
    network("other", "ns.a");
    network("ours", "ns.a");
    ip("1", "ours", OURS);
    ip("2", "internet", OURS);
    assert_verdict("other", "release OwnNetwork");
    assert_string_equal(blockers(), "");
    ip("3", "other", "");
    inventory.networks.count = 1; /* the provider has freed ours */
    assert_string_equal(blockers(), "AmbiguousID:ours");
    assert_verdict("2", "blocked AmbiguousID");
    assert_int_equal(plan_write_count(&plan), 0);
}

TEST(two_networks_in_use_are_both_ours_if_the_id_is_not_reusable)
{
    network("one", "ns.a");
    network("two", "ns.a");
    ip("1", "one", OURS);
    ip("2", "two", OURS);
    assert_string_equal(blockers(), "");
    assert_int_equal(plan_write_count(&plan), 4);
}

TEST(a_machine_is_ours_by_either_tag_and_only_in_our_project)
{
    struct metal_machine machine = {.project_id = "p", .tags = STRINGS(CLUSTER_ID_KEY "=ns.a")};
    assert_true(machine_is_ours(&target, &machine));
    machine.tags = STRINGS(CLUSTER_RESOURCE_KEY "=ns.a");
    assert_true(machine_is_ours(&target, &machine));
    machine.project_id = "other";
    assert_false(machine_is_ours(&target, &machine));
    machine = (struct metal_machine){.project_id = "p", .tags = STRINGS(CLUSTER_ID_KEY "=ns.ab")};
    assert_false(machine_is_ours(&target, &machine));
}

TEST(nothing_is_written_while_a_source_is_unread)
{
    ip("1", "internet", OURS);
    for (size_t source = 0; source < SOURCE_COUNT; source++) {
        error_set(&inventory.errors[source], ERROR_TRANSIENT, "down");
        assert_verdict("1", "blocked Unreadable");
        assert_int_equal(plan.blockers.count, 1);
        inventory.errors[source].kind = ERROR_NONE;
    }
}

TEST(an_empty_id_or_project_plans_nothing)
{
    ip("1", "internet", CLUSTER_ID_KEY "=")->project_id = "";
    target.project_id = "";
    assert_string_equal(blockers(), "InvalidConfig:");
    target = (struct target){.cluster_id = "", .project_id = "p"};
    assert_string_equal(blockers(), "InvalidConfig:");
    assert_int_equal(plan.items.count, 0);
}

TEST(an_inventory_read_back_from_json_gives_the_same_plan)
{
    strings_add(arena, &network("used", "ns.a")->users, "neighbour");
    strings_add(arena, &network("n", "ns.a")->machine_ids, "m1");
    ip("1", "n", OURS)->is_static = true;
    ip("2", "n", MACHINE);
    our_machine("m2");
    stranger(&inventory.networks.items[1], "m3", "");
    ip("3", "internet", OURS);
    named_by("3", "ns/green");
    strings_add(arena, &inventory.lost_prefixes, "10.4.0.0/22");
    error_set(&inventory.errors[SOURCE_IPS], ERROR_CLOCK_SKEW, "too old");
    const char *expected =
        "MachineAllocated:m2 MachineAllocated:m3 StaticAddress:1 MachineAddress:2 "
        "HalfFreedNetwork: ClockSkew:";
    assert_string_equal(blockers(), expected);
    json *object = json_new_object(arena);
    inventory_encode(&inventory, object);
    MUST(inventory_decode(arena, object, &inventory, &err));
    assert_string_equal(blockers(), expected);
    assert_verdict("3", "keep LeftToCollector");
    assert_verdict("used", "keep LeftToCollector");
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(an_unclaimed_address_in_our_own_network_is_freed),
        CASE(once_the_cluster_is_gone_it_goes_only_with_its_network),
        CASE(but_not_if_it_is_static_marked_claimed_or_a_machines),
        CASE(nor_if_the_network_is_shared_unlabelled_or_staying),
        CASE(an_address_without_a_claim_of_ours_is_not_in_the_plan),
        CASE(an_address_that_must_stay_only_loses_our_claims),
        CASE(any_key_under_our_prefix_keeps_and_is_named),
        CASE(an_ephemeral_address_that_only_we_claim_is_freed),
        CASE(networks_that_are_not_ours_to_release_are_kept),
        CASE(a_live_neighbours_node_network_is_kept),
        CASE(an_unlabelled_node_network_goes_only_if_nothing_speaks_against_it),
        CASE(a_network_is_released_only_if_every_family_will_be_empty),
        CASE(nothing_is_written_while_a_machine_is_allocated),
        CASE(a_machine_without_our_tag_in_our_network_holds_back_all_writes),
        CASE(a_neighbours_machine_holds_only_a_network_that_is_ours_alone_and_going),
        CASE(an_address_that_a_live_cluster_names_is_kept),
        CASE(a_second_network_in_use_makes_a_reusable_id_ambiguous_until_it_is_skipped),
        CASE(a_known_node_network_tells_a_namesakes_from_an_empty_stray),
        CASE(two_networks_in_use_are_both_ours_if_the_id_is_not_reusable),
        CASE(a_machine_is_ours_by_either_tag_and_only_in_our_project),
        CASE(nothing_is_written_while_a_source_is_unread),
        CASE(an_empty_id_or_project_plans_nothing),
        CASE(an_inventory_read_back_from_json_gives_the_same_plan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
