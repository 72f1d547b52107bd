/* The Cluster API controller on management clusters that differ in what is installed. */
#include "tests/support/capi.h"
#include "tests/support/crds.h"

static void assert_a_deletion_works(const struct capi_cluster *cluster)
{
    const struct controller_process *controller =
        start_capi_controller(cluster->world, "--collect-interval=100ms");
    await_capi_finalizer(cluster);
    delete_capi_cluster(cluster);
    finish_capi_deletion(cluster);
    assert_int_equal(mock_count(cluster->world->mock, MOCK_IP), 0);
    assert_lacks(controller_log(controller), "gardener");
}

static void assert_refuses(struct world *world, struct strings environment, const char *reason)
{
    struct controller_process *controller =
        launch_controller(world, "--controllers=metalstackcluster", environment);
    assert_int_equal(await_exit(controller), 1);
    assert_contains(controller_log(controller), "controller metalstackcluster");
    assert_contains(controller_log(controller), reason);
}

static void it_works_where_only_v1beta1_is_served(struct world *world)
{
    const struct kube_ref crd = save_crd(world, &capi_cluster_objects);
    const char *patch =
        "[{\"op\": \"replace\", \"path\": \"/spec/versions/1/served\", \"value\": false}]";
    assert_int_equal(
        run_kubectl(world, STRINGS("patch", "crd", crd.name, "--type=json", "-p", patch)).status,
        0);
    EVENTUALLY(!is_served(world, &capi_cluster_objects));
    assert_a_deletion_works(NEW_CAPI_CLUSTER(world, "prod", .version = "v1beta1"));
}

static void it_works_without_gardeners_crds(struct world *world)
{
    remove_api_group(world, &infrastructure_objects);
    assert_a_deletion_works(NEW_CAPI_CLUSTER(world, "prod"));
}

static void it_names_a_missing_crd(struct world *world)
{
    const struct strings environment = STRINGS(TEXT(world, "METAL_API_URL=%s", world->metal_url),
                                               "METAL_API_HMAC=" MOCK_ADMIN_KEY);
    remove_crd(world, &capi_cluster_objects);
    assert_refuses(world, environment, "the CRD clusters.cluster.x-k8s.io is not installed");
    remove_crd(world, &metal_stack_cluster_objects);
    assert_refuses(world, environment,
                   "the CRD metalstackclusters.infrastructure.cluster.x-k8s.io is not installed");
}

static void it_names_missing_credentials(struct world *world)
{
    assert_refuses(world, (struct strings){0}, "METAL_API_URL");
    assert_refuses(world, STRINGS(TEXT(world, "METAL_API_URL=%s", world->metal_url)),
                   "METAL_API_HMAC");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(it_works_where_only_v1beta1_is_served),
        WORLD_TEST(it_works_without_gardeners_crds),
        WORLD_TEST(it_names_a_missing_crd),
        WORLD_TEST(it_names_missing_credentials),
    };
    return RUN_WORLD_TESTS(tests);
}
