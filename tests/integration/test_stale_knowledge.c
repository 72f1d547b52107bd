/* What is old or missing is no proof: caches, owner references, early records and stored phases. */
#include "kubeclient/list.h"
#include "providers/clusterapi/provider.h"
#include "tests/support/capi.h"
#include "tests/support/leftovers.h"
#include "tests/support/operator.h"
#include "tests/support/plugin.h"

#define NO_JANITOR "--collect-interval=1h "

#define ADDRESS(text) ((struct usable){.ip = &(struct metal_ip){.address = (text)}})

static const struct kube_resource roles = {"rbac.authorization.k8s.io/v1", "ClusterRole",
                                           "clusterroles", false};
static const struct kube_resource config_maps = {"v1", "ConfigMap", "configmaps", true};

static struct kube_ref record_ref(const struct shoot *shoot)
{
    const struct source_ref source = {
        .namespace = shoot->namespace, .name = shoot->name, .uid = shoot->uid};
    return KUBE_REF(&teardown_records, NULL, record_name(shoot->world->arena, &source));
}

static const char *printed(struct world *world, const json *object, const char *path)
{
    return json_print(world->arena, json_at(object, path));
}

static bool record_has(const struct shoot *shoot, const char *path, const char *part)
{
    const json *record = find_object(shoot->world, record_ref(shoot));
    return record != NULL && text_contains(printed(shoot->world, record, path), part);
}

/* Until the returned fault is removed, an attempt can read nothing. */
static int cut_off_metal(struct world *world)
{
    return ADD_FAULT(world, .effect = MOCK_STATUS, .status = 500);
}

/* Leaves only `get` on Gardener's and Cluster API's Clusters. */
static void forbid_watching_clusters(const struct controller_process *controller)
{
    struct world *world = controller->world;
    const struct kube_ref role = KUBE_REF(&roles, NULL, "metal-teardown");
    const char *rules = printed(world, get_object(world, role), "rules");
    patch_object(world, role,
                 TEXT(world, "rules: %s",
                      text_replace(world->arena, rules, "\"verbs\":[\"get\",\"list\",\"watch\"]",
                                   "\"verbs\":[\"get\"]")));
    EVENTUALLY(text_contains(controller_log(controller), "cannot watch resource \\\"clusters"));
}

static void no_network_goes_while_the_watches_are_down(struct world *world)
{
    const char *values = "rbac.extraRules[0].apiGroups={metal-teardown.dev},"
                         "rbac.extraRules[0].resources={teardownpolicies},"
                         "rbac.extraRules[0].verbs={list,watch}";
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    use_chart_values(world, values);
    struct controller_process *controller =
        launch_controller(world, QUICK_RETRY, STRINGS("METAL_TEARDOWN_WATCH_TIMEOUT=1s"));
    await_ready(controller);
    forbid_watching_clusters(controller);
    patch_shoot(NEW_SHOOT(world, "heir"),
                TEXT(world, "{spec: {networking: {nodes: %s}}}", shoot->node_cidr));
    delete_shoot(shoot);
    EVENTUALLY(record_has(shoot, "status.blockers", "other shoots") ||
               !has_network(world, shoot->network));
    assert_lost_nothing(shoot);

    use_chart_values(world, values);
    await_gone(shoot);
    assert_true(has_network(world, shoot->network));
}

static void a_cluster_is_found_by_its_infrastructure_ref(struct world *world)
{
    struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "restored", .cluster_name = "prod",
                                                    .is_paused = true, .is_unowned = true);
    refer_to_capi_infrastructure(cluster);
    patch_object(world, cluster->infrastructure,
                 "metadata: {finalizers: [" CAPMS_FINALIZER ", " OUR_CAPI_FINALIZER "]}");
    struct controller_process *controller = start_capi_controller(world, "--requeue-after=1h");
    delete_capi_infrastructure(cluster);
    EVENTUALLY(text_contains(controller_log(controller), "the Cluster prod is paused") ||
               find_capi_record(cluster) != NULL);
    assert_null(find_capi_record(cluster));
    assert_capi_lost_nothing(cluster);

    /* The Cluster's change wakes it, and metal-ccm's claims under the Cluster's name count. */
    patch_object(world, cluster->cluster, "spec: {paused: false}");
    EVENTUALLY(!has_ip(world, cluster->address));
    assert_true(json_is_true(find_capi_record(cluster), "status.clusterMayLive"));
}

static void the_fleet_knows_who_uses_an_address_or_a_second_id(struct world *world)
{
    struct capi_cluster *green =
        NEW_CAPI_CLUSTER(world, "green", .cluster_name = "prod", .is_unowned = true);
    refer_to_capi_infrastructure(green);
    patch_object(world, green->infrastructure, "spec: {controlPlaneIP: '2001:DB8:0::0001'}");
    const struct actuator actuator = {.kube = world->admin};
    struct provider *provider = clusterapi_type.create(world->arena, &actuator, NULL);
    const struct context *ctx = &world->ctx;
    const struct target blue = {.source.uid = "blue"}, itself = {.source.uid = green->uid};
    struct strings users = {0};
    struct error unloaded;
    assert_false(
        provider->type->find_users(provider, ctx, &blue, ADDRESS("::1"), &users, &unloaded));

    MUST(provider->type->load(provider, ctx, &err));
    const struct strings used = STRINGS("2001:db8::1", green->control_plane_ip);
    FOR_EACH (address, used) {
        users = (struct strings){0};
        MUST(provider->type->find_users(provider, ctx, &itself, ADDRESS(*address), &users, &err));
        assert_int_equal(users.count, 0);
        MUST(provider->type->find_users(provider, ctx, &blue, ADDRESS(*address), &users, &err));
        assert_string_equal(strings_join(world->arena, users, ","), "team/green");
    }
    struct roster clusters = {0};
    MUST(provider->type->list_clusters(provider, ctx, green->ccm_id, &clusters, &err));
    assert_int_equal(clusters.count, 1);
}

static struct shoot *shoot_with_early_record(struct world *world, const char *name)
{
    struct shoot *shoot = NEW_SHOOT(world, name);
    mark_shoot_deleted(shoot);
    await_record(shoot, "PreDelete");
    return shoot;
}

static void a_migration_discards_the_early_record(struct world *world)
{
    struct controller_process *controller = start_controller(world, NO_JANITOR);
    struct shoot *seen = shoot_with_early_record(world, "seen");
    struct shoot *late = shoot_with_early_record(world, "late");
    struct shoot *missed = shoot_with_early_record(world, "missed");
    struct shoot *doubtful = shoot_with_early_record(world, "doubtful");
    patch_object(world, record_ref(doubtful),
                 "status: {resources: [{kind: ip, id: 192.0.2.1, outcome: PossiblyStranded}]}");
    request_operation(doubtful, "migrate");
    assert_true(json_is_true(await_record(doubtful, "Abandoned"), "status.clusterMayLive"));
    request_operation(seen, "migrate");
    await_succeeded(seen, "Migrate");
    assert_null(find_object(world, record_ref(seen)));

    /* Another controller migrates the other two, and the janitor finds what that leaves. */
    stop_controller(controller);
    patch_status(world, late->infrastructure, "{lastOperation: {type: Migrate, state: Succeeded}}");
    patch_object(world, late->infrastructure, "metadata: {finalizers: null}");
    patch_object(world, missed->infrastructure, "metadata: {finalizers: null}");
    delete_infrastructure(missed);
    delete_object(world, missed->cluster);
    start_collector(world, "");
    EVENTUALLY(find_object(world, record_ref(late)) == NULL);
    assert_true(json_is_true(await_record(missed, "Abandoned"), "status.clusterMayLive"));
    await_pass(world);
    assert_lost_nothing(missed);
}

static void a_move_discards_the_early_record(struct world *world)
{
    struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "prod");
    start_capi_controller(world, NO_JANITOR);
    await_capi_finalizer(cluster);
    mark_capi_cluster_deleted(cluster);
    EVENTUALLY(find_capi_record(cluster) != NULL);
    patch_object(world, cluster->infrastructure,
                 "metadata: {annotations: {clusterctl.cluster.x-k8s.io/delete-for-move: ''}}");
    delete_capi_infrastructure(cluster);
    EVENTUALLY(!has_capi_finalizer(cluster));
    assert_null(find_capi_record(cluster));
}

static void a_stored_end_does_not_let_go(struct world *world)
{
    struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "prod");
    const struct kube_ref slow = KUBE_REF(&config_maps, "team", "slow");
    allow_capi_sweeps(world);
    apply_objects(world, "{apiVersion: v1, kind: ConfigMap, metadata: {name: slow, namespace: team,"
                         " labels: {swept-by: prod}, finalizers: [example.com/slow]}}\n"
                         "---\n"
                         "{apiVersion: metal-teardown.dev/v1alpha1, kind: TeardownPolicy, metadata:"
                         " {name: p}, spec: {cluster: team/prod, preDelete: [" CAPI_SWEEP "]}}");
    struct controller_process *controller = start_capi_controller_as_is(world, NO_JANITOR);
    await_capi_finalizer(cluster);
    mark_capi_cluster_deleted(cluster);
    await_capi_blocker(cluster, "StepRunning");
    stop_controller(controller);
    patch_object(world, kube_ref_to(&teardown_records, find_capi_record(cluster)),
                 "status: {phase: Abandoned, message: stripped, endedAt: '2020-01-01T00:00:00Z'}");
    delete_capi_infrastructure(cluster);

    start_capi_controller_as_is(world, NO_JANITOR QUICK_RETRY);
    EVENTUALLY(text_equal(json_string(find_capi_record(cluster), "status.phase"), "PreDelete") ||
               !has_capi_finalizer(cluster));
    const bool was_kept = has_capi_finalizer(cluster);
    patch_object(world, slow, "metadata: {finalizers: null}");
    assert_true(was_kept);
    finish_capi_deletion(cluster);
    assert_false(has_ip(world, cluster->address));
    assert_string_equal(json_string(find_capi_record(cluster), "status.phase"), "Done");
    assert_string_equal(json_string(find_capi_record(cluster), "status.message"), "");
}

static void skip_address(const struct shoot *shoot)
{
    assert_status(RUN_PLUGIN(shoot->world, STRINGS("skip", shoot->namespace, shoot->address,
                                                   "--reason", "ours, for now")),
                  0);
}

static void await_skip_heeded(const struct shoot *shoot)
{
    await_gone(shoot);
    assert_true(has_ip(shoot->world, shoot->address));
    assert_true(record_has(shoot, "spec.skips", "ours, for now"));
}

static void a_skip_outlives_a_record_that_is_deleted_or_replaced(struct world *world)
{
    struct shoot *deleted = unattended_deletion(world, "deleted");
    struct shoot *replaced = unattended_deletion(world, "replaced");
    skip_address(deleted);
    skip_address(replaced);
    struct record record = record_decode(world->arena, get_object(world, record_ref(replaced)));
    record.target.skips = (struct skips){0};
    clear_objects(world, &teardown_records);
    store_record(world, record);
    start_controller(world, QUICK_RETRY);
    await_skip_heeded(deleted);
    await_skip_heeded(replaced);
}

static void a_skip_outlives_a_record_that_goes_during_an_attempt(struct world *world)
{
    struct shoot *shoot = unattended_deletion(world, "alpha");
    const int hold = ADD_FAULT(world, .path = "/v1/ip/find", .count = 1, .effect = MOCK_HOLD);
    start_controller(world, QUICK_RETRY " --metal-timeout=1h");
    EVENTUALLY(mock_fault_hits(world->mock, hold) > 0);
    skip_address(shoot);
    delete_object(world, record_ref(shoot));
    mock_remove_fault(world->mock, hold);
    await_skip_heeded(shoot);
}

static void a_skip_written_by_hand_lasts_until_it_is_taken_back(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *other = ADD_IP(world, .tags = STRINGS(service_tag(shoot, "other")));
    const int outage = cut_off_metal(world);
    struct controller_process *controller = start_controller(world, QUICK_RETRY);
    delete_shoot(shoot);
    await_record(shoot, "Releasing");
    const char *skip = TEXT(world, "{id: %s, reason: 'ours, for now'}", shoot->address);
    patch_object(world, record_ref(shoot),
                 TEXT(world, "spec: {skips: [%s, {id: %s, reason: mistake}]}", skip, other));
    EVENTUALLY(text_contains(
        printed(world, get_object(world, shoot->infrastructure), "metadata.annotations"),
        "mistake"));
    patch_object(world, record_ref(shoot), TEXT(world, "spec: {skips: [%s]}", skip));
    EVENTUALLY(!text_contains(
        printed(world, get_object(world, shoot->infrastructure), "metadata.annotations"),
        "mistake"));
    stop_controller(controller);
    delete_object(world, record_ref(shoot));
    mock_remove_fault(world->mock, outage);
    start_controller(world, QUICK_RETRY);
    await_skip_heeded(shoot);
    assert_false(has_ip(world, other));
}

static const json *former_record(const struct shoot *shoot)
{
    struct world *world = shoot->world;
    const json *found = NULL;
    struct kube_listing *listing =
        kube_list(&world->ctx, world->admin, (struct kube_query){.resource = &teardown_records});
    for (const json *record; (record = kube_list_next(listing)) != NULL;)
        if (!text_equal(kube_name(record), record_ref(shoot).name))
            found = json_copy(world->arena, record);
    MUST(kube_list_finish(listing, &err));
    assert_non_null(found);
    return found;
}

static void a_changed_project_abandons_the_old_target(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *forgotten = ADD_IP(world, .tags = STRINGS(service_tag(shoot, "other")));
    const char *theirs =
        ADD_IP(world, .project = "project-b", .tags = STRINGS(service_tag(shoot, "new")));
    const int refusal = ADD_FAULT(world, .method = "DELETE", .effect = MOCK_STATUS, .status = 403);
    struct controller_process *controller = start_controller(world, NO_JANITOR);
    delete_shoot(shoot);
    EVENTUALLY(record_has(shoot, "status.blockers", "cause"));
    stop_controller(controller);
    mock_remove_fault(world->mock, refusal);
    skip_address(shoot);
    patch_object(world, shoot->infrastructure, "spec: {providerConfig: {projectID: project-b}}");
    controller = start_controller(world, NO_JANITOR);
    await_skip_heeded(shoot);
    assert_false(has_ip(world, theirs));
    assert_true(record_has(shoot, "status.phase", "Done"));
    assert_false(record_has(shoot, "status.resources", forgotten));

    const json *former = former_record(shoot);
    assert_string_equal(json_string(former, "status.phase"), "Abandoned");
    assert_string_equal(json_string(former, "spec.projectID"), TEST_PROJECT);
    assert_contains(recorded_resource(world, former, forgotten), "free OnlyOurs");
    assert_contains(run_kubectl(world, STRINGS("get", "events", "-n", shoot->namespace,
                                               "--field-selector=reason=TargetChanged"))
                        .output,
                    kube_name(former));

    stop_controller(controller);
    start_collector(world, "");
    EVENTUALLY(!has_ip(world, forgotten));
    assert_true(has_ip(world, shoot->address));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(no_network_goes_while_the_watches_are_down),
        WORLD_TEST(a_cluster_is_found_by_its_infrastructure_ref),
        WORLD_TEST(the_fleet_knows_who_uses_an_address_or_a_second_id),
        WORLD_TEST(a_migration_discards_the_early_record),
        WORLD_TEST(a_move_discards_the_early_record),
        WORLD_TEST(a_stored_end_does_not_let_go),
        WORLD_TEST(a_skip_outlives_a_record_that_is_deleted_or_replaced),
        WORLD_TEST(a_skip_outlives_a_record_that_goes_during_an_attempt),
        WORLD_TEST(a_skip_written_by_hand_lasts_until_it_is_taken_back),
        WORLD_TEST(a_changed_project_abandons_the_old_target),
    };
    return RUN_WORLD_TESTS(tests);
}
