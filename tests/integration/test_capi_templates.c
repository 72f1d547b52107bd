/* The finalizer on firewall templates. The test plays the metal-stack provider. */
#include "tests/support/capi.h"

#define HELD "metal-teardown.dev/firewall-template"
#define TEMPLATE(name) KUBE_REF(&capi_template_objects, "team", (name))
#define FIREWALL(name) KUBE_REF(&capi_firewall_objects, "team", (name))

static bool is_held(struct world *world, const char *name)
{
    return kube_has_finalizer(find_object(world, TEMPLATE(name)), HELD);
}

static void remove_firewall(struct world *world, const char *name)
{
    delete_object(world, FIREWALL(name));
    patch_object(world, FIREWALL(name), "{metadata: {finalizers: null}}");
}

static void a_template_outlasts_the_last_deployment_that_needs_it(struct world *world)
{
    clear_capi_firewalls(world);
    add_capi_firewall(NEW_CAPI_CLUSTER(world, "prod"), "shared");
    add_capi_firewall(NEW_CAPI_CLUSTER(world, "test"), "shared");
    start_capi_controller(world, "");
    EVENTUALLY(is_held(world, "shared"));

    delete_object(world, TEMPLATE("shared"));
    delete_object(world, FIREWALL("prod"));
    remove_firewall(world, "test");
    /* The one worker sees this after the others. */
    add_capi_firewall(NEW_CAPI_CLUSTER(world, "marker"), "marker");
    EVENTUALLY(is_held(world, "marker"));
    assert_true(is_held(world, "shared"));

    remove_firewall(world, "prod");
    EVENTUALLY(find_object(world, TEMPLATE("shared")) == NULL);
    patch_object(world, FIREWALL("marker"), "{spec: {firewallTemplateRef: {name: other}}}");
    EVENTUALLY(!is_held(world, "marker"));
}

static void a_pause_defers_the_hold_and_a_move_ends_it(struct world *world)
{
    clear_capi_firewalls(world);
    const struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "prod", .is_paused = true);
    add_capi_firewall(cluster, "prod");
    struct controller_process *controller = start_capi_controller(world, QUICK_RETRY);
    await_fresh_run(controller, "holdtemplates");
    assert_false(is_held(world, "prod"));
    patch_object(world, cluster->cluster, "{spec: {paused: false}}");
    EVENTUALLY(is_held(world, "prod"));

    patch_object(world, cluster->cluster, "{spec: {paused: true}}");
    patch_object(world, TEMPLATE("prod"),
                 "{metadata: {annotations: {clusterctl.cluster.x-k8s.io/delete-for-move: ''}}}");
    delete_object(world, TEMPLATE("prod"));
    EVENTUALLY(find_object(world, TEMPLATE("prod")) == NULL);
}

static void without_the_right_a_deletion_still_ends(struct world *world)
{
    clear_capi_firewalls(world);
    const struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "prod");
    add_capi_firewall(cluster, "prod");
    use_chart_values(world, CAPI_CHART_VALUES ",rbac.firewallTemplates=false");
    struct controller_process *controller = start_capi_controller_as_is(world, "");
    EVENTUALLY(text_contains(controller_log(controller), "metalstackfirewalltemplates"));
    await_capi_finalizer(cluster);
    delete_capi_cluster(cluster);
    finish_capi_deletion(cluster);
    assert_false(is_held(world, "prod") || has_ip(world, cluster->address));
    clear_capi_firewalls(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_template_outlasts_the_last_deployment_that_needs_it),
        WORLD_TEST(a_pause_defers_the_hold_and_a_move_ends_it),
        WORLD_TEST(without_the_right_a_deletion_still_ends),
    };
    return RUN_WORLD_TESTS(tests);
}
