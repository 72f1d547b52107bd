/* Each fault of the stock controller's Delete, and the cases in which it agrees with us. */
#include "actuator/rules/tags.h"
#include "inspect/outlook/stock.h"
#include "tests/support/check.h"

#define SERVICE CLUSTER_ID_KEY "/namespace/service="
#define WEB SERVICE "us/default/web"
#define SHOP SERVICE "us/default/shop"
#define THEIRS SERVICE "them/default/web"
#define LOOKALIKE SERVICE "us2/default/web"
#define EGRESS EGRESS_KEY "=us"
#define CIDR "10.0.0.0/22"

struct scene {
    const char *tags; /* of one address, separated by spaces; NULL for no address */
    bool is_static, is_in_node_network;
    const char *label; /* of the one network; default: ours */
    const char *prefix, *user;
    bool is_shared, lacks_cidr;
};

static void check(struct scene scene, const char *expected)
{
    SCOPED_ARENA(arena);
    struct target target = {
        .cluster_id = "us", .project_id = "p", .partition_id = "here", .deletion_began = HOURS(2)};
    struct inventory_network entry = {.network = {.id = "net",
                                                  .project_id = "p",
                                                  .partition_id = "here",
                                                  .parent_id = "super",
                                                  .shared = scene.is_shared,
                                                  .created = HOURS(1)}};
    const struct metal_ip ip = {.address = "ip",
                                .project_id = "p",
                                .network_id = scene.is_in_node_network ? "net" : "internet",
                                .is_static = scene.is_static,
                                .tags = text_split(arena, scene.tags, ' ')};
    struct inventory inventory = {0};
    struct metal_ips nearby = {0};
    strings_add(arena, &target.node_cidrs, scene.lacks_cidr ? "" : CIDR);
    strings_add(arena, &entry.network.prefixes, text_or(scene.prefix, CIDR));
    strings_add(arena, &entry.users, scene.user);
    if (!scene.is_shared)
        VECTOR_PUSH(arena, entry.network.labels,
                    (struct metal_label){CLUSTER_ID_KEY, text_or(scene.label, "us")});
    VECTOR_PUSH(arena, inventory.networks, entry);
    VECTOR_PUSH(arena, inventory.machines, (struct metal_machine){.id = "own", .project_id = "p"});
    if (scene.tags != NULL)
        VECTOR_PUSH(arena, nearby, ip);
    if (ip_marks_of(&target, &ip).ours || scene.is_in_node_network)
        inventory.ips = nearby;

    struct strings found = {0};
    const struct stock_differences differences = stock_compare(arena, &target, &inventory, nearby);
    FOR_EACH (one, differences)
        VECTOR_PUSH(arena, found,
                    text_format(arena, "%s %s", stock_effect_name(one->effect), one->id));
    assert_string_equal(strings_join(arena, found, ", "), expected);
}
#define EXPECT(expected, ...) check((struct scene){__VA_ARGS__}, (expected))

static void it_agrees_on_the_plain_cases(void **state)
{
    (void)state;
    EXPECT("", .tags = WEB);
    EXPECT("", .tags = WEB " team=a");
    EXPECT("", .tags = THEIRS);
    EXPECT("", .tags = WEB " " SHOP " " THEIRS);
    EXPECT("", .tags = EGRESS, .is_static = true);
    EXPECT("", .tags = "team=a", .is_static = true, .is_in_node_network = true);
    EXPECT("", .tags = WEB " machine.metal-stack.io/id=own");
}

static void it_takes_what_others_use(void **state)
{
    (void)state;
    EXPECT("takes ip", .tags = WEB " " THEIRS);
    EXPECT("takes ip", .tags = WEB " " KEEP_KEY);
    EXPECT("takes ip", .tags = LOOKALIKE);
    EXPECT("takes net", .label = "them");
    EXPECT("takes net", .user = "shoot--b");
    EXPECT("takes net", .is_shared = true);
}

static void it_leaks(void **state)
{
    (void)state;
    EXPECT("leaks ip", .tags = WEB " " SHOP);
    EXPECT("leaks ip", .tags = WEB " " SHOP " team=a");
    EXPECT("leaks ip", .tags = WEB, .is_static = true);
    EXPECT("leaks net", .prefix = "10.0.4.0/22");
}

static void it_wipes_the_tags_of_others(void **state)
{
    (void)state;
    EXPECT("wipesTags ip", .tags = EGRESS " team=a", .is_static = true);
    EXPECT("wipesTags ip", .tags = WEB " " LOOKALIKE " team=a");
}

static void it_sticks(void **state)
{
    (void)state;
    EXPECT("sticks us", .lacks_cidr = true);
    EXPECT("sticks ip", .tags = WEB " machine.metal-stack.io/id=stranger");
    EXPECT("leaks ip, sticks net", .tags = "", .is_in_node_network = true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_on_the_plain_cases),
        cmocka_unit_test(it_takes_what_others_use),
        cmocka_unit_test(it_leaks),
        cmocka_unit_test(it_wipes_the_tags_of_others),
        cmocka_unit_test(it_sticks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
