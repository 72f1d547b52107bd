/* The Helm chart, as the real API server and the built controller see it. */
#include <cjson/cJSON.h>
#include <string.h>

#include "base/file.h"
#include "base/format/base64.h"
#include "tests/support/harness.h"
#include "tests/support/objects.h"

#define RESTRICTED "chart-restricted"
#define EVERY_OPTION                                                                        \
    "dryRun=true,ignoreOperationAnnotation=true,metal.caBundle=pem,metal.url=http://metal," \
    "metal.hmac=key,metal.hmacAuthType=Metal-Edit,rbac.machineClassSecrets=true,"           \
    "podLabels.a=b,podAnnotations.a=b,nodeSelector.a=b,tolerations[0].operator=Exists,"     \
    "imagePullSecrets[0].name=pull,extraArgs={--requeue-after=1m}"
#define NO_MIGRATION "rbac.machineClassSecrets=false"
#define BY_GARDENLET "gardener.version=v1.130.0"
#define METAL_IN_SEED                                                          \
    "networkPolicy.metalAPI.namespace=metal,networkPolicy.metalAPI.port=8080," \
    "networkPolicy.metalAPI.podLabels.app=api"
#define CONTAINER "spec.template.spec.containers[0]"

static const json *rendered(struct world *world, const char *values, const char *kind)
{
    struct yaml_documents objects = render_chart(world, values);
    FOR_EACH (object, objects)
        if (text_equal(json_string(*object, "kind"), kind))
            return *object;
    FAIL_TEST("the chart has no %s", kind);
}

static bool admits_pod(struct world *world, const json *template, struct error *err)
{
    json *pod = json_copy(world->arena, template);
    json_set_string(pod, "metadata.name", "controller");
    struct kube_ref ref = {.resource = &kube_pods, .namespace = RESTRICTED, .dry_run = true};
    return kube_create(&world->ctx, world->admin, ref, pod, NULL, err);
}

static void the_pod_passes_restricted_pod_security(struct world *world)
{
    apply_objects(world, "{apiVersion: v1, kind: Namespace, metadata: {name: " RESTRICTED
                         ", labels: {pod-security.kubernetes.io/enforce: restricted}}}");
    const json *deployment = rendered(world, "", "Deployment");
    MUST(admits_pod(world, json_at(deployment, "spec.template"), &err));
    MUST(admits_pod(world, json_at(rendered(world, EVERY_OPTION, "Deployment"), "spec.template"),
                    &err));
    assert_true(json_is_true(deployment, CONTAINER ".securityContext.readOnlyRootFilesystem"));
    assert_int_equal(json_integer(deployment, "spec.replicas"), 2);

    json *careless = json_copy(world->arena, json_at(deployment, "spec.template"));
    json_set_null(careless, "spec.securityContext");
    struct error refusal = {0};
    assert_false(admits_pod(world, careless, &refusal));
    assert_contains(refusal.message, "violates PodSecurity");
}

static const char *assert_server_accepts(struct world *world, const char *objects)
{
    struct outcome kubectl = run_kubectl(
        world, STRINGS("apply", "--server-side", "--force-conflicts", "--dry-run=server",
                       "--validate=strict", "--filename", write_scratch_file(world, objects)));
    assert_string_equal(kubectl.errors, "");
    return kubectl.output;
}

static void the_api_server_knows_every_field_of_every_object(struct world *world)
{
    install_chart_once(world);
    apply_objects(world, "{apiVersion: v1, kind: Namespace, metadata: {name: garden}}");
    struct outcome helm = run_helm_template(world, "config/chart",
                                            STRINGS("--set", EVERY_OPTION, "--set", METAL_IN_SEED,
                                                    "--set", "monitoring.dashboard=true"));
    const char *applied = assert_server_accepts(world, helm.output);
    assert_contains(applied, "poddisruptionbudget.policy/metal-teardown");
    assert_contains(applied, "networkpolicy.networking.k8s.io/metal-teardown");
    assert_contains(applied, "configmap/metal-teardown-dashboard");
    helm = run_helm_template(
        world, "config/chart",
        STRINGS("--set", "monitoring.alerts=true", "--show-only", "templates/networkpolicy.yaml"));
    assert_contains(assert_server_accepts(world, helm.output), "egress-to-metal-teardown");
}

static void least_rights_have_no_wildcard_and_name_their_secrets(struct world *world)
{
    use_chart_values(world, NO_MIGRATION);
    int secret_rules = 0;
    struct yaml_documents objects = render_chart(world, NO_MIGRATION);
    FOR_EACH (object, objects) {
        JSON_EACH (rule, json_at(*object, "rules")) {
            assert_lacks(json_print(world->arena, rule), "*");
            if (!strstr(json_print(world->arena, rule), "secrets"))
                continue;
            secret_rules++;
            assert_string_equal(json_print(world->arena, json_at(rule, "resourceNames")),
                                "[\"cloudprovider\",\"gardener-internal\"]");
        }
    }
    assert_int_equal(secret_rules, 1);
    assert_true(user_may(world, CHART_USER, "{verb: get, resource: secrets, name: cloudprovider}"));
    assert_false(user_may(world, CHART_USER, "{verb: get, resource: secrets, name: other}"));
    assert_false(user_may(world, CHART_USER,
                          "{verb: patch, group: coordination.k8s.io, resource: leases,"
                          " namespace: kube-system}"));
}

static void values_change_rights_until_the_defaults_return(struct world *world)
{
    const char *secrets = "{verb: list, resource: secrets}",
               *nodes = "{verb: get, resource: nodes}";
    use_chart_values(world, NO_MIGRATION
                     ",rbac.extraRules[0].apiGroups[0]=,"
                     "rbac.extraRules[0].resources={nodes},rbac.extraRules[0].verbs={get}");
    assert_false(user_may(world, CHART_USER, secrets));
    assert_true(user_may(world, CHART_USER, nodes));
    use_chart_values(world, "");
    assert_true(user_may(world, CHART_USER, secrets));
    assert_false(user_may(world, CHART_USER, nodes));
}

static void cluster_api_mode_has_its_own_least_rights(struct world *world)
{
    const char *mode = "mode=clusterAPI,metal.existingSecret=metal";
    const char *secrets = "{verb: get, resource: secrets, name: prod-kubeconfig}";
    const json *role = rendered(world, mode, "ClusterRole");
    const struct strings absent = STRINGS("gardener", "secrets", "pods/", "webhook", "*");
    FOR_EACH (word, absent)
        assert_lacks(json_print(world->arena, json_at(role, "rules")), *word);
    assert_string_equal(json_string(rendered(world, mode, "Deployment"), CONTAINER ".args[0]"),
                        "--controllers=metalstackcluster,collector");
    use_chart_values(world, mode);
    assert_false(user_may(world, CHART_USER, secrets));
    assert_true(user_may(world, CHART_USER, "{verb: list, resource: pods}"));
    assert_false(user_may(world, CHART_USER, "{verb: watch, resource: pods}"));
    use_chart_values(world, TEXT(world, "%s,rbac.kubeconfigSecrets=true", mode));
    assert_true(user_may(world, CHART_USER, secrets));
    assert_contains(
        run_helm_template(world, "config/chart", STRINGS("--set", "mode=clusterAPI")).errors,
        "needs metal credentials");
}

static void a_controller_under_test_has_only_the_charts_rights(struct world *world)
{
    use_chart_values(world, "");
    assert_int_equal(
        run_kubectl(world, STRINGS("delete", "clusterrolebinding", "metal-teardown")).status, 0);
    EVENTUALLY(!user_may(world, CHART_USER, "{verb: list, resource: pods}"));
    struct controller_process *controller = launch_controller(world, "", (struct strings){0});
    EVENTUALLY(strstr(controller_log(controller), CHART_USER) != NULL);
    process_signal(controller->process, SIGKILL);
    await_exit(controller);
}

static void the_controller_accepts_the_charts_arguments(struct world *world)
{
    const json *deployment = rendered(world, EVERY_OPTION, "Deployment");
    const char *flags = "";
    JSON_EACH (argument, json_at(deployment, CONTAINER ".args"))
        flags = TEXT(world, "%s%s ", flags, json_scalar_text(world->arena, argument));
    assert_contains(flags, "--dry-run --ignore-operation-annotation --metal-ca-file=");
    assert_true(text_has_suffix(flags, "--requeue-after=1m "));
    /* Nothing mounts the chart's CA here. */
    struct controller_process *controller = start_controller(
        world, TEXT(world, "%s--metal-ca-file=%s", flags, cluster_file(world, "ca.crt")));
    EVENTUALLY(
        probe(controller, json_string(deployment, CONTAINER ".livenessProbe.httpGet.path")) == 200);
    EVENTUALLY(probe(controller,
                     json_string(deployment, CONTAINER ".readinessProbe.httpGet.path")) == 200);
}

static void inline_credentials_reach_the_pod_through_a_secret(struct world *world)
{
    const char *values = "metal.url=http://metal,metal.token=hush";
    const json *secret = rendered(world, values, "Secret");
    assert_int_equal(json_count(json_at(secret, "data")), 2);
    assert_string_equal(json_string(secret, "data.METAL_API_TOKEN"),
                        base64_encode(world->arena, "hush"));
    const json *deployment = rendered(world, values, "Deployment");
    assert_lacks(json_print(world->arena, deployment), "hush");
    assert_string_equal(json_string(deployment, CONTAINER ".env[3].name"), "METAL_API_TOKEN");
    const char *source = CONTAINER ".env[3].valueFrom.secretKeyRef.name";
    assert_string_equal(json_string(deployment, source), kube_name(secret));
    assert_string_equal(
        json_string(rendered(world, "metal.existingSecret=own", "Deployment"), source), "own");
}

static void of_gardenlets_values_only_their_presence_counts(struct world *world)
{
    const char *injected = write_scratch_file(
        world, "usablePorts: [10101, 10102]\n"
               "gardener:\n"
               "  version: v1.130.0\n"
               "  selfHostedShootCluster: false\n"
               "  gardenlet: {featureGates: {Example: true}}\n"
               "  garden: {clusterIdentity: garden, genericKubeconfigSecretName: generic}\n"
               "  seed: {name: a, labels: null, taints: [], spec: {provider: {type: metal}}}\n");
    struct outcome with = run_helm_template(world, "config/chart", STRINGS("--values", injected));
    assert_int_equal(with.status, 0);
    assert_string_equal(
        with.output,
        run_helm_template(world, "config/chart", STRINGS("--set", BY_GARDENLET)).output);
}

static const json *find_rendered(struct world *world, const char *values, const char *kind,
                                 const char *name)
{
    struct yaml_documents objects = render_chart(world, values);
    FOR_EACH (object, objects)
        if (text_equal(json_string(*object, "kind"), kind) && text_equal(kube_name(*object), name))
            return *object;
    return NULL;
}

static void assert_is(struct world *world, const json *object, const char *path, const char *text)
{
    assert_non_null(json_at(object, path));
    assert_string_equal(json_print(world->arena, json_at(object, path)), text);
}

static void only_gardenlet_gets_gardeners_priority_class(struct world *world)
{
    const char *class = "spec.template.spec.priorityClassName";
    assert_null(json_at(rendered(world, "", "Deployment"), class));
    assert_is(world, rendered(world, BY_GARDENLET, "Deployment"), class, "\"gardener-system-900\"");
    assert_is(world, rendered(world, BY_GARDENLET ",priorityClassName=own", "Deployment"), class,
              "\"own\"");
}

static void the_pod_can_get_out_where_gardenlet_has_no_policies(struct world *world)
{
    const json *policy = rendered(world, "", "NetworkPolicy");
    assert_true(cJSON_Compare(json_at(policy, "spec.podSelector"),
                              json_at(rendered(world, "", "Deployment"), "spec.selector"), true));
    assert_is(world, policy, "spec.policyTypes", "[\"Egress\"]");
    assert_is(world, policy, "spec.egress", "[{}]");
    assert_null(find_rendered(world, BY_GARDENLET, "NetworkPolicy", "metal-teardown"));
    assert_is(world, rendered(world, BY_GARDENLET "," METAL_IN_SEED, "NetworkPolicy"),
              "spec.egress",
              "[{\"ports\":[{\"port\":8080,\"protocol\":\"TCP\"}],\"to\":[{\"namespaceSelector\":"
              "{\"matchLabels\":{\"kubernetes.io/metadata.name\":\"metal\"}},"
              "\"podSelector\":{\"matchLabels\":{\"app\":\"api\"}}}]}]");
}

static void policies_and_orphan_rules_come_from_values(struct world *world)
{
    static const struct {
        const char *example, *key;
    } cases[] = {{"sweep-harbor", "policies"}, {"k3s-node-passwords", "orphanRules"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *text = NULL;
        MUST(file_read(world->arena, TEXT(world, "config/examples/%s.yaml", cases[i].example),
                       YAML_MAX_BYTES, &text, &err));
        const json *example = parse_yaml(world, text);
        const char *values =
            write_scratch_file(world, TEXT(world, "%s: {mine: %s}", cases[i].key,
                                           json_print(world->arena, json_at(example, "spec"))));
        struct outcome helm = run_helm_template(
            world, "config/chart",
            STRINGS("--values", values, "--show-only", "templates/policies.yaml"));
        assert_int_equal(helm.status, 0);
        const json *object = parse_yaml(world, helm.output);
        assert_string_equal(kube_name(object), "mine");
        assert_string_equal(json_string(object, "kind"), json_string(example, "kind"));
        assert_true(cJSON_Compare(json_at(object, "spec"), json_at(example, "spec"), true));
        assert_server_accepts(world, helm.output);
    }
}

/* As `helm upgrade --reuse-values` renders it from an older release. */
static void newer_values_may_be_absent(struct world *world)
{
    assert_string_equal(
        kube_name(rendered(world,
                           "monitoring=null,networkPolicy=null,policies=null,orphanRules=null",
                           "Deployment")),
        "metal-teardown");
}

static void mistaken_values_are_refused(struct world *world)
{
    static const struct {
        const char *values, *message;
    } mistakes[] = {
        {"dryrun=true", "dryrun"},
        {"networkPolicy.metalAPI.port=80", "needs a namespace"},
        {"policies.Not_A_Name.cluster=a", "Not_A_Name"},
        {"policies.a.spec.cluster=a", "policies.a has no field spec"},
        {"policies.a.lingerFor=10m", "policies.a.lingerFor"},
        {"metal.hmac=key", "need metal.url"},
        {"metal.url=u,metal.hmac=key,metal.token=t", "exactly one of"},
        {"metal.url=u,metal.hmac=key,metal.existingSecret=own", "not both"},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        struct outcome helm =
            run_helm_template(world, "config/chart", STRINGS("--set", mistakes[i].values));
        assert_int_not_equal(helm.status, 0);
        assert_contains(helm.errors, mistakes[i].message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(the_pod_passes_restricted_pod_security),
        WORLD_TEST(the_api_server_knows_every_field_of_every_object),
        WORLD_TEST(a_controller_under_test_has_only_the_charts_rights),
        WORLD_TEST(least_rights_have_no_wildcard_and_name_their_secrets),
        WORLD_TEST(values_change_rights_until_the_defaults_return),
        WORLD_TEST(cluster_api_mode_has_its_own_least_rights),
        WORLD_TEST(the_controller_accepts_the_charts_arguments),
        WORLD_TEST(inline_credentials_reach_the_pod_through_a_secret),
        WORLD_TEST(of_gardenlets_values_only_their_presence_counts),
        WORLD_TEST(only_gardenlet_gets_gardeners_priority_class),
        WORLD_TEST(the_pod_can_get_out_where_gardenlet_has_no_policies),
        WORLD_TEST(policies_and_orphan_rules_come_from_values),
        WORLD_TEST(newer_values_may_be_absent),
        WORLD_TEST(mistaken_values_are_refused),
    };
    return RUN_WORLD_TESTS(tests);
}
