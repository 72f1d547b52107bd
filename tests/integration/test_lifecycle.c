/* A shoot's life from Create through a move to another seed, and what starts an operation. */
#include "tests/support/harness.h"

#define ALLOCATE "/v1/network/allocate"
#define OTHERS_STATUS "{state: {firewalls: [saved]}, egressCIDRs: [203.0.113.99/32]}"
#define MACHINE_FINALIZER "machine.sapcloud.io/machine-controller"

static void assert_others_status_survives(const json *infrastructure)
{
    assert_string_equal(json_string(infrastructure, "status.state.firewalls[0]"), "saved");
    assert_string_equal(json_string(infrastructure, "status.egressCIDRs[0]"), "203.0.113.99/32");
}

/* The one network with the shoot's label. */
static const json *node_network(const struct shoot *shoot)
{
    struct world *world = shoot->world;
    const json *state = parse_yaml(world, mock_dump(world->mock, world->arena));
    const json *found = NULL;
    JSON_EACH (network, json_at(state, "networks"))
        if (text_equal(json_member_string(json_at(network, "labels"), CLUSTER_ID_KEY), shoot->id)) {
            assert_null(found);
            found = network;
        }
    assert_non_null(found);
    return found;
}

static void assert_provisioned(const struct shoot *shoot, const json *infrastructure)
{
    const json *network = node_network(shoot);
    assert_string_equal(json_string(network, "projectid"), TEST_PROJECT);
    assert_string_equal(json_string(network, "partitionid"), TEST_PARTITION);
    assert_string_equal(json_string(infrastructure, "status.nodesCIDR"),
                        json_string(network, "prefixes[0]"));
    assert_string_equal(json_string(infrastructure, "status.providerStatus.kind"),
                        "InfrastructureStatus");
    assert_true(kube_has_finalizer(infrastructure, STOCK_FINALIZER));
}

/* The source seed's part, in gardenlet's order. */
static void migrate_away(const struct shoot *shoot)
{
    set_shoot_operation(shoot, "Migrate", "Processing");
    request_operation(shoot, "migrate");
    const json *migrated = await_succeeded(shoot, "Migrate");
    assert_others_status_survives(migrated);
    assert_false(kube_has_finalizer(migrated, STOCK_FINALIZER));
    delete_infrastructure(shoot);
    await_gone(shoot);
}

static const json *restore(struct shoot *shoot, const char *egress_rules)
{
    set_shoot_operation(shoot, "Restore", "Processing");
    deploy_infrastructure(shoot, "wait-for-state");
    set_egress_rules(shoot, egress_rules);
    patch_status(shoot->world, shoot->infrastructure, OTHERS_STATUS);
    request_operation(shoot, "restore");
    return await_succeeded(shoot, "Restore");
}

static void one_shoot_from_create_to_delete_leaves_metal_as_it_began(struct world *world)
{
    add_super_network(world);
    const char *egress = ADD_IP(world, .is_static = true);
    const char *rules = TEXT(world, "[{networkID: " PUBLIC_NETWORK ", ips: [%s]}]", egress);
    const json *before = parse_yaml(world, mock_dump(world->mock, world->arena));
    start_controller(world, "");

    struct shoot *shoot = NEW_SHOOT(world, "alpha", .is_new = true);
    const json *created = await_succeeded(shoot, "Create");
    assert_provisioned(shoot, created);

    patch_shoot(shoot, TEXT(world, "{spec: {networking: {nodes: %s}}}",
                            json_string(created, "status.nodesCIDR")));
    patch_status(world, shoot->infrastructure, OTHERS_STATUS);
    ADD_IP(world, .tags = STRINGS(service_tag(shoot, "ingress")));
    set_egress_rules(shoot, rules);
    const json *reconciled = reconcile_shoot(shoot);
    assert_provisioned(shoot, reconciled);
    assert_others_status_survives(reconciled);
    assert_string_equal(ip_tags(world, egress), egress_tag(shoot));

    size_t writes = metal_writes(world);
    migrate_away(shoot);
    assert_int_equal(metal_writes(world), writes);

    const json *restored = restore(shoot, rules);
    assert_provisioned(shoot, restored);
    assert_others_status_survives(restored);
    assert_int_equal(metal_writes(world), writes);

    delete_shoot(shoot);
    await_gone(shoot);
    json *after = parse_yaml(world, mock_dump(world->mock, world->arena));
    /* Tagging and untagging the egress address moved its time of change. */
    json_put_copy(json_ensure_array(after, "ips")->child, "changed",
                  json_at(before, "ips[0].changed"));
    assert_true(cJSON_Compare(before, after, true));
}

static void a_restore_without_a_node_cidr_adopts_the_labelled_network(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    add_super_network(world);
    patch_shoot(shoot, "{spec: {networking: {nodes: null}}}");
    patch_status(world, shoot->infrastructure, OTHERS_STATUS);
    start_controller(world, "");
    migrate_away(shoot);

    assert_provisioned(shoot, restore(shoot, "[]"));

    assert_int_equal(metal_writes(world), 0);
}

static void the_finalizer_is_stored_before_anything_is_allocated(struct world *world)
{
    add_super_network(world);
    int hold = ADD_FAULT(world, .path = ALLOCATE, .effect = MOCK_HOLD);
    struct shoot *shoot = NEW_SHOOT(world, "alpha", .is_new = true);

    start_controller(world, "");

    EVENTUALLY(mock_fault_hits(world->mock, hold) > 0);
    assert_true(kube_has_finalizer(get_object(world, shoot->infrastructure), STOCK_FINALIZER));
}

static void a_crash_after_allocation_makes_no_second_network(struct world *world)
{
    add_super_network(world);
    size_t networks = mock_count(world->mock, MOCK_NETWORK);
    int hold = ADD_FAULT(world, .path = ALLOCATE, .effect = MOCK_HOLD, .after = true);
    struct shoot *shoot = NEW_SHOOT(world, "alpha", .is_new = true);
    struct controller_process *first = start_controller(world, "");
    EVENTUALLY(mock_count(world->mock, MOCK_NETWORK) > networks);
    process_signal(first->process, SIGKILL);
    await_exit(first);
    mock_remove_fault(world->mock, hold);

    start_controller(world, "");

    assert_provisioned(shoot, await_succeeded(shoot, "Create"));
    assert_int_equal(metal_writes(world), 1);
}

static void an_unanswered_allocation_makes_no_second_network(struct world *world)
{
    add_super_network(world);
    ADD_FAULT(world, .path = ALLOCATE, .effect = MOCK_DROP, .after = true);
    struct shoot *shoot = NEW_SHOOT(world, "alpha", .is_new = true);

    start_controller(world, QUICK_RETRY);

    assert_provisioned(shoot, await_succeeded(shoot, "Create"));
    assert_int_equal(metal_writes(world), 1);
}

static void a_deletion_during_allocation_releases_the_new_network(struct world *world)
{
    add_super_network(world);
    size_t networks = mock_count(world->mock, MOCK_NETWORK);
    int hold = ADD_FAULT(world, .path = ALLOCATE, .effect = MOCK_HOLD, .after = true);
    struct shoot *shoot = NEW_SHOOT(world, "alpha", .is_new = true);
    start_controller(world, "--requeue-after=1h");
    EVENTUALLY(mock_count(world->mock, MOCK_NETWORK) > networks);

    delete_shoot(shoot);
    mock_remove_fault(world->mock, hold);

    await_gone(shoot);
    assert_int_equal(mock_count(world->mock, MOCK_NETWORK), networks);
}

static struct kube_ref add_secret(const struct shoot *shoot, const char *name, const char *purpose)
{
    apply_objects(shoot->world, TEXT(shoot->world,
                                     "apiVersion: v1\n"
                                     "kind: Secret\n"
                                     "metadata:\n"
                                     "  name: %s\n"
                                     "  namespace: %s\n"
                                     "  labels: {garden.sapcloud.io/purpose: %s}\n"
                                     "  finalizers: [example.org/a, " MACHINE_FINALIZER "]\n",
                                     name, shoot->namespace, purpose));
    return KUBE_REF(&kube_secrets, shoot->namespace, name);
}

static bool is_held(struct world *world, struct kube_ref secret)
{
    return kube_has_finalizer(get_object(world, secret), MACHINE_FINALIZER);
}

static void with_the_role_migrate_unblocks_only_its_machine_class_secrets(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    struct kube_ref ours = add_secret(shoot, "shoot--class", "machineclass");
    struct kube_ref other_name = add_secret(shoot, "class", "machineclass");
    struct kube_ref other_purpose = add_secret(shoot, "shoot--other", "other");
    struct kube_ref neighbours =
        add_secret(NEW_SHOOT(world, "beta"), "shoot--class", "machineclass");
    start_controller(world, "");

    request_operation(shoot, "migrate");

    await_succeeded(shoot, "Migrate");
    assert_false(is_held(world, ours));
    assert_true(kube_has_finalizer(get_object(world, ours), "example.org/a"));
    assert_true(is_held(world, other_name));
    assert_true(is_held(world, other_purpose));
    assert_true(is_held(world, neighbours));
    assert_int_equal(json_count(shoot_events(shoot, "MissingRight")), 0);
}

static void without_the_role_migrate_fails_and_names_the_missing_right(struct world *world)
{
    use_chart_values(world, "rbac.machineClassSecrets=false");
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    struct kube_ref secret = add_secret(shoot, "shoot--class", "machineclass");
    start_controller(world, "");

    request_operation(shoot, "migrate");

    const json *failed = await_failed(shoot, "Migrate", "rbac.machineClassSecrets");
    assert_true(kube_has_finalizer(failed, STOCK_FINALIZER));
    assert_null(json_at(failed, "status.lastError.codes"));
    assert_true(is_held(world, secret));
    assert_lost_nothing(shoot);
}

static void a_refused_key_does_not_end_the_retries_of_a_reconcile(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    mock_set_key(world->mock, MOCK_ROLE_ADMIN, "rotated");
    start_controller(world, QUICK_RETRY);

    request_operation(shoot, "reconcile");

    const json *failed = await_failed(shoot, "Reconcile", "Wrong HMAC");
    assert_string_equal(json_print(world->arena, json_at(failed, "status.lastError.codes")),
                        "[\"ERR_RETRYABLE_CONFIGURATION_PROBLEM\"]");
    mock_set_key(world->mock, MOCK_ROLE_ADMIN, MOCK_ADMIN_KEY);
    await_succeeded(shoot, "Reconcile");
}

static void a_deletion_starts_without_an_earlier_operations_error(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    patch_status(world, shoot->infrastructure,
                 "{lastError: {description: old, codes: [ERR_INFRA_UNAUTHENTICATED]}}");
    const int hold = ADD_FAULT(world, .effect = MOCK_HOLD);
    delete_shoot(shoot);

    start_controller(world, "");

    EVENTUALLY(mock_fault_hits(world->mock, hold) > 0);
    assert_null(json_at(get_object(world, shoot->infrastructure), "status.lastError"));
    mock_remove_fault(world->mock, hold);
}

static void a_migrated_object_is_not_reconciled(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    start_controller(world, ONE_WORKER);
    request_operation(shoot, "migrate");
    await_succeeded(shoot, "Migrate");

    request_operation(shoot, "reconcile");

    const char *version = object_version(world, shoot->infrastructure);
    await_idle(world);
    assert_string_equal(object_version(world, shoot->infrastructure), version);
}

static void a_stock_made_object_is_taken_over_without_a_write(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *version = object_version(world, shoot->infrastructure);

    start_controller(world, ONE_WORKER);

    await_idle(world);
    assert_string_equal(object_version(world, shoot->infrastructure), version);
    assert_lost_nothing(shoot);
}

static void a_changed_spec_waits_for_the_annotation(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    start_controller(world, ONE_WORKER);

    set_egress_rules(shoot, "[]");

    const char *version = object_version(world, shoot->infrastructure);
    await_idle(world);
    assert_string_equal(object_version(world, shoot->infrastructure), version);
    assert_int_equal(json_integer(reconcile_shoot(shoot), "status.observedGeneration"), 2);
}

static void when_the_annotation_is_ignored_a_start_and_a_changed_spec_reconcile(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    patch_status(world, shoot->infrastructure,
                 "{lastOperation: {lastUpdateTime: '2020-01-01T00:00:00Z'}}");
    start_controller(world, ONE_WORKER " --ignore-operation-annotation");
    await_succeeded(shoot, "Reconcile");

    set_egress_rules(shoot, "[]");

    const json *ready = await_succeeded(shoot, "Reconcile");
    await_idle(world);
    assert_string_equal(object_version(world, shoot->infrastructure),
                        json_string(ready, "metadata.resourceVersion"));
}

static void a_request_in_mid_attempt_is_not_lost(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *egress = ADD_IP(world, .is_static = true);
    int hold = ADD_FAULT(world, .effect = MOCK_HOLD);
    request_operation(shoot, "reconcile");
    start_controller(world, "--requeue-after=1h");
    EVENTUALLY(mock_fault_hits(world->mock, hold) > 0);

    set_egress_rules(shoot, TEXT(world, "[{networkID: " PUBLIC_NETWORK ", ips: [%s]}]", egress));
    request_operation(shoot, "reconcile");
    mock_remove_fault(world->mock, hold);

    await_succeeded(shoot, "Reconcile");
    assert_string_equal(ip_tags(world, egress), egress_tag(shoot));
}

static void a_migrate_request_during_a_restore_is_not_lost(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    patch_shoot(shoot, "{spec: {networking: {nodes: null}}}");
    int hold = ADD_FAULT(world, .effect = MOCK_HOLD);
    request_operation(shoot, "restore");
    start_controller(world, "--requeue-after=1h");
    EVENTUALLY(mock_fault_hits(world->mock, hold) > 0);

    request_operation(shoot, "migrate");
    mock_remove_fault(world->mock, hold);

    await_succeeded(shoot, "Migrate");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(one_shoot_from_create_to_delete_leaves_metal_as_it_began),
        WORLD_TEST(a_restore_without_a_node_cidr_adopts_the_labelled_network),
        WORLD_TEST(the_finalizer_is_stored_before_anything_is_allocated),
        WORLD_TEST(a_crash_after_allocation_makes_no_second_network),
        WORLD_TEST(an_unanswered_allocation_makes_no_second_network),
        WORLD_TEST(a_deletion_during_allocation_releases_the_new_network),
        WORLD_TEST(with_the_role_migrate_unblocks_only_its_machine_class_secrets),
        WORLD_TEST(without_the_role_migrate_fails_and_names_the_missing_right),
        WORLD_TEST(a_refused_key_does_not_end_the_retries_of_a_reconcile),
        WORLD_TEST(a_deletion_starts_without_an_earlier_operations_error),
        WORLD_TEST(a_migrated_object_is_not_reconciled),
        WORLD_TEST(a_stock_made_object_is_taken_over_without_a_write),
        WORLD_TEST(a_changed_spec_waits_for_the_annotation),
        WORLD_TEST(when_the_annotation_is_ignored_a_start_and_a_changed_spec_reconcile),
        WORLD_TEST(a_request_in_mid_attempt_is_not_lost),
        WORLD_TEST(a_migrate_request_during_a_restore_is_not_lost),
    };
    return RUN_WORLD_TESTS(tests);
}
