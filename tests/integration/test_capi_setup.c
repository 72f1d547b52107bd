/* The Cluster API controller on management clusters that differ in what is installed. */
#include "kubeclient/list.h"
#include "tests/support/capi.h"

static const struct kube_resource crds = {"apiextensions.k8s.io/v1", "CustomResourceDefinition",
                                          "customresourcedefinitions", false};

struct saved_crd {
    struct world *world;
    const struct kube_resource *resource;
    struct kube_ref ref;
    const char *text;
};

static bool is_served(struct world *world, const struct kube_resource *resource)
{
    struct error err;
    struct kube_listing *listing =
        kube_list(&world->ctx, world->admin, (struct kube_query){.resource = resource});
    while (kube_list_next(listing) != NULL)
        continue;
    return kube_list_finish(listing, &err);
}

/* The next program on this API server needs it, also if the test failed. */
static void restore_crd(void *resource)
{
    const struct saved_crd *saved = resource;
    SCOPED_ARENA(arena);
    struct world copy = *saved->world;
    copy.arena = arena;
    copy.ctx = context_new(arena);
    apply_objects(&copy, saved->text);
    EVENTUALLY(is_served(&copy, saved->resource));
}

static struct kube_ref save_crd(struct world *world, const struct kube_resource *resource)
{
    const char *name = TEXT(world, "%s.%s", resource->plural,
                            text_split(world->arena, resource->api_version, '/').items[0]);
    struct saved_crd *saved = ARENA_NEW(world->arena, struct saved_crd);
    *saved = (struct saved_crd){world, resource, KUBE_REF(&crds, NULL, name), NULL};
    saved->text = TEXT(world, "{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: %s}",
                       crds.api_version, crds.kind, name,
                       json_print(world->arena, json_at(get_object(world, saved->ref), "spec")));
    arena_adopt(world->arena, saved, restore_crd);
    return saved->ref;
}

static void remove_crd(struct world *world, const struct kube_resource *resource)
{
    const struct kube_ref crd = save_crd(world, resource);
    delete_object(world, crd);
    EVENTUALLY(find_object(world, crd) == NULL && !is_served(world, resource));
}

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
    remove_crd(world, &infrastructure_objects);
    remove_crd(world, &cluster_objects);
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
