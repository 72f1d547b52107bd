/* What a deletion takes, and what it leaves. */
#include "tests/support/harness.h"

static void a_deleted_shoot_gives_back_all_that_it_held(struct world *world)
{
    const char *unrelated = ADD_IP(world, .tags = STRINGS("team=a"));
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *twice =
        ADD_IP(world, .tags = STRINGS(service_tag(shoot, "a"), service_tag(shoot, "b")));
    const char *fixed =
        ADD_IP(world, .is_static = true, .tags = STRINGS("team=a", service_tag(shoot, "c")));
    const char *egress = ADD_IP(world, .is_static = true, .tags = STRINGS(egress_tag(shoot)));
    const char *inside = ADD_IP(world, .network = shoot->network, .address = "10.1.0.9");
    start_controller(world, "");

    delete_shoot(shoot);

    await_torn_down(shoot);
    assert_false(has_ip(world, twice));
    assert_false(has_ip(world, inside));
    assert_string_equal(ip_tags(world, fixed), "team=a");
    assert_string_equal(ip_tags(world, egress), "");
    assert_string_equal(ip_tags(world, unrelated), "team=a");
    assert_true(has_network(world, PUBLIC_NETWORK));
    assert_int_equal(mock_count(world->mock, MOCK_STRANDED), 0);
    assert_int_equal(metal_writes(world), 6);
}

static void a_deletion_from_before_the_start_is_finished(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    delete_shoot(shoot);

    start_controller(world, "");

    await_torn_down(shoot);
}

static void absent_webhook_configurations_are_fine(struct world *world)
{
    struct shoot *neither = NEW_SHOOT(world, "alpha", .without_webhooks = true);
    struct shoot *one = NEW_SHOOT(world, "beta");
    delete_object(world, one->mutating_webhooks);
    start_controller(world, "");

    delete_shoot(neither);
    delete_shoot(one);

    await_torn_down(neither);
    await_torn_down(one);
}

static void a_neighbour_with_a_longer_name_and_a_shared_address_loses_nothing(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    struct shoot *neighbour = NEW_SHOOT(world, "alpha2");
    const char *shared =
        ADD_IP(world, .tags = STRINGS(service_tag(shoot, "web"), service_tag(neighbour, "web")));
    start_controller(world, "");

    delete_shoot(shoot);

    await_torn_down(shoot);
    assert_string_equal(ip_tags(world, shared), service_tag(neighbour, "web"));
    assert_lost_nothing(neighbour);
}

static void only_our_finalizer_is_removed(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    patch_object(world, shoot->infrastructure,
                 "{metadata: {finalizers: [example.org/a, " STOCK_FINALIZER ", example.org/b]}}");
    patch_status(world, shoot->infrastructure, "{egressCIDRs: [203.0.113.99/32]}");
    start_controller(world, "");

    delete_shoot(shoot);

    EVENTUALLY(!kube_has_finalizer(get_object(world, shoot->infrastructure), STOCK_FINALIZER));
    const json *left = get_object(world, shoot->infrastructure);
    assert_string_equal(json_print(world->arena, json_at(left, "metadata.finalizers")),
                        "[\"example.org/a\",\"example.org/b\"]");
    assert_string_equal(json_string(left, "status.lastOperation.type"), "Delete");
    assert_string_equal(json_string(left, "status.lastOperation.state"), "Succeeded");
    assert_int_equal(json_integer(left, "status.lastOperation.progress"), 100);
    assert_string_equal(json_string(left, "status.egressCIDRs[0]"), "203.0.113.99/32");
    assert_false(has_network(world, shoot->network));
}

static void use_node_cidr(const struct shoot *shoot, const char *cidr)
{
    struct world *world = shoot->world;
    patch_shoot(shoot, TEXT(world, "{spec: {networking: {nodes: %s}}}", cidr));
    patch_status(world, shoot->infrastructure, TEXT(world, "{nodesCIDR: %s}", cidr));
}

static void a_node_network_stays_until_its_last_shoot_goes(struct world *world)
{
    struct shoot *first = NEW_SHOOT(world, "alpha");
    struct shoot *last = NEW_SHOOT(world, "beta");
    mock_remove(world->mock, MOCK_NETWORK, first->network);
    merge_metal(world, TEXT(world, "networks: [{id: %s, labels: {}}]", last->network));
    use_node_cidr(first, last->node_cidr);
    start_controller(world, "");

    delete_shoot(first);
    await_torn_down(first);
    assert_lost_nothing(last);

    delete_shoot(last);
    await_torn_down(last);
}

static void our_own_network_stays_while_a_live_neighbour_uses_it(struct world *world)
{
    struct shoot *owner = NEW_SHOOT(world, "alpha");
    struct shoot *guest = NEW_SHOOT(world, "beta");
    use_node_cidr(guest, owner->node_cidr);
    start_controller(world, "");

    delete_shoot(owner);

    await_gone(owner);
    assert_false(has_ip(world, owner->address));
    assert_true(has_network(world, owner->network));
}

static void a_shoot_without_a_node_cidr_is_torn_down(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    use_node_cidr(shoot, "null");
    start_controller(world, "");

    delete_shoot(shoot);

    await_torn_down(shoot);
}

static void addresses_are_freed_when_both_sharers_go_together(struct world *world)
{
    struct shoot *left = NEW_SHOOT(world, "alpha");
    struct shoot *right = NEW_SHOOT(world, "beta");
    for (int i = 0; i < 6; i++)
        ADD_IP(world, .tags = STRINGS(service_tag(left, "web"), service_tag(right, "web")));
    mock_set_latency(world->mock, 20);
    delete_shoot(left);
    delete_shoot(right);

    start_controller(world, QUICK_RETRY);

    await_torn_down(left);
    await_torn_down(right);
    assert_int_equal(mock_count(world->mock, MOCK_IP), 0);
    assert_int_equal(mock_count(world->mock, MOCK_STRANDED), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_deleted_shoot_gives_back_all_that_it_held),
        WORLD_TEST(a_deletion_from_before_the_start_is_finished),
        WORLD_TEST(absent_webhook_configurations_are_fine),
        WORLD_TEST(a_neighbour_with_a_longer_name_and_a_shared_address_loses_nothing),
        WORLD_TEST(only_our_finalizer_is_removed),
        WORLD_TEST(a_node_network_stays_until_its_last_shoot_goes),
        WORLD_TEST(our_own_network_stays_while_a_live_neighbour_uses_it),
        WORLD_TEST(a_shoot_without_a_node_cidr_is_torn_down),
        WORLD_TEST(addresses_are_freed_when_both_sharers_go_together),
    };
    return RUN_WORLD_TESTS(tests);
}
