/* The hooks action called directly, so that a test decides when a save is lost. */
#include "policy/hooks/internal.h"
#include "tests/support/harness.h"
#include "tests/support/hook_jobs.h"

#define PRE "helm.sh/hook: pre-delete"
#define POLICY ", helm.sh/hook-delete-policy: "
#define JOB(name, annotations)                                                               \
    "---\n{apiVersion: batch/v1, kind: Job, metadata: {" name ", annotations: {" annotations \
    "}}, " JOB_SPEC "}\n"
#define ACCOUNT(name, annotations)                                       \
    "---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: " name \
    ", annotations: {" annotations "}}}\n"

struct bench {
    struct step_run run;
    struct step step;
    struct step_scope scope;
    struct world *world;
    json *saved;
    bool saves_fail;
};

static bool save(const struct step_run *run, struct error *err)
{
    struct bench *bench = CONTAINER_OF(run, struct bench, run);
    if (bench->saves_fail)
        return FAIL(err, ERROR_UNREACHABLE, "the save was lost");
    bench->saved = json_copy(bench->world->arena, run->memory);
    return true;
}

static struct bench *new_bench(struct world *world, const char *namespace, const char *manifests)
{
    apply_objects(
        world, TEXT(world, "{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", namespace));
    json *spec = json_new_object(world->arena);
    json_set_string(spec, "manifests", manifests);
    struct bench *bench = ARENA_NEW(world->arena, struct bench);
    *bench = (struct bench){
        .run = {&world->ctx, world->admin, &bench->step, &bench->scope, "first", .save = save},
        .step = {.name = "step", .spec = spec},
        .scope = {"alpha", namespace, "id", "project", false},
        .world = world,
        .saved = json_new_object(world->arena),
    };
    return bench;
}

/* Each call is the first after a crash: it knows only what was saved. */
static bool call(struct bench *bench, struct step_result *result, struct error *err)
{
    bench->run.memory = json_copy(bench->world->arena, bench->saved);
    return hooks_action.run(&bench->run, result, err);
}

static void expect(struct bench *bench, enum step_progress progress, const char *message)
{
    struct step_result result = {0};
    MUST(call(bench, &result, &err));
    assert_contains(result.message, message);
    assert_int_equal(result.progress, progress);
}

static void expect_error(struct bench *bench, const char *message)
{
    struct step_result result;
    struct error err = {0};
    assert_false(call(bench, &result, &err));
    assert_contains(err.message, message);
}

static void crash_at_next_save(struct bench *bench)
{
    bench->saves_fail = true;
    expect_error(bench, "the save was lost");
    bench->saves_fail = false;
}

static struct kube_ref job(const struct bench *bench, const char *name)
{
    return KUBE_REF(&hook_jobs, bench->scope.namespace, name);
}

static const json *account(const struct bench *bench, const char *name)
{
    return find_object(bench->world, KUBE_REF(&hook_accounts, bench->scope.namespace, name));
}

static const char *job_names(const struct bench *bench)
{
    return run_kubectl(bench->world, STRINGS("get", "jobs", "--namespace", bench->scope.namespace,
                                             "--output=jsonpath={.items[*].metadata.name}"))
        .output;
}

static void a_crash_before_a_save_neither_repeats_nor_loses_a_job(struct world *world)
{
    struct bench *bench = new_bench(world, "hook-crash", JOB("generateName: clean-", PRE));
    crash_at_next_save(bench);
    const char *name = job_names(bench), *uid = await_job(world, job(bench, name));
    expect(bench, STEP_IS_WAITING, "has not finished");
    assert_string_equal(job_names(bench), name);

    complete_job(world, job(bench, name));
    crash_at_next_save(bench);
    assert_string_equal(kube_uid(find_object(world, job(bench, name))), uid);
    expect(bench, STEP_IS_DONE, "ran 1 hook");
    expect(bench, STEP_IS_DONE, "ran 1 hook");
    assert_null(find_object(world, job(bench, name)));
}

static void a_finished_copy_of_our_job_is_not_our_job(struct world *world)
{
    struct bench *bench = new_bench(world, "hook-copy", JOB("name: a", PRE));
    expect(bench, STEP_IS_WAITING, "");
    const json *ours = get_object(world, job(bench, "a"));
    MUST(kube_delete(&world->ctx, world->admin, job(bench, "a"), (struct kube_delete_options){0},
                     &err));
    json *copy = parse_yaml(world, JOB("name: a, namespace: hook-copy", ""));
    json_set_copy(copy, "metadata.labels", json_at(ours, "metadata.labels"));
    json_set_copy(copy, "metadata.annotations", json_at(ours, "metadata.annotations"));
    apply_objects(world, json_print(world->arena, copy));
    complete_job(world, job(bench, "a"));

    expect(bench, STEP_HAS_FAILED, "vanished");
    expect(bench, STEP_IS_WAITING, "has not finished");
}

static void a_retry_repeats_only_what_failed_and_restores_helpers(struct world *world)
{
    struct bench *bench =
        new_bench(world, "hook-retry",
                  ACCOUNT("kept", PRE) ACCOUNT("dropped", PRE POLICY "hook-failed")
                      JOB("name: a", PRE) JOB("name: b", PRE));
    expect(bench, STEP_IS_WAITING, "hook-retry/a");
    assert_null(find_object(world, job(bench, "b")));
    const char *first = await_job(world, job(bench, "a"));
    complete_job(world, job(bench, "a"));
    expect(bench, STEP_IS_WAITING, "hook-retry/b");
    fail_job(world, job(bench, "b"));

    expect(bench, STEP_HAS_FAILED, "BackoffLimitExceeded; no log: the Job has no pod");
    assert_null(find_object(world, job(bench, "b")));
    assert_null(account(bench, "dropped"));
    assert_non_null(account(bench, "kept"));

    expect(bench, STEP_IS_WAITING, "earlier, Job hook-retry/b failed");
    assert_non_null(account(bench, "dropped"));
    assert_string_equal(await_job(world, job(bench, "a")), first);
    complete_job(world, job(bench, "b"));
    expect(bench, STEP_IS_DONE, "ran 4 hooks");
    assert_null(account(bench, "kept"));
    assert_non_null(account(bench, "dropped"));
}

static void an_argo_wave_starts_together_and_pods_are_awaited(struct world *world)
{
    struct bench *bench = new_bench(
        world, "hook-wave",
        JOB("name: a",
            "argocd.argoproj.io/hook: PreDelete") "---\n"
                                                  "{apiVersion: v1, kind: Pod, metadata: {name: b, "
                                                  "annotations: {cd.hanzo.ai/hook: PreDelete}},"
                                                  " spec: {restartPolicy: Never, containers: "
                                                  "[{name: main, image: none}]}}");
    const struct kube_ref pod = KUBE_REF(&kube_pods, "hook-wave", "b");
    expect(bench, STEP_IS_WAITING, "Job hook-wave/a");
    assert_non_null(find_object(world, pod));
    complete_job(world, job(bench, "a"));
    expect(bench, STEP_IS_WAITING, "Pod hook-wave/b");
    patch_status(world, pod, "{phase: Succeeded}");
    expect(bench, STEP_IS_DONE, "");
    assert_null(find_object(world, pod));
}

static void a_hook_that_stays_is_free_for_the_next_step(struct world *world)
{
    const char *text =
        ACCOUNT("a", "helm.sh/hook: 'pre-delete,post-delete'" POLICY "before-hook-creation");
    struct bench *pre = new_bench(world, "hook-stay", text);
    struct bench *post = new_bench(world, "hook-stay", text);
    post->step.phase = STEP_POST_DELETE;
    post->run.identity = "second";
    expect(pre, STEP_IS_DONE, "");
    const json *left = account(pre, "a");
    assert_non_null(left);
    expect(post, STEP_IS_DONE, "");
    assert_non_null(account(post, "a"));
    assert_string_not_equal(kube_uid(account(post, "a")), kube_uid(left));
}

static void giving_up_removes_only_what_is_ours(struct world *world)
{
    const char *text = ACCOUNT("a", PRE) JOB("name: a", PRE);
    struct bench *first = new_bench(world, "hook-quit", text);
    struct bench *second = new_bench(world, "hook-quit", text);
    second->run.identity = "second";
    expect(first, STEP_IS_WAITING, "has not finished");
    expect(second, STEP_IS_WAITING, "is in use by");

    MUST(hooks_action.give_up(&second->run, &err));
    assert_non_null(account(first, "a"));
    assert_string_equal(job_names(first), "a");
    MUST(hooks_action.give_up(&first->run, &err));
    assert_null(account(first, "a"));
    assert_string_equal(job_names(first), "");
}

static void what_only_the_server_knows_is_refused_too(struct world *world)
{
    struct bench *bench = new_bench(
        world, "hook-kinds",
        ACCOUNT("a", PRE) "---\n{apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: h,"
                          " metadata: {name: shared, annotations: {" PRE "}}}");
    expect_error(bench, "cluster-scoped RuntimeClass shared: not tied");
    assert_null(account(bench, "a"));

    expect(new_bench(world, "hook-kinds",
                     "{apiVersion: x.test/v1, kind: X, metadata: {name: a, annotations: {" PRE
                     "}}}"),
           STEP_HAS_FAILED, "not installed");

    bench = new_bench(world, "hook-kinds",
                      "{apiVersion: v1, kind: Namespace,"
                      " metadata: {name: hook-kinds, annotations: {" PRE "}}}");
    bench->step.for_one_cluster = true;
    expect(bench, STEP_HAS_FAILED, "would delete all that it holds");
    assert_false(kube_is_deleting(get_object(world, KUBE_REF(&kube_namespaces, "", "hook-kinds"))));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_crash_before_a_save_neither_repeats_nor_loses_a_job),
        WORLD_TEST(a_finished_copy_of_our_job_is_not_our_job),
        WORLD_TEST(a_retry_repeats_only_what_failed_and_restores_helpers),
        WORLD_TEST(an_argo_wave_starts_together_and_pods_are_awaited),
        WORLD_TEST(a_hook_that_stays_is_free_for_the_next_step),
        WORLD_TEST(giving_up_removes_only_what_is_ours),
        WORLD_TEST(what_only_the_server_knows_is_refused_too),
    };
    return RUN_WORLD_TESTS(tests);
}
