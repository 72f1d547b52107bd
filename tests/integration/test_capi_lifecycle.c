/* When a MetalStackCluster gets our finalizer, and what only looks like a deletion. */
#include "tests/support/capi.h"
#include "tests/support/leftovers.h"
#include "tests/support/step_bench.h"

#define PAUSED "cluster.x-k8s.io/paused"
#define MANAGED_BY "cluster.x-k8s.io/managed-by"

static const struct kube_resource config_maps = {"v1", "ConfigMap", "configmaps", true};

/* With ONE_WORKER, whatever was queued before has been dealt with once this returns. */
static void await_turn(struct world *world)
{
    await_capi_finalizer(NEW_CAPI_CLUSTER(world, TEXT(world, "witness-%d", world->shoot_count)));
}

static void annotate(const struct capi_cluster *cluster, const char *annotations)
{
    patch_object(cluster->world, cluster->infrastructure,
                 TEXT(cluster->world, "{metadata: {annotations: {%s}}}", annotations));
}

static void the_finalizer_waits_until_the_cluster_is_owned_and_active(struct world *world)
{
    const struct capi_cluster *clusters[] = {
        NEW_CAPI_CLUSTER(world, "unowned", .is_unowned = true),
        NEW_CAPI_CLUSTER(world, "paused", .is_paused = true),
        NEW_CAPI_CLUSTER(world, "annotated", .annotations = "{" PAUSED ": 'false'}"),
        NEW_CAPI_CLUSTER(world, "external", .annotations = "{" MANAGED_BY ": ''}"),
    };
    start_capi_controller(world, ONE_WORKER);
    await_turn(world);
    for (size_t i = 0; i < COUNT_OF(clusters); i++)
        assert_false(has_capi_finalizer(clusters[i]));

    own_capi_cluster(clusters[0]);
    patch_object(world, clusters[1]->cluster, "{spec: {paused: false}}");
    annotate(clusters[2], PAUSED ": null");
    annotate(clusters[3], MANAGED_BY ": null");
    for (size_t i = 0; i < COUNT_OF(clusters); i++)
        await_capi_finalizer(clusters[i]);
    assert_int_equal(metal_writes(world), 0);
    assert_int_equal(record_count(world), 0);
}

static void a_deleting_object_or_one_whose_owner_is_gone_gets_no_finalizer(struct world *world)
{
    const struct capi_cluster *deleting = NEW_CAPI_CLUSTER(world, "deleting");
    const struct capi_cluster *orphan = NEW_CAPI_CLUSTER(world, "orphan");
    delete_capi_cluster(deleting);
    patch_object(world, orphan->cluster, "{metadata: {finalizers: null}}");
    delete_object(world, orphan->cluster);
    apply_objects(world, "{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster,"
                         " metadata: {namespace: team, name: orphan}, spec: {paused: false}}");
    const struct controller_process *controller = start_capi_controller(world, ONE_WORKER);
    await_turn(world);
    assert_false(has_capi_finalizer(deleting) || has_capi_finalizer(orphan));
    assert_int_equal(metal_writes(world), 0);
    assert_int_equal(record_count(world), 0);
    assert_lacks(controller_log(controller), "\"error\"");
}

static void a_removed_finalizer_comes_back(struct world *world)
{
    const struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "prod");
    start_capi_controller(world, "");
    await_capi_finalizer(cluster);
    patch_object(world, cluster->infrastructure, "{metadata: {finalizers: [" CAPMS_FINALIZER "]}}");
    await_capi_finalizer(cluster);
}

static void a_paused_or_external_deletion_writes_nothing_and_resumes(struct world *world)
{
    const struct capi_cluster *clusters[] = {NEW_CAPI_CLUSTER(world, "paused"),
                                             NEW_CAPI_CLUSTER(world, "annotated"),
                                             NEW_CAPI_CLUSTER(world, "external")};
    const struct controller_process *controller =
        start_capi_controller(world, QUICK_PASSES ONE_WORKER);
    await_turn(world);
    patch_object(world, clusters[0]->cluster, "{spec: {paused: true}}");
    annotate(clusters[1], PAUSED ": ''");
    annotate(clusters[2], MANAGED_BY ": someone");
    for (size_t i = 0; i < COUNT_OF(clusters); i++)
        delete_capi_cluster(clusters[i]);
    await_turn(world);
    await_capi_pass(world);
    assert_int_equal(metal_writes(world), 0);
    for (size_t i = 0; i < COUNT_OF(clusters); i++) {
        assert_true(has_capi_finalizer(clusters[i]));
        assert_null(find_capi_record(clusters[i]));
        assert_string_equal(capi_events(clusters[i], NULL), "");
    }
    assert_contains(controller_log(controller), "the Cluster paused is paused");
    assert_contains(controller_log(controller), "managed externally");

    patch_object(world, clusters[0]->cluster, "{spec: {paused: false}}");
    annotate(clusters[1], PAUSED ": null");
    annotate(clusters[2], MANAGED_BY ": null");
    for (size_t i = 0; i < COUNT_OF(clusters); i++) {
        finish_capi_deletion(clusters[i]);
        assert_false(has_ip(world, clusters[i]->address));
    }
}

/* clusterctl replaces the whole annotation map. */
static void delete_for_move(struct world *world, struct kube_ref ref)
{
    const char *kind = TEXT(world, "%s.%s", ref.resource->plural,
                            text_split(world->arena, ref.resource->api_version, '/').items[0]);
    const char *patch = "[{\"op\": \"add\", \"path\": \"/metadata/annotations\", \"value\":"
                        " {\"clusterctl.cluster.x-k8s.io/delete-for-move\": \"\"}}]";
    const struct outcome kubectl = run_kubectl(
        world, STRINGS("patch", kind, ref.name, "-n", ref.namespace, "--type=json", "-p", patch));
    if (kubectl.status != 0)
        FAIL_TEST("%s", kubectl.errors);
    delete_object(world, ref);
}

/* The copy on the target keeps its finalizers and annotations, and gets a new UID. */
static void copy_to_target(const struct capi_cluster *source, const struct capi_cluster *target)
{
    struct world *world = source->world;
    const json *finalizers =
        json_at(get_object(world, source->infrastructure), "metadata.finalizers");
    patch_object(world, target->infrastructure,
                 TEXT(world, "{metadata: {finalizers: %s}}", json_print(world->arena, finalizers)));
}

static void a_move_runs_no_step_and_writes_no_record(struct world *world)
{
    const struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "prod");
    const struct kube_ref data = KUBE_REF(&config_maps, "team", "data");
    clear_objects(world, &config_maps);
    apply_objects(world, "{apiVersion: v1, kind: ConfigMap,"
                         " metadata: {namespace: team, name: data, labels: {swept-by: prod}}}");
    add_policy(world, "a", "preDelete: [" CAPI_SWEEP "]");
    add_policy(world, "b", "postDelete: [" CAPI_SWEEP "]");
    allow_capi_sweeps(world);
    start_capi_controller_as_is(world, QUICK_PASSES ONE_WORKER);
    await_capi_finalizer(cluster);

    /* The controller gets its turn between any two steps. */
    patch_object(world, cluster->cluster, "{spec: {paused: true}}");
    await_turn(world);
    delete_for_move(world, cluster->infrastructure);
    EVENTUALLY(!has_capi_finalizer(cluster));
    patch_object(world, cluster->infrastructure, "{metadata: {finalizers: []}}");
    delete_for_move(world, cluster->cluster);
    await_turn(world);
    patch_object(world, cluster->cluster, "{metadata: {finalizers: []}}");
    await_capi_pass(world);

    assert_null(find_object(world, cluster->infrastructure));
    assert_null(find_object(world, cluster->cluster));
    assert_true(is_untouched(world, data));
    assert_int_equal(metal_writes(world), 0);
    assert_null(find_capi_record(cluster));
    assert_string_equal(capi_events(cluster, NULL), "");
}

static void the_target_of_a_move_takes_over_the_finalizer(struct world *world)
{
    const struct capi_cluster *source = NEW_CAPI_CLUSTER(world, "source");
    const struct capi_cluster *target = NEW_CAPI_CLUSTER(world, "target", .is_paused = true);
    start_capi_controller(world, "");
    await_capi_finalizer(source);
    copy_to_target(source, target);
    patch_object(world, target->cluster, "{spec: {paused: false}}");
    delete_capi_cluster(target);
    finish_capi_deletion(target);
    assert_false(has_ip(world, target->address));
}

static void a_dry_run_writes_nothing(struct world *world)
{
    const struct capi_cluster *live = NEW_CAPI_CLUSTER(world, "live");
    const struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "prod");
    patch_object(world, cluster->infrastructure,
                 "{metadata: {finalizers: [" OUR_CAPI_FINALIZER "]}}");
    delete_capi_cluster(cluster);
    const struct controller_process *controller =
        start_capi_controller(world, "--dry-run " ONE_WORKER);
    EVENTUALLY(text_contains(controller_log(controller), "the teardown would finish"));
    await_empty_queue(controller, "metalstackcluster");
    assert_true(!has_capi_finalizer(live) && has_capi_finalizer(cluster));
    assert_int_equal(metal_writes(world), 0);
    assert_int_equal(record_count(world), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(the_finalizer_waits_until_the_cluster_is_owned_and_active),
        WORLD_TEST(a_deleting_object_or_one_whose_owner_is_gone_gets_no_finalizer),
        WORLD_TEST(a_removed_finalizer_comes_back),
        WORLD_TEST(a_paused_or_external_deletion_writes_nothing_and_resumes),
        WORLD_TEST(a_move_runs_no_step_and_writes_no_record),
        WORLD_TEST(the_target_of_a_move_takes_over_the_finalizer),
        WORLD_TEST(a_dry_run_writes_nothing),
    };
    return RUN_WORLD_TESTS(tests);
}
