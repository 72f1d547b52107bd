/* --dry-run says what it would do, and writes nothing anywhere. */
#include "kubeclient/list.h"
#include "tests/support/harness.h"

#define DRY_RUN "--dry-run --leader-election=true " ONE_WORKER

static const struct kube_resource leases = {"coordination.k8s.io/v1", "Lease", "leases", true};

/* Every object that the controller could write to, with its version. */
static const char *seed_versions(struct world *world)
{
    static const struct kube_resource events = {"v1", "Event", "events", true};
    static const struct kube_resource firewalls = {
        "firewall.metal-stack.io/v2", "FirewallDeployment", "firewalldeployments", true};
    const struct kube_query queries[] = {
        {.resource = &infrastructure_objects},
        {.resource = &cluster_objects},
        {.resource = &mutating_webhook_objects},
        {.resource = &validating_webhook_objects},
        {.resource = &kube_secrets},
        {.resource = &firewalls},
        {.resource = &events, .field_selector = "involvedObject.kind=Infrastructure"},
        {.resource = &leases, .label_selector = "!apiserver.kubernetes.io/identity"},
    };
    struct strings versions = {0};
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        struct kube_listing *listing = kube_list(&world->ctx, world->admin, queries[i]);
        for (const json *object; (object = kube_list_next(listing)) != NULL;)
            VECTOR_PUSH(world->arena, versions,
                        TEXT(world, "%s@%s", kube_key(world->arena, object),
                             json_string(object, "metadata.resourceVersion")));
        MUST(kube_list_finish(listing, &err));
    }
    return strings_join(world->arena, versions, "\n");
}

/* Runs until the log has each of `parts`. */
static void assert_only_logs(struct world *world, struct strings parts)
{
    const char *before = seed_versions(world);
    struct controller_process *controller = start_controller(world, DRY_RUN);
    FOR_EACH (part, parts)
        EVENTUALLY(text_contains(controller_log(controller), *part));
    stop_controller(controller);

    assert_string_equal(seed_versions(world), before);
    assert_int_equal(metal_writes(world), 0);
    assert_lacks(controller_log(controller), "\"level\":\"error\"");
}

static void a_deletion_is_only_planned(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *egress = ADD_IP(world, .is_static = true, .tags = STRINGS(egress_tag(shoot)));
    delete_shoot(shoot);

    assert_only_logs(world, STRINGS(shoot->address, egress, shoot->network));
}

static void a_force_deletion_is_only_planned(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    force_delete_shoot(shoot);

    assert_only_logs(world, STRINGS(shoot->address, shoot->network));
}

static void a_reconcile_is_only_planned(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *wanted = ADD_IP(world, .is_static = true);
    const char *dropped = ADD_IP(world, .is_static = true, .tags = STRINGS(egress_tag(shoot)));
    set_egress_rules(shoot, TEXT(world, "[{networkID: " PUBLIC_NETWORK ", ips: [%s]}]", wanted));
    add_firewall_deployment(shoot);
    request_operation(shoot, "reconcile");

    assert_only_logs(world, STRINGS(wanted, dropped, "maint"));
}

static void a_create_and_a_migrate_are_only_planned(struct world *world)
{
    add_super_network(world);
    request_operation(NEW_SHOOT(world, "alpha"), "migrate");
    NEW_SHOOT(world, "beta", .is_new = true);

    assert_only_logs(world, STRINGS("migrating", "allocate"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_deletion_is_only_planned),
        WORLD_TEST(a_force_deletion_is_only_planned),
        WORLD_TEST(a_reconcile_is_only_planned),
        WORLD_TEST(a_create_and_a_migrate_are_only_planned),
    };
    return RUN_WORLD_TESTS(tests);
}
