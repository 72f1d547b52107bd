/* What a Reconcile does: the node network, egress tags and the maintenance trigger. */
#include "metalclient/client.h"
#include "tests/support/harness.h"

#define MAINTAIN "firewall.metal-stack.io/maintain"

static void the_shoots_own_node_cidr_is_taken(struct world *world)
{
    add_super_network(world);
    struct shoot *shoot = NEW_SHOOT(world, "alpha", .is_new = true);
    patch_shoot(shoot, "{spec: {networking: {nodes: 10.77.0.0/22}}}");

    start_controller(world, "");

    assert_string_equal(json_string(await_succeeded(shoot, "Create"), "status.nodesCIDR"),
                        "10.77.0.0/22");
    assert_int_equal(metal_writes(world), 0);
}

static void a_recorded_cidr_whose_network_is_gone_fails(struct world *world)
{
    add_super_network(world);
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    patch_shoot(shoot, "{spec: {networking: {nodes: null}}}");
    mock_remove(world->mock, MOCK_NETWORK, shoot->network);
    start_controller(world, "");

    request_operation(shoot, "reconcile");

    const json *failed = await_failed(shoot, "Reconcile", shoot->node_cidr);
    assert_string_equal(json_string(failed, "status.nodesCIDR"), shoot->node_cidr);
    assert_int_equal(metal_writes(world), 0);
}

static void a_neighbours_network_is_not_adopted_when_the_filter_is_ignored(struct world *world)
{
    add_super_network(world);
    struct shoot *neighbour = NEW_SHOOT(world, "beta");
    struct shoot *shoot = NEW_SHOOT(world, "alpha", .is_new = true);
    ADD_FAULT(world, .effect = MOCK_IGNORE_FILTER);

    start_controller(world, "");

    assert_contains(json_string(await_succeeded(shoot, "Create"), "status.nodesCIDR"), "10.200.");
    assert_lost_nothing(neighbour);
}

static void the_firewalls_machine_id_is_carried_over(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    patch_status(world, shoot->infrastructure, "{providerStatus: {firewall: {machineID: wall}}}");
    start_controller(world, "");

    assert_string_equal(
        json_string(reconcile_shoot(shoot), "status.providerStatus.firewall.machineID"), "wall");
}

static void want_egress(const struct shoot *shoot, const char *addresses)
{
    set_egress_rules(shoot,
                     TEXT(shoot->world, "[{networkID: " PUBLIC_NETWORK ", ips: [%s]}]", addresses));
}

static void an_egress_address_is_tagged_once(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *address = ADD_IP(world, .is_static = true);
    want_egress(shoot, TEXT(world, "%s, %s", address, address));
    start_controller(world, "");

    reconcile_shoot(shoot);
    reconcile_shoot(shoot);

    assert_string_equal(ip_tags(world, address), egress_tag(shoot));
    assert_int_equal(metal_writes(world), 1);
}

static void a_late_look_at_an_egress_address_is_repeated(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *address = ADD_IP(world, .is_static = true, .tags = STRINGS(egress_tag(shoot)));
    const int slow = ADD_FAULT(world, .path = TEXT(world, "/v1/ip/%s", address), .count = 1,
                               .effect = MOCK_HOLD, .after = true);
    start_controller(world, "");
    request_operation(shoot, "reconcile");
    EVENTUALLY(mock_fault_hits(world->mock, slow) > 0);

    ADD_IP(world, .address = address, .is_static = true, .tags = STRINGS("a=b", egress_tag(shoot)));
    assert_true(context_sleep(&world->ctx, METAL_LOOK_LIFE + 100));
    mock_remove_fault(world->mock, slow);

    EVENTUALLY(!text_contains(ip_tags(world, address), egress_tag(shoot)));
    assert_string_equal(ip_tags(world, address), "a=b");
}

static void a_dropped_egress_address_loses_only_our_egress_tag(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    struct shoot *neighbour = NEW_SHOOT(world, "beta");
    const char *ours = egress_tag(shoot), *service = service_tag(shoot, "web");
    const char *kept = ADD_IP(world, .is_static = true, .tags = STRINGS(ours));
    const char *bare = ADD_IP(world, .is_static = true, .tags = STRINGS(ours));
    const char *labelled = ADD_IP(world, .is_static = true, .tags = STRINGS("team=a", ours));
    const char *serving = ADD_IP(world, .is_static = true, .tags = STRINGS(ours, service));
    ADD_IP(world, .is_static = true, .tags = STRINGS(egress_tag(neighbour)));
    ADD_IP(world, .is_static = true, .project = "project-b", .tags = STRINGS(ours));
    ADD_FAULT(world, .effect = MOCK_IGNORE_FILTER);
    want_egress(shoot, kept);
    start_controller(world, "");

    reconcile_shoot(shoot);

    assert_string_equal(ip_tags(world, kept), ours);
    assert_string_equal(ip_tags(world, bare), "");
    assert_string_equal(ip_tags(world, labelled), "team=a");
    assert_string_equal(ip_tags(world, serving), service);
    assert_int_equal(metal_writes(world), 3);
}

static void an_unfit_egress_address_is_refused_by_name(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *unfit[] = {
        "203.0.113.250",
        ADD_IP(world, .is_static = false),
        ADD_IP(world, .is_static = true, .project = "project-b"),
        add_static_node_ip(shoot),
        ADD_IP(world, .is_static = true, .tags = STRINGS("team=a")),
        ADD_IP(world, .is_static = true, .tags = STRINGS(CLUSTER_ID_KEY "/egress=another")),
    };
    start_controller(world, "--requeue-after=1h");

    for (size_t i = 0; i < COUNT_OF(unfit); i++) {
        want_egress(shoot, unfit[i]);
        request_operation(shoot, "reconcile");
        await_failed(shoot, "Reconcile", unfit[i]);
    }

    assert_int_equal(metal_writes(world), 0);
}

static void a_failed_reconcile_is_tried_again_and_its_error_cleared(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *address = "203.0.113.250";
    want_egress(shoot, address);
    request_operation(shoot, "reconcile");
    start_controller(world, QUICK_RETRY);
    await_failed(shoot, "Reconcile", address);

    ADD_IP(world, .is_static = true, .address = address);

    await_succeeded(shoot, "Reconcile");
    assert_string_equal(ip_tags(world, address), egress_tag(shoot));
}

/* A window of four hours. */
static void begin_window_in(const struct shoot *shoot, int hours)
{
    int begin = (int)(context_wall(&shoot->world->ctx) / HOURS(1) % 24) + 24 + hours;
    patch_shoot(
        shoot,
        TEXT(shoot->world,
             "{spec: {maintenance: {timeWindow: {begin: '%02d0000+0000', end: '%02d0000+0000'}}}}",
             begin % 24, (begin + 4) % 24));
}

static void the_firewall_is_maintained_only_inside_the_window(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    struct kube_ref firewall = add_firewall_deployment(shoot);
    start_controller(world, "");

    begin_window_in(shoot, 6);
    reconcile_shoot(shoot);
    assert_false(kube_has_annotation(get_object(world, firewall), MAINTAIN));

    begin_window_in(shoot, -1);
    reconcile_shoot(shoot);
    assert_string_equal(kube_annotation(get_object(world, firewall), MAINTAIN), "true");
}

static void a_missing_firewall_deployment_is_fine(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    struct kube_ref firewall = add_firewall_deployment(shoot);
    delete_object(world, firewall);
    begin_window_in(shoot, -1);
    start_controller(world, "");

    reconcile_shoot(shoot);

    assert_null(find_object(world, firewall));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(the_shoots_own_node_cidr_is_taken),
        WORLD_TEST(a_recorded_cidr_whose_network_is_gone_fails),
        WORLD_TEST(a_neighbours_network_is_not_adopted_when_the_filter_is_ignored),
        WORLD_TEST(the_firewalls_machine_id_is_carried_over),
        WORLD_TEST(an_egress_address_is_tagged_once),
        WORLD_TEST(a_late_look_at_an_egress_address_is_repeated),
        WORLD_TEST(a_dropped_egress_address_loses_only_our_egress_tag),
        WORLD_TEST(an_unfit_egress_address_is_refused_by_name),
        WORLD_TEST(a_failed_reconcile_is_tried_again_and_its_error_cleared),
        WORLD_TEST(the_firewall_is_maintained_only_inside_the_window),
        WORLD_TEST(a_missing_firewall_deployment_is_fine),
    };
    return RUN_WORLD_TESTS(tests);
}
