#include "policy/hooks/internal.h"

#include "kubeclient/object.h"

/* Pod Security and the scheduler give long lists. */
#define REASON_LIMIT 700

static const json *true_condition(const json *job, const char *type)
{
    JSON_EACH (condition, json_at(job, "status.conditions"))
        if (text_equal(json_string(condition, "type"), type) &&
            text_equal(json_string(condition, "status"), "True"))
            return condition;
    return NULL;
}

static const char *with_reason(struct arena *arena, const char *what, const json *cause)
{
    struct strings parts = {0};
    strings_add(arena, &parts, what);
    strings_add(arena, &parts, json_string(cause, "reason"));
    strings_add(arena, &parts, json_string(cause, "message"));
    return text_shorten(arena, text_printable(arena, strings_join(arena, parts, ": ")),
                        REASON_LIMIT);
}

static const struct step_result succeeded = {STEP_IS_DONE, "succeeded"};
static const struct step_result cut_short = {STEP_HAS_FAILED, "was deleted before it finished"};

static struct step_result job_health(struct arena *arena, const json *job)
{
    const json *failed = true_condition(job, "Failed");
    if (failed != NULL)
        return (struct step_result){STEP_HAS_FAILED, with_reason(arena, "failed", failed)};
    if (true_condition(job, "Complete") != NULL)
        return succeeded;
    if (kube_is_deleting(job))
        return cut_short;
    const bool suspended =
        json_is_true(job, "spec.suspend") || true_condition(job, "Suspended") != NULL;
    return (struct step_result){STEP_IS_WAITING, suspended ? "is suspended" : "has not finished"};
}

static const json *failed_container(const json *pod)
{
    const struct strings lists =
        STRINGS("status.initContainerStatuses", "status.containerStatuses");
    FOR_EACH (list, lists)
        JSON_EACH (container, json_at(pod, *list))
            if (json_integer(container, "state.terminated.exitCode") != 0)
                return container;
    return NULL;
}

const char *hook_failed_container(const json *pod)
{
    return text_or(json_string(failed_container(pod), "name"),
                   json_string(pod, "spec.containers[0].name"));
}

static const char *pod_failure(struct arena *arena, const json *pod)
{
    const json *container = failed_container(pod);
    if (container == NULL || !text_is_empty(json_string(pod, "status.reason")))
        return with_reason(arena, "failed", json_at(pod, "status"));
    const json *end = json_at(container, "state.terminated");
    return with_reason(arena,
                       text_format(arena, "failed: container %s exited with %lld",
                                   json_string(container, "name"),
                                   (long long)json_integer(end, "exitCode")),
                       end);
}

/* NULL if nothing holds it up. An init container comes first: the others only wait for it. */
static const json *pod_obstacle(const json *pod)
{
    JSON_EACH (condition, json_at(pod, "status.conditions"))
        if (text_equal(json_string(condition, "type"), "PodScheduled") &&
            text_equal(json_string(condition, "status"), "False"))
            return condition;
    const struct strings lists =
        STRINGS("status.initContainerStatuses", "status.containerStatuses");
    const json *found = NULL;
    FOR_EACH (list, lists)
        JSON_EACH (container, json_at(pod, *list))
            if (json_at(container, "state.waiting") != NULL &&
                (found == NULL || text_equal(json_string(found, "reason"), "ContainerCreating")))
                found = json_at(container, "state.waiting");
    return found;
}

const char *hook_obstacle_clause(struct arena *arena, const json *pod, const json *refusal)
{
    if (pod_obstacle(pod) != NULL)
        return with_reason(arena, text_format(arena, "its pod %s waits", kube_name(pod)),
                           pod_obstacle(pod));
    return refusal != NULL ? with_reason(arena, "it cannot create a pod", refusal) : NULL;
}

static struct step_result pod_health(struct arena *arena, const json *pod)
{
    const char *phase = json_string(pod, "status.phase");
    if (text_equal(phase, "Failed"))
        return (struct step_result){STEP_HAS_FAILED, pod_failure(arena, pod)};
    /* A container that is told to stop may exit with 0, its work undone. */
    if (kube_is_deleting(pod))
        return cut_short;
    if (text_equal(phase, "Succeeded"))
        return succeeded;
    if (text_equal(json_string(pod, "spec.restartPolicy"), "Always"))
        return (struct step_result){STEP_IS_WAITING, "cannot finish with restartPolicy Always"};
    return (struct step_result){STEP_IS_WAITING,
                                with_reason(arena, "has not finished", pod_obstacle(pod))};
}

static struct step_result workflow_health(struct arena *arena, const json *workflow)
{
    const char *phase = json_string(workflow, "status.phase");
    const json *status = json_at(workflow, "status");
    if (text_equal(phase, "Failed") || text_equal(phase, "Error"))
        return (struct step_result){STEP_HAS_FAILED, with_reason(arena, "failed", status)};
    if (text_equal(phase, "Succeeded"))
        return succeeded;
    if (kube_is_deleting(workflow))
        return cut_short;
    if (json_is_true(workflow, "spec.suspend"))
        return (struct step_result){STEP_IS_WAITING, "is suspended"};
    return (struct step_result){
        STEP_IS_WAITING, text_is_empty(phase) ? "has not been started by Argo Workflows"
                                              : with_reason(arena, "has not finished", status)};
}

struct step_result hook_health(struct arena *arena, enum hook_role role, const json *live)
{
    if (role == HOOK_HELPER)
        return succeeded;
    if (role == HOOK_WORKFLOW)
        return workflow_health(arena, live);
    return role == HOOK_JOB ? job_health(arena, live) : pod_health(arena, live);
}
