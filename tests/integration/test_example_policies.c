/* The scaleDown and sweep examples as shipped, through the real controller, with only the rights
 * that each file asks for. */
#include "tests/support/crds.h"
#include "tests/support/examples.h"
#include "tests/support/harness.h"
#include "tests/support/record_checks.h"
#include "tests/support/scalable.h"

#define CILIUM "config/examples/stop-cilium-operator.yaml"
#define HARBOR "config/examples/sweep-harbor.yaml"
#define STOP_STEP "stop-cilium-operator/stop-allocator"
#define SOLVER "acme.cert-manager.io/http01-solver: 'true'"
#define OPERATOR KUBE_REF(&deployment_objects, "kube-system", "cilium-operator")

static const struct kube_resource claims = {"v1", "PersistentVolumeClaim", "persistentvolumeclaims",
                                            true};
static const struct kube_resource ingresses = {"networking.k8s.io/v1", "Ingress", "ingresses",
                                               true};
static const struct kube_resource certificates = {"cert-manager.io/v1", "Certificate",
                                                  "certificates", true};
static const struct kube_resource challenges = {"acme.cert-manager.io/v1", "Challenge",
                                                "challenges", true};

static void install_example(struct world *world, const char *path)
{
    grant_stated_rules(world, read_text(world, path));
    apply_objects(world, read_text(world, path));
}

static const json *find_step(const struct shoot *shoot, const char *id)
{
    const json *record = find_record(shoot->world, shoot->namespace, shoot->name);
    JSON_EACH (step, json_at(record, "status.steps"))
        if (text_equal(json_string(step, "id"), id))
            return step;
    return NULL;
}

static bool step_is(const struct shoot *shoot, const char *id, const char *state, const char *part)
{
    const json *step = find_step(shoot, id);
    return text_equal(json_string(step, "state"), state) &&
           text_contains(json_string(step, "message"), part);
}

static void set_workload_kubeconfig(const struct shoot *shoot, const char *text)
{
    struct world *world = shoot->world;
    json *secret = parse_yaml(world, "{apiVersion: v1, kind: Secret,"
                                     " metadata: {name: gardener-internal}}");
    json_set_string(secret, "metadata.namespace", shoot->namespace);
    json_set_string(secret, "stringData.kubeconfig", text);
    apply_objects(world, json_print(world->arena, secret));
}

/* The test's API server is also the workload cluster. The chart's account has no right to
 * Deployments, so only the Secret's credentials can scale one. */
static struct shoot *shoot_with_cilium(struct world *world)
{
    install_example(world, CILIUM);
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    set_workload_kubeconfig(shoot, read_text(world, cluster_file(world, "kubeconfig")));
    add_scalable(world, OPERATOR);
    assert_false(user_may(world, CHART_USER, "{verb: get, group: apps, resource: deployments}"));
    start_controller(world, QUICK_RETRY);
    return shoot;
}

static void cilium_operator_is_stopped_and_its_neighbour_is_not(struct world *world)
{
    const struct kube_ref dns = KUBE_REF(&deployment_objects, "kube-system", "coredns");
    add_scalable(world, dns);
    struct shoot *shoot = shoot_with_cilium(world);
    mark_shoot_deleted(shoot);
    EVENTUALLY(step_is(shoot, STOP_STEP, "Running", "waiting for 2 replicas"));
    assert_int_equal(wanted_replicas(world, OPERATOR), 0);
    report_replicas(world, OPERATOR, 0);
    EVENTUALLY(step_is(shoot, STOP_STEP, "Succeeded", "no replicas left"));
    delete_infrastructure(shoot);
    await_torn_down(shoot);
    assert_int_equal(wanted_replicas(world, dns), 2);
}

static void a_reverted_scale_down_is_in_the_record(struct world *world)
{
    struct shoot *shoot = shoot_with_cilium(world);
    mark_shoot_deleted(shoot);
    EVENTUALLY(step_is(shoot, STOP_STEP, "Running", "waiting for 2 replicas"));
    patch_object(world, OPERATOR, "{spec: {replicas: 1}}");
    EVENTUALLY(step_is(shoot, STOP_STEP, "Failed", "was reverted"));
    delete_infrastructure(shoot);
    await_torn_down(shoot);
}

static void no_secret_and_no_workload_mean_nothing_to_do(struct world *world)
{
    struct shoot *with_secret = shoot_with_cilium(world);
    struct shoot *without_secret = NEW_SHOOT(world, "beta");
    mark_shoot_deleted(without_secret);
    EVENTUALLY(step_is(without_secret, STOP_STEP, "Succeeded", "Secret"));
    assert_int_equal(wanted_replicas(world, OPERATOR), 2);

    delete_object(world, OPERATOR);
    mark_shoot_deleted(with_secret);
    EVENTUALLY(step_is(with_secret, STOP_STEP, "Succeeded", "there is no Deployment"));
}

static void a_kubeconfig_that_names_a_file_fails_the_step(struct world *world)
{
    struct shoot *shoot = shoot_with_cilium(world);
    json *config = parse_yaml(world, read_text(world, cluster_file(world, "kubeconfig")));
    json_set_copy(config, "users",
                  parse_yaml(world, TEXT(world, "[{name: admin, user: {tokenFile: %s}}]",
                                         cluster_file(world, "token"))));
    set_workload_kubeconfig(shoot, json_print(world->arena, config));
    mark_shoot_deleted(shoot);
    EVENTUALLY(step_is(shoot, STOP_STEP, "Failed", "tokenFile is a file path"));
    assert_int_equal(wanted_replicas(world, OPERATOR), 2);
}

static void a_scale_down_in_the_management_cluster_holds_the_release(struct world *world)
{
    use_chart_values(world, "rbac.extraRules[0].apiGroups={apps},rbac.extraRules[0].verbs={get},"
                            "rbac.extraRules[0].resources={statefulsets},"
                            "rbac.extraRules[1].apiGroups={apps},rbac.extraRules[1].verbs={patch},"
                            "rbac.extraRules[1].resources={statefulsets/scale}");
    apply_objects(world,
                  "{apiVersion: metal-teardown.dev/v1alpha1, kind: TeardownPolicy,"
                  " metadata: {name: seed}, spec: {preDelete: [{name: stop, scaleDown:"
                  " {kind: StatefulSet, namespace: '${teardown.namespace}', name: ipam}}]}}");
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const struct kube_ref ours = KUBE_REF(&stateful_set_objects, shoot->namespace, "ipam");
    const struct kube_ref theirs =
        KUBE_REF(&stateful_set_objects, NEW_SHOOT(world, "beta")->namespace, "ipam");
    add_scalable(world, ours);
    add_scalable(world, theirs);
    start_controller(world, QUICK_RETRY);
    delete_shoot(shoot);
    EVENTUALLY(step_is(shoot, "seed/stop", "Running", "waiting for 2 replicas"));
    assert_lost_nothing(shoot);
    report_replicas(world, ours, 0);
    await_torn_down(shoot);
    assert_int_equal(wanted_replicas(world, ours), 0);
    assert_int_equal(wanted_replicas(world, theirs), 2);
}

static struct kube_ref add(const struct shoot *shoot, const struct kube_resource *kind,
                           const char *name, const char *labels, const char *spec)
{
    apply_objects(shoot->world,
                  TEXT(shoot->world,
                       "{apiVersion: %s, kind: %s, spec: {%s},"
                       " metadata: {namespace: %s, name: %s, labels: {%s}}}",
                       kind->api_version, kind->kind, spec, shoot->namespace, name, labels));
    return KUBE_REF(kind, shoot->namespace, name);
}

static struct kube_ref add_claim(const struct shoot *shoot, const char *name, const char *labels)
{
    return add(shoot, &claims, name, labels,
               "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}");
}

static void harbor_is_swept_without_cert_manager_installed(struct world *world)
{
    uninstall_crd(world, &certificates);
    uninstall_crd(world, &challenges);
    clear_objects(world, &claims);
    install_example(world, HARBOR);
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    start_controller(world, QUICK_RETRY);
    delete_shoot(shoot);
    await_torn_down(shoot);
    await_record(shoot, "Done");
    assert_true(step_is(shoot, "sweep-harbor/certificate", "Succeeded", "is not installed"));
    assert_true(step_is(shoot, "sweep-harbor/challenges", "Succeeded", "is not installed"));
}

static void harbors_leftovers_go_and_the_neighbours_objects_stay(struct world *world)
{
    install_crd(world, &certificates);
    install_crd(world, &challenges);
    install_example(world, HARBOR);
    struct shoot *shoot = NEW_SHOOT(world, "alpha"), *other = NEW_SHOOT(world, "beta");
    const struct kube_ref ours[] = {
        add_claim(shoot, "jobservice", "release: alpha-system"),
        add_claim(shoot, "trivy", "release: alpha-system"),
        add(shoot, &certificates, "alpha-ingress-tls", "", ""),
        add(shoot, &challenges, "alpha-ingress-tls-1-2-3", "", "dnsName: alpha.example.org"),
        add(shoot, &ingresses, "solver-a", SOLVER, "rules: [{host: alpha.example.org}]"),
    };
    const struct kube_ref theirs[] = {
        add_claim(shoot, "alpha-db-1", "cnpg.io/cluster: alpha-db"),
        add_claim(shoot, "wiki", "release: wiki-system"),
        add_claim(other, "jobservice", "release: alpha-system"),
        add(shoot, &certificates, "wiki-ingress-tls", "", ""),
        add(shoot, &challenges, "wiki-ingress-tls-1-2-3", "", "dnsName: wiki.alpha.example.org"),
        add(shoot, &challenges, "without-host", "", ""),
        add(shoot, &ingresses, "solver-b", SOLVER, "rules: [{host: wiki.example.org}]"),
        add(shoot, &ingresses, "not-a-solver", "", "rules: [{host: alpha.example.org}]"),
    };
    start_controller(world, QUICK_RETRY);
    delete_shoot(shoot);
    EVENTUALLY(step_is(shoot, "sweep-harbor/kept-volumes", "Running", "pvc-protection"));
    assert_non_null(find_object(world, shoot->infrastructure));
    /* As the controller manager does once no pod uses a claim. */
    patch_object(world, ours[0], "{metadata: {finalizers: null}}");
    patch_object(world, ours[1], "{metadata: {finalizers: null}}");

    await_torn_down(shoot);
    for (size_t i = 0; i < COUNT_OF(ours); i++)
        assert_null(find_object(world, ours[i]));
    for (size_t i = 0; i < COUNT_OF(theirs); i++)
        assert_false(kube_is_deleting(get_object(world, theirs[i])));
    uninstall_crd(world, &certificates);
    uninstall_crd(world, &challenges);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(cilium_operator_is_stopped_and_its_neighbour_is_not),
        WORLD_TEST(a_reverted_scale_down_is_in_the_record),
        WORLD_TEST(no_secret_and_no_workload_mean_nothing_to_do),
        WORLD_TEST(a_kubeconfig_that_names_a_file_fails_the_step),
        WORLD_TEST(a_scale_down_in_the_management_cluster_holds_the_release),
        WORLD_TEST(harbor_is_swept_without_cert_manager_installed),
        WORLD_TEST(harbors_leftovers_go_and_the_neighbours_objects_stay),
    };
    return RUN_WORLD_TESTS(tests);
}
