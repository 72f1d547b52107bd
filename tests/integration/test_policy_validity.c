/* The three judges of a TeardownPolicy: the CRD, its status, and `kubectl teardown check`. */
#include <string.h>

#include "base/buffer.h"
#include "policy/policy.h"
#include "tests/support/crds.h"
#include "tests/support/harness.h"
#include "tests/support/plugin.h"

#define HEADER "apiVersion: metal-teardown.dev/v1alpha1\nkind: TeardownPolicy\n"
#define SECRETS(fields) "sweep: {apiVersion: v1, kind: Secret, " fields "}"
#define SWEEP SECRETS("name: '${teardown.id}'")
#define PRE(step) "preDelete: [{name: a, " step "}]"
#define SCALE(fields) "scaleDown: {namespace: a, name: b, " fields "}"
#define HOOK                                                                \
    "manifests: '{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, " \
    "annotations: {helm.sh/hook: pre-delete}}}'"
#define EXPRESSION(text) "clusterSelector: {matchExpressions: [{" text "}]}"

enum verdict {
    VALID,
    REJECTED, /* by the API server */
    REPORTED, /* in the status */
};

struct example {
    enum verdict verdict;
    const char *spec;
    const char *path; /* of its problem, or how that starts */
};

static const struct example examples[] = {
    {VALID, "", NULL},
    {VALID, PRE("timeout: 1h0.5m, onFailure: Continue, " SWEEP), NULL},
    {VALID, "cluster: a/b.c, " PRE(SECRETS("name: b")), NULL},
    {VALID, PRE(SCALE("in: Workload, kind: StatefulSet")), NULL},
    {VALID, PRE(SECRETS("match: {type: '${teardown.id}'}")), NULL},
    {VALID, PRE("hooks: {" HOOK "}"), NULL},
    {VALID, "postDelete: null, " PRE("timeout: null, hooks: null, " SWEEP), NULL},
    {VALID, EXPRESSION("key: a.io/b, operator: NotIn, values: [c]"), NULL},
    {REJECTED, "cluster: a/b, clusterSelector: {}", "spec.cluster"},
    {REJECTED, "cluster: web", "spec.cluster"},
    {REJECTED, "cluster: a/b/c", "spec.cluster"},
    {REJECTED, "cluster: ''", "spec.cluster"},
    {REJECTED, "clusterSelector: {matchLabels: {a: yes}}", "spec.clusterSelector.matchLabels.a"},
    {REJECTED, EXPRESSION("key: a, operator: In"), "spec.clusterSelector.matchExpressions[0]"},
    {REJECTED, EXPRESSION("key: a, operator: Exists, values: [b]"), "spec.clusterSelector"},
    {REJECTED, EXPRESSION("key: a, operator: Is"), "spec.clusterSelector"},
    {REJECTED, "preDelete: {name: a}", "spec.preDelete"},
    {REJECTED, "preDelete: [{name: a}]", "spec.preDelete[0]"},
    {REJECTED, "preDelete: [null]", "spec.preDelete[0]"},
    {REJECTED, PRE(SWEEP ", hooks: {" HOOK "}"), "spec.preDelete[0]"},
    {REJECTED, "preDelete: [{" SWEEP "}]", "spec.preDelete[0].name"},
    {REJECTED, "preDelete: [{name: A_b, " SWEEP "}]", "spec.preDelete[0].name"},
    {REJECTED, PRE(SWEEP "}, {name: a, " SWEEP), "spec.preDelete[1].name"},
    {REJECTED, PRE(SWEEP) ", postDelete: [{name: a, " SWEEP "}]", "spec.postDelete[0].name"},
    {REJECTED, PRE("onFailure: Ignore, " SWEEP), "spec.preDelete[0].onFailure"},
    {REJECTED, PRE("timeout: 30, " SWEEP), "spec.preDelete[0].timeout"},
    {REJECTED, PRE("timeout: 1d, " SWEEP), "spec.preDelete[0].timeout"},
    {REJECTED, PRE("timeout: 0s, " SWEEP), "spec.preDelete[0].timeout"},
    {REJECTED, PRE("timeout: -5m, " SWEEP), "spec.preDelete[0].timeout"},
    {REJECTED, PRE("timeout: 9999999h, " SWEEP), "spec.preDelete[0].timeout"},
    {REJECTED, PRE(SECRETS("namespace: '${teardown.namespace}'")), "spec.preDelete[0].sweep"},
    {REJECTED, PRE(SECRETS("in: Workload, name: '', match: {}")), "spec.preDelete[0].sweep"},
    {REJECTED, PRE(SECRETS("in: Seed, name: b")), "spec.preDelete[0].sweep.in"},
    {REJECTED, PRE(SECRETS("in: Workload, match: {a: 1}")), "spec.preDelete[0].sweep.match.a"},
    {REJECTED, PRE(SCALE("in: Workload, kind: DaemonSet")), "spec.preDelete[0].scaleDown.kind"},
    {REJECTED, PRE("hooks: {}"), "spec.preDelete[0].hooks"},
    {REJECTED, "postDelete: [{name: a, " SECRETS("in: Workload, name: b") "}]",
     "spec.postDelete[0].sweep.in"},
    {REJECTED, "postDelete: [{name: a, " SCALE("in: Workload, kind: Deployment") "}]",
     "spec.postDelete[0].scaleDown.in"},
    {REPORTED, "clusterSelector: {matchLabels: {a: b c}}", "spec.clusterSelector.matchLabels.a"},
    {REPORTED, PRE(SECRETS("name: '${teardown.name}'")), "spec.preDelete[0].sweep"},
    {REPORTED, PRE(SCALE("kind: Deployment")), "spec.preDelete[0].scaleDown"},
    {REPORTED, PRE(SECRETS("name: '${teardown.uid}'")), "spec.preDelete[0].sweep.name"},
    {REPORTED, PRE(SECRETS("in: Workload, labelSelector: 'a in b'")),
     "spec.preDelete[0].sweep.labelSelector"},
    {REPORTED, PRE("hooks: {manifests: '{'}"), "spec.preDelete[0].hooks"},
};

static const char *policy_text(struct world *world, const char *name, const char *spec)
{
    return TEXT(world, HEADER "metadata: {name: %s}\nspec: {%s}\n", name, spec);
}

static struct outcome check_offline(struct world *world, const char *text)
{
    return RUN_PLUGIN(world, STRINGS("check", "-"), .input = text, .kubeconfig = "/nonexistent");
}

static const json *current_status(struct world *world, const char *name)
{
    const json *policy = NULL;
    EVENTUALLY((policy = get_object(world, KUBE_REF(&teardown_policies, NULL, name)),
                json_integer(policy, "status.observedGeneration") ==
                    json_integer(policy, "metadata.generation")));
    return json_at(policy, "status");
}

static void assert_judges_agree(struct world *world, const char *name, struct example example)
{
    const char *text = policy_text(world, name, example.spec);
    const struct outcome offline = check_offline(world, text);
    struct error refusal = {0};
    const bool stored =
        kube_create(&world->ctx, world->admin, KUBE_REF(&teardown_policies, NULL, name),
                    parse_yaml(world, text), NULL, &refusal);
    if (offline.status != (example.verdict == VALID ? 0 : 1) ||
        refusal.http_status != (example.verdict == REJECTED ? 422 : 0))
        FAIL_TEST("%.300s\ncheck: %s%s\nserver: %s", example.spec, offline.output, offline.errors,
                  refusal.message);
    if (example.verdict != VALID)
        assert_contains(offline.output, TEXT(world, "<stdin>:4: %s", example.path));
    if (!stored)
        return;
    const json *status = current_status(world, name);
    assert_string_equal(json_string(status, "conditions[0].status"),
                        example.verdict == VALID ? "True" : "False");
    assert_int_equal(json_count(json_at(status, "problems")), example.verdict == VALID ? 0 : 1);
    JSON_EACH (problem, json_at(status, "problems"))
        assert_string_equal(offline.output,
                            TEXT(world, "<stdin>:4: %s: %s\n", json_string(problem, "path"),
                                 json_string(problem, "message")));
}

static void check_agrees_with_the_api_server_and_the_status(struct world *world)
{
    start_controller(world, "");
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        assert_judges_agree(world, TEXT(world, "example-%zu", i), examples[i]);
}

static const char *many_steps(struct world *world, int count)
{
    SCOPED_BUFFER(steps);
    for (int i = 0; i < count; i++)
        buffer_format(&steps, "{name: s%d, " SWEEP "},", i);
    return TEXT(world, "preDelete: [%s]", buffer_text(&steps));
}

static const char *long_manifests(struct world *world, int bytes)
{
    const char *hook = strchr(HOOK, '{');
    const int length = (int)strlen(hook) - 1;
    return TEXT(world, PRE("hooks: {manifests: '%.*s%*s'}"), length, hook, bytes - length, "");
}

static void they_agree_at_the_size_limits(struct world *world)
{
    start_controller(world, "");
    assert_judges_agree(world, "a", (struct example){VALID, many_steps(world, 32), NULL});
    assert_judges_agree(world, "b", (struct example){REJECTED, many_steps(world, 33), "spec"});
    assert_judges_agree(world, "c", (struct example){VALID, long_manifests(world, 1000000), NULL});
    assert_judges_agree(world, "d",
                        (struct example){REJECTED, long_manifests(world, 1572865), "spec"});
}

static void defaults_are_filled_in_but_not_pod_labels(struct world *world)
{
    apply_objects(world,
                  policy_text(world, "p",
                              PRE("hooks: {" HOOK "}}, {name: b, hooks: {podLabels: {}, " HOOK
                                  "}}, {name: c, " SWEEP)));
    const json *steps =
        json_at(get_object(world, KUBE_REF(&teardown_policies, NULL, "p")), "spec.preDelete");
    assert_string_equal(json_string(steps, "[0].onFailure"), "Block");
    assert_string_equal(json_string(steps, "[0].timeout"), "5m");
    assert_null(json_at(steps, "[0].hooks.podLabels"));
    assert_true(json_is_object(json_at(steps, "[1].hooks.podLabels")));
    assert_string_equal(json_string(steps, "[2].sweep.in"), "Management");
}

static void the_status_follows_the_policy_and_then_rests(struct world *world)
{
    const struct kube_ref ref = KUBE_REF(&teardown_policies, NULL, "p");
    apply_objects(world, policy_text(world, "p", PRE(SECRETS("name: b"))));
    struct controller_process *controller = start_controller(world, "");
    assert_contains(json_string(current_status(world, "p"), "conditions[0].message"),
                    "not tied to one cluster");
    patch_object(world, ref, "{spec: {cluster: a/b}}");
    assert_string_equal(json_string(current_status(world, "p"), "conditions[0].status"), "True");
    assert_int_equal(json_count(json_at(current_status(world, "p"), "problems")), 0);
    stop_controller(controller);

    /* One worker takes them in order, so "p" has been looked at once "q" has a status. */
    controller = start_controller(world, "");
    apply_objects(world, policy_text(world, "q", ""));
    EVENTUALLY(text_contains(controller_log(controller), "\"policy\":\"q\""));
    assert_lacks(controller_log(controller), "\"policy\":\"p\"");
}

static void a_dry_run_writes_no_status(struct world *world)
{
    apply_objects(world, policy_text(world, "p", ""));
    struct controller_process *controller =
        start_controller(world, "--dry-run --collect-interval=100ms");
    /* A dry run never looks at a policy, so the proof is that the work beside it goes on. */
    await_fresh_run(controller, "dependents");
    assert_contains(controller_metrics(controller),
                    "workqueue_adds_total{name=\"policies\",controller=\"policies\"} 0\n");
    assert_null(json_at(get_object(world, KUBE_REF(&teardown_policies, NULL, "p")), "status"));
}

static void without_the_crd_the_controller_is_ready_and_quiet(struct world *world)
{
    remove_crd(world, &teardown_policies);
    struct controller_process *controller = start_controller(world, "");
    EVENTUALLY(text_contains(controller_log(controller), "\"kind\":\"TeardownPolicy\""));
    assert_status(run_kubectl(world, STRINGS("create", "-f", "config/crd/teardownpolicies.yaml")),
                  0);
    EVENTUALLY(is_served(world, &teardown_policies));
    apply_objects(world, policy_text(world, "p", ""));
    assert_string_equal(json_string(current_status(world, "p"), "conditions[0].status"), "True");
    assert_lacks(controller_log(controller), "cannot watch");
}

static void check_gives_the_line_of_every_problem_in_every_document(struct world *world)
{
    const char *path = write_scratch_file(
        world, "\xef\xbb\xbf# saved on Windows\r\n"
               "{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}\r\n"
               "---\r\n"
               "apiVersion: metal-teardown.dev/v1alpha1\r\n"
               "kind: TeardownPolicy\r\n"
               "metadata: {name: good}\r\n"
               "spec:\r\n"
               "  preDelete: [&step {name: a, " SWEEP "}, {<<: *step, name: b}]\r\n"
               "---\r\n"
               "apiVersion: metal-teardown.dev/v1\r\n"
               "kind: TeardownPolicy\r\n"
               "metadata: {name: bad}\r\n"
               "spec:\r\n"
               "  clusterSelecter: {}\r\n"
               "  preDelete:\r\n"
               "  - onFailure: Block\r\n"
               "    timeout: soon\r\n"
               "    sweep:\r\n"
               "      apiVersion: v1\r\n"
               "      kind: Secret\r\n"
               "      name: ${teardown.uid}\r\n"
               "  - name: b\r\n"
               "    hooks:\r\n"
               "      manifests: |\r\n"
               "        kind: Job\r\n"
               "        kind: Pod\r\n"
               "        metadata: {annotations: {helm.sh/hook: pre-delete}}\r\n");
    const struct outcome outcome = RUN_PLUGIN(world, STRINGS("check", path));
    assert_status(outcome, 1);
    const struct strings lines = STRINGS(
        "4: policy good is valid", "10: apiVersion: must be",
        "14: spec.clusterSelecter: unknown field", "16: spec.preDelete[0].name: is required",
        "17: spec.preDelete[0].timeout: must be", "21: spec.preDelete[0].sweep.name: unknown",
        "26: spec.preDelete[1].hooks.manifests: line 2: ");
    FOR_EACH (line, lines)
        assert_contains(outcome.output, TEXT(world, "%s:%s", path, *line));
    assert_contains(outcome.errors, "has 6 problems");
}

static void check_warns_of_a_step_that_cluster_api_would_not_tie(struct world *world)
{
    struct outcome outcome = check_offline(
        world,
        policy_text(world, "p", PRE(SECRETS("namespace: '${teardown.namespace}', name: b"))));
    assert_status(outcome, 0);
    assert_contains(outcome.errors, "Warning: <stdin>:4: spec.preDelete[0].sweep");
    assert_contains(outcome.errors, "Cluster API");
    outcome = check_offline(
        world, TEXT(world, "kind: List\nitems:\n- %s",
                    text_replace(world->arena, policy_text(world, "p", PRE(SWEEP)), "\n", "\n  ")));
    assert_status(outcome, 0);
    assert_string_equal(outcome.errors, "");
}

static void check_passes_nothing_that_is_not_a_policy(struct world *world)
{
    static const char *const cases[][2] = {
        {"", "holds no TeardownPolicy"},
        {"kind: ConfigMap\n", "holds no TeardownPolicy"},
        {"a: b\n c: [\n", "<stdin>:2: "},
        {"just words\n", "<stdin>:1: not a Kubernetes object"},
        {"kind: TeardownPolcy\nspec: {preDelete: []}\n", "<stdin>:1: kind: must be TeardownPolicy"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct outcome outcome = check_offline(world, cases[i][0]);
        assert_status(outcome, 1);
        assert_contains(TEXT(world, "%s%s", outcome.output, outcome.errors), cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(check_agrees_with_the_api_server_and_the_status),
        WORLD_TEST(they_agree_at_the_size_limits),
        WORLD_TEST(defaults_are_filled_in_but_not_pod_labels),
        WORLD_TEST(the_status_follows_the_policy_and_then_rests),
        WORLD_TEST(a_dry_run_writes_no_status),
        WORLD_TEST(check_gives_the_line_of_every_problem_in_every_document),
        WORLD_TEST(check_warns_of_a_step_that_cluster_api_would_not_tie),
        WORLD_TEST(check_passes_nothing_that_is_not_a_policy),
        WORLD_TEST(without_the_crd_the_controller_is_ready_and_quiet),
    };
    return RUN_WORLD_TESTS(tests);
}
