#include "base/format/yaml.h"
#include "kubeclient/names.h"
#include "kubeclient/object.h"
#include "policy/hooks/internal.h"
#include "tests/support/check.h"

#define PRE "helm.sh/hook: pre-delete"
#define OBJECT(version, kind, metadata, annotations, rest)                \
    "---\n{apiVersion: " version ", kind: " kind ", metadata: {" metadata \
    ", annotations: {" annotations "}}, " rest "}\n"
#define JOB(metadata, annotations) OBJECT("batch/v1", "Job", metadata, annotations, "spec: {}")
#define RBAC "rbac.authorization.k8s.io/v1"

struct given {
    const char *manifests, *fields, *identity;
    bool shares_namespace, for_one_cluster;
};

static json *parse(struct arena *arena, const char *text)
{
    json *value = NULL;
    MUST(yaml_parse(arena, (struct yaml_source){.file = "test", .text = text}, &value, &err));
    return value;
}

static bool try_read(struct arena *arena, struct given given, struct hooks *hooks,
                     struct error *err)
{
    json *spec = parse(arena, text_or(given.fields, "{}"));
    json_set_string(spec, "manifests", given.manifests);
    const struct step step = {.name = "s", .for_one_cluster = given.for_one_cluster, .spec = spec};
    const struct step_scope scope = {"alpha", "home", "id-1", "a\": {b", given.shares_namespace};
    const struct step_run run = {.step = &step,
                                 .scope = &scope,
                                 .identity = text_or(given.identity, "one"),
                                 .pod_labels = parse(arena, "{dns: allowed, own: default}")};
    return hooks_read(arena, &run, hooks, err);
}

static struct hooks must_read(struct arena *arena, struct given given)
{
    struct hooks hooks = {0};
    MUST(try_read(arena, given, &hooks, &err));
    return hooks;
}
#define READ(...) must_read(arena, (struct given){.manifests = __VA_ARGS__})

static void check_refused(const char *cause, struct given given)
{
    SCOPED_ARENA(arena);
    struct hooks hooks;
    struct error err = {0};
    assert_false(try_read(arena, given, &hooks, &err));
    assert_int_equal(err.kind, ERROR_INVALID);
    assert_contains(err.message, cause);
}
#define REFUSED(cause, ...) check_refused((cause), (struct given){.manifests = __VA_ARGS__})

static void hooks_of_this_phase_come_in_weight_order(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    /* clang-format off */
    const struct hooks hooks = READ(
        JOB("name: ten", "helm.sh/hook: 'post-install, pre-delete', helm.sh/hook-weight: 10")
        JOB("name: nine", "cd.hanzo.ai/hook: PreDelete, helm.sh/hook-weight: '9'")
        JOB("name: wave", "argocd.argoproj.io/hook: 'Sync,PreDelete', helm.sh/hook-weight: 99,"
                          " argocd.argoproj.io/sync-wave: -2")
        JOB("name: later", "helm.sh/hook: post-delete")
        JOB("name: plain", "note: '${teardown.unknown}'")
        JOB("name: a", PRE)
        OBJECT(RBAC, "RoleBinding", "name: b", PRE, "")
        "---\n{kind: List, items: [{apiVersion: " RBAC ", kind: Role,"
        " metadata: {name: c, annotations: {" PRE "}}}]}");
    /* clang-format on */
    struct strings names = {0};
    FOR_EACH (hook, hooks)
        strings_add(arena, &names, hook->name);
    assert_string_equal(strings_join(arena, names, " "), "wave c b a nine ten");
    assert_string_equal(kube_annotation(hooks.items[5].object, "helm.sh/hook-weight"), "10");
}

static void delete_policies_are_combined_and_have_a_default(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    struct hook_rules rules = READ(JOB("name: a", PRE)).items[0].rules;
    assert_true(rules.replaces && rules.deleted_on_success && !rules.deleted_on_failure);
    rules = READ(JOB("name: a", PRE ", helm.sh/hook-delete-policy: hook-failed,"
                                    " argocd.argoproj.io/hook-delete-policy: HookSucceeded"))
                .items[0]
                .rules;
    assert_true(!rules.replaces && rules.deleted_on_success && rules.deleted_on_failure);
    rules = READ(JOB("name: a", PRE ", cd.hanzo.ai/hook-delete-policy: BeforeHookCreation"))
                .items[0]
                .rules;
    assert_true(rules.replaces && !rules.deleted_on_success && !rules.deleted_on_failure);
}

static void helm_words_have_no_case_and_an_unknown_policy_only_warns(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct hooks hooks = READ(
        JOB("name: a", "helm.sh/hook: Pre-Delete, helm.sh/hook-delete-policy: 'Hook-Failed,x'"));
    assert_true(hooks.items[0].rules.deleted_on_failure && !hooks.items[0].rules.replaces);
    assert_int_equal(hooks.warnings.count, 1);
    assert_contains(hooks.warnings.items[0].message,
                    "Job a: helm.sh/hook-delete-policy: unknown policy \"x\"");
    REFUSED("no object is annotated", JOB("name: a", "argocd.argoproj.io/hook: predelete"));
}

static void a_workflow_is_awaited_and_stays_long_enough_to_be_seen(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct hook hook = READ(OBJECT("argoproj.io/v1alpha1", "Workflow", "name: a", PRE,
                                         "spec: {ttlStrategy: {secondsAfterSuccess: 0}}"))
                                 .items[0];
    assert_int_equal(hook.role, HOOK_WORKFLOW);
    assert_int_equal(json_integer(hook.object, "spec.ttlStrategy.secondsAfterSuccess"), 3600);
    assert_string_equal(json_string(hook.object, "spec.podMetadata.labels.dns"), "allowed");
    assert_int_equal(READ(OBJECT("other.io/v1", "Workflow", "name: a", PRE, "")).items[0].role,
                     HOOK_HELPER);
}

static void variables_are_values_and_never_yaml(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const json *job =
        READ(JOB("name: a", PRE ", note: '${teardown.project} ${HOME}'")).items[0].object;
    assert_string_equal(kube_annotation(job, "note"), "a\": {b ${HOME}");
}

static void objects_and_subjects_get_the_default_namespace(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    /* clang-format off */
    const struct hooks hooks = READ(
        OBJECT("v1", "ServiceAccount", "name: a", PRE, "")
        OBJECT("v1", "ServiceAccount", "name: b, namespace: there", PRE, "")
        OBJECT(RBAC, "RoleBinding", "name: c, namespace: there", PRE,
               "subjects: [{kind: ServiceAccount, name: a}, {kind: ServiceAccount, name: b},"
               " {kind: User, name: u}, {kind: ServiceAccount, name: a, namespace: own}]"),
        .for_one_cluster = true);
    /* clang-format on */
    assert_string_equal(hooks.items[0].namespace, "home");
    const json *subjects = json_at(hooks.items[2].object, "subjects");
    assert_string_equal(json_string(subjects, "[0].namespace"), "home");
    assert_string_equal(json_string(subjects, "[1].namespace"), "there");
    assert_null(json_at(subjects, "[2].namespace"));
    assert_string_equal(json_string(subjects, "[3].namespace"), "own");
}

static void pods_get_labels_and_jobs_stay_long_enough_to_be_seen(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const char *text =
        OBJECT("batch/v1", "Job", "name: a", PRE,
               "spec: {ttlSecondsAfterFinished: 0, template: {metadata: {labels: {own: x}}}}");
    const char *path = "spec.template.metadata.labels";
    const json *job = READ(text).items[0].object;
    assert_string_equal(json_print(arena, json_at(job, path)),
                        "{\"own\":\"x\",\"dns\":\"allowed\"}");
    assert_int_equal(json_integer(job, "spec.ttlSecondsAfterFinished"), 3600);
    job = READ(text, .fields = "podLabels: {c: '${teardown.name}'}").items[0].object;
    assert_string_equal(json_print(arena, json_at(job, path)), "{\"own\":\"x\",\"c\":\"alpha\"}");
}

static void long_identities_get_short_and_distinct_labels_and_names(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const char *text = text_format(arena, JOB("generateName: j%070d", PRE), 0);
    const struct hook one = READ(text, .identity = text_format(arena, "%0300d", 1)).items[0];
    const struct hook two = READ(text, .identity = text_format(arena, "%0300d", 2)).items[0];
    assert_true(name_is_label_value(kube_label(one.object, HOOK_LABEL)));
    assert_string_not_equal(kube_label(one.object, HOOK_LABEL), kube_label(two.object, HOOK_LABEL));
    assert_true(name_is_dns_label(one.name));
    assert_string_not_equal(one.name, two.name);
}

static void each_object_must_be_tied(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    REFUSED("Job b: not tied", JOB("name: a", PRE) JOB("name: b, namespace: other", PRE));
    REFUSED("not tied", JOB("name: '${teardown.name}'", PRE), .fields = "namespace: other");
    REFUSED("share a namespace", JOB("name: a", PRE), .shares_namespace = true);
    REFUSED("cluster-scoped", OBJECT(RBAC, "ClusterRole", "name: '${teardown.name}'", PRE, ""));
    assert_string_equal(
        READ(OBJECT(RBAC, "ClusterRole", "name: '${teardown.id}'", PRE, "")).items[0].name, "id-1");
}

static void mistakes_are_named(void **state)
{
    (void)state;
    REFUSED("no object is annotated helm.sh/hook: pre", JOB("name: a", "helm.sh/hook: test"));
    REFUSED("manifests: line 2: helm.sh/hook-weight",
            JOB("name: a", PRE ", helm.sh/hook-weight: x"));
    REFUSED("unknown variable", JOB("name: '${teardown.nome}'", PRE));
    REFUSED("neither name nor generateName", JOB("labels: {}", PRE));
    REFUSED("twice", JOB("name: a", PRE) JOB("name: a", PRE));
    REFUSED("not a Kubernetes object", "text");
    REFUSED("manifests: line 3: the key \"a\" is already",
            "metadata: {annotations: {" PRE "}}\na: 1\na: 2");
    REFUSED(
        "cannot hold this number",
        "{kind: List, items: [{a: &n 9223372036854775807}, {b: *n, metadata: {annotations: {" PRE
        "}}}]}");
    REFUSED("manifests:", "{unclosed");
    REFUSED("podLabel: unknown field", JOB("name: a", PRE), .fields = "podLabel: {}");
}

static void only_a_true_end_is_a_success(void **state)
{
    (void)state;
    static const struct {
        enum hook_role role;
        enum step_progress progress;
        const char *live, *message;
    } cases[] = {
        {HOOK_JOB, STEP_IS_DONE, "status: {conditions: [{type: Complete, status: 'True'}]}", ""},
        {HOOK_JOB, STEP_IS_WAITING, "status: {conditions: [{type: Complete, status: 'False'}]}",
         ""},
        {HOOK_JOB, STEP_IS_WAITING, "status: {conditions: [{type: Failed, status: 'False'}]}", ""},
        {HOOK_JOB, STEP_IS_WAITING, "status: {conditions: [{type: Suspended, status: 'False'}]}",
         "not finished"},
        {HOOK_JOB, STEP_IS_WAITING, "status: {conditions: [{type: Suspended, status: 'True'}]}",
         "suspended"},
        {HOOK_JOB, STEP_HAS_FAILED, "metadata: {deletionTimestamp: now}", "deleted"},
        {HOOK_WORKFLOW, STEP_IS_WAITING, "{}", "not been started"},
        {HOOK_WORKFLOW, STEP_IS_WAITING, "status: {phase: Running}", "not finished"},
        {HOOK_WORKFLOW, STEP_IS_DONE, "status: {phase: Succeeded}", ""},
        {HOOK_WORKFLOW, STEP_HAS_FAILED, "status: {phase: Failed, message: child x}", "child x"},
        {HOOK_WORKFLOW, STEP_HAS_FAILED, "status: {phase: Error}", "failed"},
        {HOOK_POD, STEP_IS_DONE, "status: {phase: Succeeded}", ""},
        {HOOK_POD, STEP_IS_WAITING, "status: {phase: Unknown}", ""},
        {HOOK_POD, STEP_IS_WAITING, "spec: {restartPolicy: Always}", "restartPolicy"},
        {HOOK_POD, STEP_HAS_FAILED, "status: {phase: Failed, reason: Evicted}", "Evicted"},
        {HOOK_POD, STEP_HAS_FAILED,
         "status: {phase: Failed, initContainerStatuses: [{name: i, state: {terminated: "
         "{exitCode: 3}}}]}",
         "container i exited with 3"},
        {HOOK_POD, STEP_HAS_FAILED,
         "{metadata: {deletionTimestamp: now}, status: {phase: Succeeded}}", "deleted"},
    };
    SCOPED_ARENA(arena);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct step_result health =
            hook_health(arena, cases[i].role, parse(arena, cases[i].live));
        assert_int_equal(health.progress, cases[i].progress);
        assert_contains(health.message, cases[i].message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hooks_of_this_phase_come_in_weight_order),
        cmocka_unit_test(delete_policies_are_combined_and_have_a_default),
        cmocka_unit_test(helm_words_have_no_case_and_an_unknown_policy_only_warns),
        cmocka_unit_test(a_workflow_is_awaited_and_stays_long_enough_to_be_seen),
        cmocka_unit_test(variables_are_values_and_never_yaml),
        cmocka_unit_test(objects_and_subjects_get_the_default_namespace),
        cmocka_unit_test(pods_get_labels_and_jobs_stay_long_enough_to_be_seen),
        cmocka_unit_test(long_identities_get_short_and_distinct_labels_and_names),
        cmocka_unit_test(each_object_must_be_tied),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(only_a_true_end_is_a_success),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
