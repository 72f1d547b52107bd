#include "policy/hooks/hook.h"

#include <string.h>

#include "kubeclient/events.h"
#include "kubeclient/list.h"
#include "kubeclient/object.h"
#include "kubeclient/pod_log.h"
#include "policy/hooks/internal.h"

#define LOG_LIMIT 500

static bool has_failed(const json *pod)
{
    return text_equal(json_string(pod, "status.phase"), "Failed");
}

static bool is_active(const json *pod)
{
    return !has_failed(pod) && !text_equal(json_string(pod, "status.phase"), "Succeeded") &&
           !kube_is_deleting(pod);
}

static bool tells_more(const json *pod, const json *other, bool (*is_preferred)(const json *))
{
    if (is_preferred(pod) != is_preferred(other))
        return is_preferred(pod);
    return strcmp(json_string(pod, "metadata.creationTimestamp"),
                  json_string(other, "metadata.creationTimestamp")) >= 0;
}

/* The Job's newest pod, of the preferred ones if there are any. *found is NULL if it has none. */
static bool find_pod(const struct step_run *run, const json *job,
                     bool (*is_preferred)(const json *), const json **found, struct error *err)
{
    struct arena *arena = run->ctx->arena;
    struct strings terms = {0};
    JSON_EACH (label, json_at(job, "spec.selector.matchLabels"))
        strings_add(arena, &terms,
                    text_format(arena, "%s=%s", json_name(label), json_string(label, "")));
    /* A generated selector holds the Job's UID. One written by hand may match others' pods. */
    const bool selects_only_ours = terms.count > 0 && !json_is_true(job, "spec.manualSelector");
    struct kube_listing *pods =
        kube_list(run->ctx, run->kube,
                  (struct kube_query){.resource = &kube_pods,
                                      .namespace = kube_namespace(job),
                                      .label_selector = strings_join(arena, terms, ",")});
    *found = NULL;
    for (const json *pod; (pod = kube_list_next(pods)) != NULL;) {
        const char *owner = json_string(pod, "metadata.ownerReferences[0].uid");
        if ((selects_only_ours || text_equal(owner, kube_uid(job))) &&
            (*found == NULL || tells_more(pod, *found, is_preferred)))
            *found = json_copy(arena, pod);
    }
    return kube_list_finish(pods, err);
}

/* The latest FailedCreate Event of this very Job, or NULL. */
static bool find_refusal(const struct step_run *run, const json *job, const json **found,
                         struct error *err)
{
    struct arena *arena = run->ctx->arena;
    const struct kube_query query = {
        .resource = &kube_events,
        .namespace = kube_namespace(job),
        .field_selector =
            text_format(arena, "involvedObject.uid=%s,reason=FailedCreate", kube_uid(job))};
    struct kube_listing *events = kube_list(run->ctx, run->kube, query);
    *found = NULL;
    for (const json *event; (event = kube_list_next(events)) != NULL;)
        if (strcmp(json_string(event, "lastTimestamp"), json_string(*found, "lastTimestamp")) >= 0)
            *found = json_copy(arena, event);
    return kube_list_finish(events, err);
}

/* NULL if there is none to be seen. An Event outlives its cause, so an active pod overrules it. */
static const char *job_obstacle(const struct step_run *run, const json *job)
{
    struct arena *arena = run->ctx->arena;
    struct error err = {0};
    const json *pod = NULL, *refusal = NULL;
    const bool saw_pods = find_pod(run, job, is_active, &pod, &err);
    if (saw_pods && pod != NULL && is_active(pod))
        return hook_obstacle_clause(arena, pod, NULL);
    if (saw_pods && find_refusal(run, job, &refusal, &err))
        return hook_obstacle_clause(arena, NULL, refusal);
    return text_format(arena, "cannot see why: %s", text_shorten(arena, err.message, LOG_LIMIT));
}

struct step_result hook_diagnose(const struct step_run *run, enum hook_role role, const json *live)
{
    struct step_result result = hook_health(run->ctx->arena, role, live);
    if (role != HOOK_JOB || result.progress != STEP_IS_WAITING ||
        json_is_true(live, "spec.suspend"))
        return result;
    const char *obstacle = job_obstacle(run, live);
    if (obstacle != NULL)
        result.message = text_format(run->ctx->arena, "%s; %s", result.message, obstacle);
    return result;
}

const char *hook_log_clause(const struct step_run *run, enum hook_role role, const json *live)
{
    struct arena *arena = run->ctx->arena;
    struct error err = {0};
    const json *pod = live;
    const char *tail;
    if ((role == HOOK_JOB && !find_pod(run, live, has_failed, &pod, &err)) ||
        (pod == NULL && !FAIL(&err, ERROR_NOT_FOUND, "the Job has no pod")) ||
        !kube_log_tail(run->ctx, run->kube, pod, hook_failed_container(pod), LOG_LIMIT, &tail,
                       &err))
        return text_format(arena, "no log: %s", text_shorten(arena, err.message, LOG_LIMIT));
    if (text_is_empty(tail))
        return text_format(arena, "the log of pod %s is empty", kube_name(pod));
    return text_format(arena, "the log of pod %s ends: %s", kube_name(pod), tail);
}
