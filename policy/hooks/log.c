#include "policy/hooks/hook.h"

#include <string.h>

#include "kubeclient/list.h"
#include "kubeclient/object.h"
#include "kubeclient/pod_log.h"
#include "policy/hooks/internal.h"

#define LOG_LIMIT 500

static bool has_failed(const json *pod)
{
    return text_equal(json_string(pod, "status.phase"), "Failed");
}

static bool tells_more(const json *pod, const json *other)
{
    if (has_failed(pod) != has_failed(other))
        return has_failed(pod);
    return strcmp(json_string(pod, "metadata.creationTimestamp"),
                  json_string(other, "metadata.creationTimestamp")) >= 0;
}

static bool find_pod(const struct step_run *run, const json *job, const json **found,
                     struct error *err)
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
            (*found == NULL || tells_more(pod, *found)))
            *found = json_copy(arena, pod);
    }
    return kube_list_finish(pods, err) &&
           (*found != NULL || FAIL(err, ERROR_NOT_FOUND, "the Job has no pod"));
}

const char *hook_log_clause(const struct step_run *run, enum hook_role role, const json *live)
{
    struct arena *arena = run->ctx->arena;
    struct error err = {0};
    const json *pod = live;
    const char *tail;
    if ((role == HOOK_JOB && !find_pod(run, live, &pod, &err)) ||
        !kube_log_tail(run->ctx, run->kube, pod, hook_failed_container(pod), LOG_LIMIT, &tail,
                       &err))
        return text_format(arena, "no log: %s", text_shorten(arena, err.message, LOG_LIMIT));
    if (text_is_empty(tail))
        return text_format(arena, "the log of pod %s is empty", kube_name(pod));
    return text_format(arena, "the log of pod %s ends: %s", kube_name(pod), tail);
}
