/* `check --for` and `plan` against the real API server. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/harness.h"
#include "tests/support/operator.h"
#include "tests/support/plugin.h"
#include "tests/support/step_bench.h"

#define HEAD(kind) "{apiVersion: metal-teardown.dev/v1alpha1, kind: " kind ", metadata: {name: p}, "
#define STEP(hooks) "preDelete: [{name: s, hooks: {manifests: '{kind: List, items: [" hooks "]}'}}]"
#define POLICY(spec) HEAD("TeardownPolicy") "spec: {" spec "}}"
#define META(name, more) \
    "metadata: {name: \"" name "\", " more " annotations: {helm.sh/hook: pre-delete}}"
#define CORE(kind, name, more) "{apiVersion: v1, kind: " kind ", " META(name, more) "},"
#define RBAC(kind, rest) \
    "{apiVersion: rbac.authorization.k8s.io/v1, kind: " kind ", " META("r", "") ", " rest "},"
#define JOB(name, more, pod)                   \
    "{apiVersion: batch/v1, kind: Job, " META( \
        name, more) ", spec: {template: {spec: {" pod ", containers: [{name: c, image: i}]}}}},"

static const struct kube_resource config_maps = {"v1", "ConfigMap", "configmaps", true};

static struct shoot *shoot_with_controller(struct world *world)
{
    install_chart_once(world);
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    leave_lease(world, "", 15);
    return shoot;
}

static struct outcome check_for_alpha(struct world *world, const char *text)
{
    return RUN_PLUGIN(world, STRINGS("check", "-", "--for", "alpha"), .input = text);
}

static void every_problem_is_reported_at_once(struct world *world)
{
    shoot_with_controller(world);
    const struct outcome outcome = check_for_alpha(
        world, POLICY(STEP(JOB("a", "", "restartPolicy: Nevr, serviceAcountName: x")
                               JOB("b", "", "restartPolicy: Never, serviceAccountName: nobody")
                                   CORE("PersistentVolumeClaims", "c", "")
                                       CORE("ConfigMpa", "d", "") CORE("Job", "e", ""))));

    assert_status(outcome, 1);
    assert_contains(outcome.output, "Unsupported value: \"Nevr\"");
    assert_contains(outcome.output, "unknown field \"spec.template.spec.serviceAcountName\"");
    assert_contains(outcome.output, "/nobody, which does not exist");
    assert_contains(outcome.output, "spelled PersistentVolumeClaim");
    assert_contains(outcome.output, "did you mean ConfigMap (v1)?");
    assert_contains(outcome.output, "did you mean Job (batch/v1)?");
}

static void a_sweep_of_an_absent_kind_is_a_problem_only_if_misspelled(struct world *world)
{
    shoot_with_controller(world);
#define SWEEP_OF(version, kind)                                                 \
    POLICY("preDelete: [{name: s, sweep: {apiVersion: " version ", kind: " kind \
           ", namespace: '${teardown.namespace}', labelSelector: a=b}}]")
    assert_status(check_for_alpha(world, SWEEP_OF("policy/v1beta1", "PodSecurityPolicy")), 0);
    assert_status(check_for_alpha(world, SWEEP_OF("metal-teardown.dev/v1alpha1", "Orphan")), 0);
    assert_status(check_for_alpha(world, SWEEP_OF("v1", "PersistentVolumeClaims")), 1);
    assert_status(check_for_alpha(world, SWEEP_OF("policy/v1beta1", "PodDisruptionBudget")), 1);
}

static void what_an_earlier_step_leaves_or_hides_is_said(struct world *world)
{
    shoot_with_controller(world);
    const struct outcome twice = check_for_alpha(
        world,
        POLICY("preDelete: [{name: a, hooks: &h {manifests: '{apiVersion: v1, kind: Namespace,"
               " metadata: {name: \"${teardown.id}\", annotations: {helm.sh/hook: pre-delete,"
               " helm.sh/hook-delete-policy: before-hook-creation}}}'}}, {name: b, hooks: *h}]"));
    assert_contains(twice.output, "already exists, and a hook never replaces one");
    const struct outcome unread =
        check_for_alpha(world, POLICY(STEP(CORE("ConfigMap", "${teardown.nope}", ""))));
    assert_contains(unread.errors, "not checked: its objects and rights");
}

static void the_printed_rights_are_enough_and_nothing_is_created(struct world *world)
{
    const struct shoot *shoot = shoot_with_controller(world);
    const char *policy = POLICY(STEP(
        CORE("ConfigMap", "tried", "") CORE("ServiceAccount", "a", "") CORE("Namespace",
                                                                            "${teardown.id}", "")
            JOB("far", "namespace: \"${teardown.id}\",", "restartPolicy: Never") RBAC(
                "Role",
                "rules: [{apiGroups: [example.org], resources: [things], verbs: [get, list]}]")
                RBAC("RoleBinding",
                     "roleRef: {kind: Role, name: r}, subjects: [{kind: ServiceAccount, name: a}]")
                    JOB("j", "", "restartPolicy: Never, serviceAccountName: a")));

    const struct outcome lacking = check_for_alpha(world, policy);

    assert_status(lacking, 1);
    assert_contains(lacking.errors, "has 1 problem");
    assert_contains(lacking.errors, "not checked: admission in namespace");
    assert_contains(lacking.output, CHART_USER);
    assert_contains(lacking.output,
                    "[\"example.org\"], resources: [\"things\"], verbs: [\"get\", \"list\"]}");
    assert_null(find_object(world, KUBE_REF(&config_maps, shoot->namespace, "tried")));

    struct strings values = {0};
    size_t index = 0;
    JSON_EACH (rule,
               json_at(parse_yaml(world, strstr(lacking.output, "rbac:\n")), "rbac.extraRules")) {
        JSON_EACH (field, rule) {
            size_t position = 0;
            JSON_EACH (value, field)
                strings_add(world->arena, &values,
                            TEXT(world, "rbac.extraRules[%zu].%s[%zu]=%s", index, json_name(field),
                                 position++, json_string(value, "")));
        }
        index++;
    }
    use_chart_values(world, strings_join(world->arena, values, ","));
    assert_status(check_for_alpha(world, policy), 0);
}

static void what_the_user_may_not_ask_is_unchecked_and_no_problem(struct world *world)
{
    shoot_with_controller(world);
    const struct outcome outcome = RUN_PLUGIN(
        world, STRINGS("check", "-", "--for=alpha", "--leader-election-namespace", CHART_NAMESPACE),
        .input = POLICY(STEP(JOB("a", "", "restartPolicy: Nevr"))),
        .kubeconfig = chart_kubeconfig(world));

    assert_status(outcome, 0);
    assert_contains(outcome.errors, "not checked: whether the API server accepts Job");
    assert_contains(outcome.errors, "not checked: the rights of the controller");
}

static void a_workload_step_is_checked_with_that_clusters_kubeconfig(struct world *world)
{
    const struct shoot *shoot = shoot_with_controller(world);
    const char *policy = POLICY("preDelete: [{name: s, scaleDown: {in: Workload, kind: Deployment, "
                                "namespace: a, name: b}}]");
    const struct outcome unreachable = check_for_alpha(world, policy);
    assert_status(unreachable, 0);
    assert_contains(unreachable.errors, "not checked: the workload cluster");

    const struct outcome flat = run_kubectl(
        world, STRINGS("config", "view", "--flatten", "--kubeconfig", chart_kubeconfig(world)));
    assert_status(run_kubectl(world, STRINGS("create", "secret", "generic", "gardener-internal",
                                             "-n", shoot->namespace,
                                             TEXT(world, "--from-file=kubeconfig=%s",
                                                  write_scratch_file(world, flat.output)))),
                  0);
    const struct outcome outcome = check_for_alpha(world, policy);
    assert_status(outcome, 1);
    assert_contains(outcome.output,
                    "kubeconfig lacks get on deployments.apps; patch on deployments/scale.apps");
    assert_lacks(outcome.output, "extraRules");

    use_chart_values(world, "mode=clusterAPI,metal.existingSecret=own");
    assert_contains(check_for_alpha(world, policy).output, "lacks get on secrets");
}

static void plan_shows_problems_and_replacements_and_a_snapshot_replays_them(struct world *world)
{
    const struct shoot *shoot = shoot_with_controller(world);
    const struct kube_ref there = add_swept(shoot, "none", "there");
    add_policy(world, "p",
               STEP(CORE("ConfigMap", "there", "") JOB("a", "", "restartPolicy: Nevr")));

    const struct outcome live = run_plugin(world, "plan alpha");
    const char *snapshot = write_scratch_file(world, run_plugin(world, "snapshot alpha").output);
    const struct outcome replayed = RUN_PLUGIN(world, STRINGS("plan", "--from", snapshot));
    const json *plan = parse_yaml(
        world, RUN_PLUGIN(world, STRINGS("plan", "--from", snapshot, "-o", "json")).output);

    assert_status(live, 3);
    assert_contains(live.output, "Nevr");
    assert_contains(live.output, "/there already exists, and the hook will replace it");
    assert_status(replayed, 3);
    assert_string_equal(replayed.output, live.output);
    assert_contains(json_print(world->arena, json_at(plan, "preflight.missingRules")), "jobs");
    assert_true(is_untouched(world, there));
}

static void a_rule_lists_what_it_would_adopt_and_delete(struct world *world)
{
    const struct shoot *shoot = shoot_with_controller(world);
    add_swept(shoot, "rule", TEXT(world, "of-%s", shoot->namespace));
    const struct kube_ref orphan = add_swept(shoot, "rule", "of-nothing");

    const struct outcome outcome =
        check_for_alpha(world, TEXT(world,
                                    HEAD("OrphanRule") "spec: {apiVersion: v1, kind: ConfigMap, "
                                                       "namespace: %s, namePattern: 'of-*',"
                                                       " labelSelector: swept-by=rule, minAge: 0s, "
                                                       "owner: {apiVersion: v1, kind: Namespace}}}",
                                    shoot->namespace));

    assert_contains(outcome.output, TEXT(world, "would adopt ConfigMap %s/of-%s\n",
                                         shoot->namespace, shoot->namespace));
    assert_contains(outcome.output,
                    TEXT(world, "would delete ConfigMap %s/of-nothing\n", shoot->namespace));
    assert_contains(outcome.output, "resources: [\"configmaps\"]");
    assert_true(is_untouched(world, orphan));
}

static void offline_it_knows_real_lengths_rules_and_limits(struct world *world)
{
    const char *steps = "{}";
    for (int i = 0; i < 14; i++)
        steps = TEXT(world, "%s,%s", steps, steps);
    const char *const cases[][3] = {
        {POLICY(
             STEP(JOB("${teardown.id}-remove-load-balancer-entries", "", "restartPolicy: Never"))),
         "has 65 characters", "has 1 problem"},
        {POLICY(STEP(CORE("Secret", "s", "labels: {a: \"${teardown.id}-${teardown.project}\"},"))),
         "the label a becomes", "has 1 problem"},
        {HEAD("OrphanRule") "spec: {apiVersion: v1, kind: Secret, namePattern: x, minage: 1m}}",
         "spec.namePattern: must have exactly one *", "has 3 problems"},
        {TEXT(world, POLICY("preDelete: [%s]"), steps), "has 16384 entries", "has 1 problem"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct outcome outcome =
            RUN_PLUGIN(world, STRINGS("check", write_scratch_file(world, cases[i][0])),
                       .kubeconfig = "/nonexistent");
        assert_status(outcome, 1);
        assert_contains(outcome.output, cases[i][1]);
        assert_contains(outcome.errors, cases[i][2]);
    }
}

static void a_signal_ends_a_check_anywhere(struct world *world)
{
    const char *path = write_scratch_file(world, "");
    assert_int_equal(unlink(path), 0);
    assert_int_equal(mkfifo(path, 0600), 0);
    struct process *plugin = START_PLUGIN(world, STRINGS("check", path));
    int writer = -1;
    EVENTUALLY((writer = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC)) >= 0);

    process_signal(plugin, SIGTERM);

    assert_int_equal(process_wait(plugin), 128 + SIGTERM);
    close(writer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(every_problem_is_reported_at_once),
        WORLD_TEST(a_sweep_of_an_absent_kind_is_a_problem_only_if_misspelled),
        WORLD_TEST(what_an_earlier_step_leaves_or_hides_is_said),
        WORLD_TEST(the_printed_rights_are_enough_and_nothing_is_created),
        WORLD_TEST(what_the_user_may_not_ask_is_unchecked_and_no_problem),
        WORLD_TEST(a_workload_step_is_checked_with_that_clusters_kubeconfig),
        WORLD_TEST(plan_shows_problems_and_replacements_and_a_snapshot_replays_them),
        WORLD_TEST(a_rule_lists_what_it_would_adopt_and_delete),
        WORLD_TEST(offline_it_knows_real_lengths_rules_and_limits),
        WORLD_TEST(a_signal_ends_a_check_anywhere),
    };
    return RUN_WORLD_TESTS(tests);
}
