/* Hooks through the controller, which has just the rights that the example states. */
#include <signal.h>
#include <string.h>

#include "policy/policy.h"
#include "tests/support/crds.h"
#include "tests/support/examples.h"
#include "tests/support/harness.h"
#include "tests/support/hook_jobs.h"
#include "tests/support/plugin.h"
#include "tests/support/record_checks.h"

#define EXAMPLE "config/examples/helm-hooks.yaml"
#define JOB(name, annotations)                                                            \
    "{apiVersion: batch/v1, kind: Job, metadata: {" name ", annotations: {helm.sh/hook: " \
    "'pre-delete,post-delete'" annotations "}}, " JOB_SPEC "}\n---\n"

static struct controller_process *start(struct world *world, const char *flags)
{
    grant_stated_rules(world, read_text(world, EXAMPLE));
    return start_controller(world, flags);
}

/* `spec` is YAML in which HOOKS stands for the action. */
static void add_policy(struct world *world, const char *name, const char *spec,
                       const char *manifests)
{
    json *hooks = json_new_object(world->arena);
    json_set_string(hooks, "manifests", manifests);
    const char *action = TEXT(world, "hooks: %s", json_print(world->arena, hooks));
    apply_objects(world, TEXT(world,
                              "{apiVersion: metal-teardown.dev/v1alpha1, kind: TeardownPolicy,"
                              " metadata: {name: %s}, spec: {%s}}",
                              name, text_replace(world->arena, spec, "HOOKS", action)));
}
#define PRE_DELETE "preDelete: [{name: pre, HOOKS}]"
#define POST_DELETE "postDelete: [{name: post, HOOKS}]"

static struct kube_ref job_of(const struct shoot *shoot, const char *name)
{
    return KUBE_REF(&hook_jobs, shoot->namespace, name);
}

static const json *first_step(const struct shoot *shoot)
{
    return json_at(find_record(shoot->world, shoot->namespace, shoot->infrastructure.name),
                   "status.steps[0]");
}

static const char *await_step(const struct shoot *shoot, const char *state, const char *part)
{
    const json *step;
    EVENTUALLY(text_equal(json_string(step = first_step(shoot), "state"), state) &&
               text_contains(json_string(step, "message"), part));
    return json_string(step, "message");
}

/* What the API server tells the Job's own account when it reads or changes an object. */
static int status_as_job(struct world *world, struct kube_ref job, enum http_method method,
                         struct kube_ref target)
{
    const char *account =
        json_string(get_object(world, job), "spec.template.spec.serviceAccountName");
    const struct outcome token =
        run_kubectl(world, STRINGS("--namespace", job.namespace, "create", "token", account));
    assert_status(token, 0);
    json *config = parse_yaml(world, read_text(world, cluster_file(world, "kubeconfig")));
    json *user = json_ensure_array(config, "users")->child;
    json_remove(user, "user");
    json_set_string(user, "user.token", text_trim(world->arena, token.output));
    const struct kube_client_options options = {
        .kubeconfig = write_scratch_file(world, json_print(world->arena, config))};
    struct kube_client *client = NULL;
    MUST(kube_client_open(world->arena, options, &client, &err));
    struct error err = {0};
    const bool allowed =
        method == HTTP_GET
            ? kube_get(&world->ctx, client, target, NULL, &err)
            : kube_merge_patch(&world->ctx, client, target,
                               parse_yaml(world, "spec: {suspend: true}"), NULL, &err);
    return allowed ? 200 : err.http_status;
}

static struct kube_ref add_release(const struct shoot *shoot, const char *name)
{
    static const struct kube_resource releases = {"helm.toolkit.fluxcd.io/v2", "HelmRelease",
                                                  "helmreleases", true};
    struct world *world = shoot->world;
    install_crd(world, &releases);
    const struct kube_ref ref = KUBE_REF(&releases, shoot->namespace, name);
    const json *release =
        parse_yaml(world, TEXT(world, "{apiVersion: %s, kind: HelmRelease, metadata: {name: %s}}",
                               releases.api_version, name));
    MUST(kube_create(&world->ctx, world->admin, ref, release, NULL, &err));
    return ref;
}

static const char *hook_objects_left(struct world *world, const char *namespace)
{
    return run_kubectl(world, STRINGS("get", "serviceaccounts,roles,rolebindings,jobs,configmaps",
                                      "--namespace", namespace, "--output=name"))
        .output;
}

static void the_example_runs_and_its_account_can_act(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "hook-example"), *other = NEW_SHOOT(world, "hook-other");
    const char *name = TEXT(world, "%s-suspend", shoot->infrastructure.name);
    const char *cilium = TEXT(world, "%s-cilium", shoot->infrastructure.name);
    const struct kube_ref job = job_of(shoot, name), ours = add_release(shoot, cilium);
    const struct kube_ref beside = add_release(shoot, "beside"),
                          theirs = add_release(other, cilium);
    apply_objects(world, TEXT(world, JOB("name: beside, namespace: %s", ""), shoot->namespace));
    apply_objects(world, TEXT(world, JOB("name: %s, namespace: %s", ""), name, other->namespace));
    const char *their_job = await_job(world, job_of(other, name));
    apply_objects(world, read_text(world, EXAMPLE));
    assert_contains(run_plugin(world, TEXT(world, "plan %s -o json", shoot->namespace)).output,
                    TEXT(world, "create Job %s/%s", shoot->namespace, name));
    start(world, QUICK_RETRY);

    delete_shoot(shoot);
    await_job(world, job);
    EVENTUALLY(status_as_job(world, job, HTTP_PATCH, ours) == 200);
    assert_true(json_is_true(get_object(world, ours), "spec.suspend"));
    assert_int_equal(status_as_job(world, job, HTTP_PATCH, beside), 403);
    assert_int_equal(status_as_job(world, job, HTTP_PATCH, theirs), 403);
    assert_string_equal(kube_label(json_at(get_object(world, job), "spec.template"),
                                   "networking.gardener.cloud/to-dns"),
                        "allowed");
    assert_lost_nothing(shoot);

    complete_job(world, job);
    await_torn_down(shoot);
    assert_string_equal(hook_objects_left(world, shoot->namespace), "job.batch/beside\n");
    assert_string_equal(kube_uid(get_object(world, job_of(other, name))), their_job);
    assert_lost_nothing(other);
}

static void the_manuals_recipe_makes_a_chart_work_for_any_cluster(struct world *world)
{
    const char *line = strstr(read_text(world, "docs/policies.md"), "\nhelm template ");
    assert_non_null(line);
    const char *recipe = text_replace(world->arena, text_split(world->arena, line, '\n').items[0],
                                      "./chart", "tests/charts/hooked");
    const char *script =
        TEXT(world, "PATH='%s':$PATH; %s", required_env("KUBEBUILDER_ASSETS"), recipe);
    const struct outcome shell = process_run(
        world->arena, (struct command){.path = "/bin/sh", .arguments = STRINGS("-c", script)});
    assert_status(shell, 0);
    add_policy(world, "chart", POST_DELETE, shell.output);
    struct shoot *shoot = NEW_SHOOT(world, "hook-recipe");
    const struct kube_ref job = job_of(shoot, TEXT(world, "%s-clean", shoot->infrastructure.name));
    start(world, QUICK_RETRY);

    delete_shoot(shoot);
    await_job(world, job);
    assert_false(has_ip(world, shoot->address));
    EVENTUALLY(status_as_job(world, job, HTTP_GET,
                             KUBE_REF(&hook_accounts, job.namespace, job.name)) == 200);
    assert_string_equal(
        json_string(get_object(world, job), "spec.template.spec.containers[0].command[2]"),
        TEXT(world, "echo \"${HOME}\" %s", shoot->infrastructure.name));
    complete_job(world, job);
    await_gone(shoot);
    assert_string_equal(hook_objects_left(world, shoot->namespace), "");
}

static void an_old_a_suspended_and_a_vanished_job_are_no_success(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "hook-doubt");
    const struct kube_ref job = job_of(shoot, "a");
    apply_objects(world, TEXT(world, JOB("name: a, namespace: %s", ""), shoot->namespace));
    complete_job(world, job);
    const char *old = await_job(world, job);
    add_policy(world, "doubt", PRE_DELETE, JOB("name: a", ""));
    start(world, QUICK_RETRY);

    delete_shoot(shoot);
    await_step(shoot, "Running", "has not finished");
    const char *first = await_job(world, job);
    assert_string_not_equal(first, old);
    patch_object(world, job, "spec: {suspend: true}");
    patch_status(world, job, "{conditions: [{type: Suspended, status: 'True'}]}");
    await_step(shoot, "Running", "is suspended");
    MUST(kube_delete(&world->ctx, world->admin, job, (struct kube_delete_options){0}, &err));
    await_step(shoot, "Running", "vanished");
    assert_string_not_equal(await_job(world, job), first);
    assert_lost_nothing(shoot);

    complete_job(world, job);
    await_torn_down(shoot);
}

static void already_exists_is_no_success(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "hook-exists");
    apply_objects(world, TEXT(world, JOB("name: a, namespace: %s", ""), shoot->namespace));
    complete_job(world, job_of(shoot, "a"));
    const char *old = await_job(world, job_of(shoot, "a"));
    add_policy(world, "exists", PRE_DELETE,
               JOB("name: a", ", helm.sh/hook-delete-policy: hook-succeeded"));
    start(world, QUICK_RETRY);

    delete_shoot(shoot);
    await_step(shoot, "Failing", "already exists");
    assert_lost_nothing(shoot);
    force_delete_shoot(shoot);
    await_gone(shoot);
    assert_string_equal(kube_uid(get_object(world, job_of(shoot, "a"))), old);
}

static void neither_a_kill_nor_removing_the_policy_changes_what_runs(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "hook-restart");
    const struct kube_ref job = job_of(shoot, "a");
    add_policy(world, "restart", PRE_DELETE ", " POST_DELETE, JOB("name: a", ""));
    struct controller_process *controller = start(world, QUICK_RETRY);
    mark_shoot_deleted(shoot);
    complete_job(world, job);
    await_step(shoot, "Succeeded", "");

    process_signal(controller->process, SIGKILL);
    await_exit(controller);
    assert_status(run_kubectl(world, STRINGS("delete", "teardownpolicy", "restart")), 0);
    delete_infrastructure(shoot);
    controller = start_controller(world, QUICK_RETRY);
    const char *post = await_job(world, job);
    assert_contains(kube_annotation(get_object(world, job), "metal-teardown.dev/hook-owner"),
                    "step post ");

    process_signal(controller->process, SIGKILL);
    await_exit(controller);
    assert_string_equal(await_job(world, job), post);
    complete_job(world, job);
    start_controller(world, QUICK_RETRY);
    await_torn_down(shoot);
    assert_null(find_object(world, job));
}

static void two_clusters_take_turns_at_one_name_on_one_worker(struct world *world)
{
    struct shoot *first = NEW_SHOOT(world, "hook-first"), *second = NEW_SHOOT(world, "hook-second");
    const struct kube_ref job = KUBE_REF(&hook_jobs, "default", "shared-hook");
    const struct shoot *shoots[] = {first, second};
    for (size_t i = 0; i < COUNT_OF(shoots); i++)
        add_policy(world, shoots[i]->name,
                   TEXT(world, "cluster: %s/%s, " PRE_DELETE, shoots[i]->namespace,
                        shoots[i]->infrastructure.name),
                   JOB("name: shared-hook, namespace: default", ""));
    start(world, QUICK_RETRY " " ONE_WORKER);

    delete_shoot(first);
    const char *firsts = await_job(world, job);
    delete_shoot(second);
    await_step(second, "Running",
               TEXT(world, "in use by step pre of cluster %s/", first->namespace));
    await_idle(world);
    assert_string_equal(await_job(world, job), firsts);

    complete_job(world, job);
    await_torn_down(first);
    await_step(second, "Running", "has not finished");
    assert_string_not_equal(await_job(world, job), firsts);
    assert_lost_nothing(second);
    complete_job(world, job);
    await_torn_down(second);
}

static void a_failure_keeps_its_reason_and_the_end_of_the_log(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "hook-failure");
    const struct kube_ref job = job_of(shoot, "a");
    add_policy(world, "failure", PRE_DELETE, JOB("name: a", ""));
    start(world, "--requeue-after=1s");
    delete_shoot(shoot);
    const char *first = await_job(world, job);
    add_failed_pod(world, job, TEXT(world, "the start\n%09000d\n\033[1mvolume is busy\n", 0));

    fail_job(world, job);
    const char *message = await_step(shoot, "Failing", "BackoffLimitExceeded");
    assert_null(find_object(world, job));
    assert_contains(message, "volume is busy");
    assert_lacks(message, "the start");
    assert_lacks(message, "\033");

    assert_string_not_equal(await_job(world, job), first);
    await_step(shoot, "Running", "volume is busy");
    complete_job(world, job);
    await_torn_down(shoot);
    assert_contains(await_step(shoot, "Succeeded", "volume is busy"), "BackoffLimitExceeded");
}

static void of_a_large_release_only_the_hooks_count_and_no_secret_shows(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "hook-release");
    const struct kube_ref job = job_of(shoot, "j");
    const char *counted = "2 hooks; 1 other object is ignored";
    add_policy(
        world, "p", PRE_DELETE,
        TEXT(world,
             JOB("name: j",
                 ", helm.sh/hook-delete-policy: never") "{apiVersion: v1, kind: Secret, metadata: "
                                                        "{name: s, annotations: {helm.sh/hook: "
                                                        "Pre-Delete}},"
                                                        " stringData: {password: hunter2}}\n---\n"
                                                        "{kind: Secret, a: 1, a: "
                                                        "9223372036854775807, stringData: {b: "
                                                        "unused%0200000d}}",
             0));
    const char *plan = run_plugin(world, TEXT(world, "plan %s", shoot->namespace)).output;
    assert_contains(plan, counted);
    assert_contains(plan, "unknown policy");
    grant_stated_rules(world, text_replace(world->arena, read_text(world, EXAMPLE),
                                           "[serviceaccounts]", "[secrets]"));
    start_controller(world, QUICK_RETRY);
    const char *condition;
    EVENTUALLY(text_contains(
        condition = json_string(get_object(world, KUBE_REF(&teardown_policies, NULL, "p")),
                                "status.conditions[0].message"),
        counted));
    assert_contains(condition, "can read the Secret's data");

    delete_shoot(shoot);
    await_job(world, job);
    assert_string_equal(
        json_string(get_object(world, KUBE_REF(&kube_secrets, shoot->namespace, "s")),
                    "data.password"),
        "aHVudGVyMg==");
    assert_lacks(json_print(world->arena, first_step(shoot)), "unused");
    const struct strings verbs = STRINGS("snapshot", "explain", "plan");
    FOR_EACH (verb, verbs) {
        const char *output =
            run_plugin(world, TEXT(world, "%s %s -o json", *verb, shoot->namespace)).output;
        assert_contains(output, "p/pre");
        assert_lacks(output, "hunter2");
    }
    complete_job(world, job);
    await_torn_down(shoot);
    assert_lacks(json_print(world->arena, await_record(shoot, "Done")), "hunter2");
}

static void a_job_that_cannot_start_says_why_and_is_mended_before_our_turn(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const struct kube_ref job = job_of(shoot, "work"), dropped = job_of(shoot, "dropped");
    add_policy(world, "p", PRE_DELETE,
               JOB("name: dropped", "") JOB("name: work, lables: {a: b}", ""));
    mark_shoot_deleted(shoot);
    start(world, "");
    await_job(world, dropped);
    complete_job(world, dropped);
    const char *first = await_job(world, job);
    await_step(shoot, "Running", "/work: unknown field \"metadata.lables\"");

    apply_objects(world, TEXT(world,
                              "{apiVersion: v1, kind: Event, metadata: {name: e, namespace: %s},"
                              " involvedObject: {namespace: %s, uid: '%s'}, reason: FailedCreate,"
                              " message: exceeded quota}",
                              job.namespace, job.namespace, first));
    await_step(shoot, "Running", "it cannot create a pod: FailedCreate: exceeded quota");
    assert_contains(run_plugin(world, "explain alpha").output, "--reload-policies");

    const struct kube_ref pod = KUBE_REF(&kube_pods, job.namespace, "waiting");
    apply_objects(
        world, TEXT(world,
                    "{apiVersion: v1, kind: ServiceAccount, metadata: {name: a, namespace: %s}}\n"
                    "---\n{apiVersion: v1, kind: Pod, metadata: {name: waiting, namespace: %s,"
                    " labels: {batch.kubernetes.io/controller-uid: '%s'}}, spec:"
                    " {serviceAccountName: a, containers: [{name: main, image: none}]}}",
                    job.namespace, job.namespace, first));
    patch_status(world, pod,
                 "{conditions: [{type: PodScheduled, status: 'False',"
                 " reason: Unschedulable, message: no nodes}]}");
    assert_lacks(await_step(shoot, "Running", "its pod waiting waits: Unschedulable: no nodes"),
                 "quota");
    patch_status(world, pod,
                 "{conditions: null, containerStatuses: [{name: main,"
                 " state: {waiting: {reason: ImagePullBackOff}}}]}");
    await_step(shoot, "Running", "its pod waiting waits: ImagePullBackOff");

    add_policy(world, "p", PRE_DELETE, JOB("name: work", ""));
    assert_status(run_plugin(world, "retry alpha --reload-policies"), 0);
    EVENTUALLY(!text_equal(await_job(world, job), first));
    assert_null(find_object(world, dropped));
    complete_job(world, job);
    assert_lacks(await_step(shoot, "Succeeded", "ran 1 hook"), "warning");

    add_policy(world, "p", PRE_DELETE ", " POST_DELETE, JOB("name: other", ""));
    assert_contains(run_plugin(world, "retry alpha --reload-policies --wait").output,
                    "Reloaded the policies: added p/post\n");
}

static void a_deleted_policy_lingers_through_a_restart_and_then_goes(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const struct kube_ref policy = KUBE_REF(&teardown_policies, NULL, "p");
    add_policy(world, "p", "lingerFor: 1h, " PRE_DELETE, JOB("name: work", ""));
    struct controller_process *controller = start(world, "");
    EVENTUALLY(text_contains(json_string(get_object(world, policy), "status.linger"),
                             "kubectl edit teardownpolicy p"));
    assert_string_equal(json_string(get_object(world, policy), "status.conditions[0].status"),
                        "True");
    process_signal(controller->process, SIGKILL);
    await_exit(controller);

    delete_object(world, policy);
    mark_shoot_deleted(shoot);
    start(world, "");
    await_job(world, job_of(shoot, "work"));
    EVENTUALLY(text_contains(json_string(get_object(world, policy), "status.linger"), "until"));
    patch_object(world, policy, "spec: {lingerFor: 2s}");
    EVENTUALLY(find_object(world, policy) == NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(the_example_runs_and_its_account_can_act),
        WORLD_TEST(the_manuals_recipe_makes_a_chart_work_for_any_cluster),
        WORLD_TEST(an_old_a_suspended_and_a_vanished_job_are_no_success),
        WORLD_TEST(of_a_large_release_only_the_hooks_count_and_no_secret_shows),
        WORLD_TEST(already_exists_is_no_success),
        WORLD_TEST(neither_a_kill_nor_removing_the_policy_changes_what_runs),
        WORLD_TEST(two_clusters_take_turns_at_one_name_on_one_worker),
        WORLD_TEST(a_failure_keeps_its_reason_and_the_end_of_the_log),
        WORLD_TEST(a_job_that_cannot_start_says_why_and_is_mended_before_our_turn),
        WORLD_TEST(a_deleted_policy_lingers_through_a_restart_and_then_goes),
    };
    return RUN_WORLD_TESTS(tests);
}
