/* The scaleDown action: sets a Deployment or StatefulSet to zero and waits for its replicas to go.
 *
 * Its memory: "atZero" once it has set or seen zero, and "reverts", how often that was undone. */
#include <inttypes.h>

#include "kubeclient/object.h"
#include "policy/internal.h"

static const struct kube_resource scalable[] = {
    {"apps/v1", "Deployment", "deployments", true},
    {"apps/v1", "StatefulSet", "statefulsets", true},
};

struct workload {
    struct kube_ref ref;
    const char *title;  /* "Deployment namespace/name" */
    const json *object; /* NULL if there is none */
    int64_t wanted;
};

static bool read_ref(struct place spec, const struct step_scope *scope, struct kube_ref *ref)
{
    const char *kind;
    *ref = (struct kube_ref){0};
    if (!action_check_known(spec, STRINGS("in", "kind", "namespace", "name")) ||
        !action_read_text(spec, scope, "kind", JSON_REQUIRED, &kind) ||
        !action_read_text(spec, scope, "namespace", JSON_REQUIRED, &ref->namespace) ||
        !action_read_text(spec, scope, "name", JSON_REQUIRED, &ref->name))
        return false;
    for (size_t i = 0; i < COUNT_OF(scalable); i++)
        if (text_equal(kind, scalable[i].kind))
            ref->resource = &scalable[i];
    return ref->resource != NULL ||
           PLACE_FAIL(place_member(spec, "kind"), "must be Deployment or StatefulSet");
}

static bool check(struct place spec, const struct step *step, const struct step_scope *scope)
{
    struct kube_ref ref;
    return read_ref(spec, scope, &ref) &&
           action_check_tie(spec, step, scope, STRINGS(json_string(spec.value, "name")));
}

static bool find_workload(const struct step_run *run, struct workload *found, struct error *err)
{
    struct arena *arena = run->ctx->arena;
    struct policy_problems problems = {0};
    const bool is_valid =
        read_ref((struct place){arena, &problems, "", run->step->spec}, run->scope, &found->ref);
    if (!problems_are_none(problems, err) || !is_valid ||
        !kube_find(run->ctx, run->kube, found->ref, &found->object, err))
        return false;
    found->title = text_format(arena, "%s %s/%s", found->ref.resource->kind, found->ref.namespace,
                               found->ref.name);
    return found->object == NULL ||
           json_read_integer(found->object, "spec.replicas", JSON_REQUIRED, &found->wanted, err);
}

static const char *who_set_replicas(const json *object)
{
    JSON_EACH (entry, json_at(object, "metadata.managedFields"))
        if (json_at(entry, "fieldsV1.f:spec.f:replicas") != NULL)
            return text_or(json_string(entry, "manager"), "something");
    return "something";
}

/* Forgets the zero, so that the next try scales down again. */
static struct step_result report_revert(const struct step_run *run, const struct workload *workload)
{
    struct arena *arena = run->ctx->arena;
    json_remove(run->memory, "atZero");
    json_set_integer(run->memory, "reverts", json_integer(run->memory, "reverts") + 1);
    return (struct step_result){
        STEP_HAS_FAILED,
        text_format(arena,
                    "the scale-down of %s was reverted: %s set its replicas to %" PRId64
                    "; stop what manages it in an earlier step",
                    workload->title, text_printable(arena, who_set_replicas(workload->object)),
                    workload->wanted),
    };
}

/* The scale subresource needs no right to change the pod template. */
static bool scale_to_zero(const struct step_run *run, const struct workload *workload,
                          struct error *err)
{
    json *patch = json_new_object(run->ctx->arena);
    json_set_string(patch, "metadata.uid", kube_uid(workload->object));
    json_set_integer(patch, "spec.replicas", 0);
    struct kube_ref scale = workload->ref;
    scale.subresource = "scale";
    return kube_merge_patch(run->ctx, run->kube, scale, patch, NULL, err);
}

/* Counts of an older generation say nothing: pods may have been started since. */
static struct step_result judge_replicas(struct arena *arena, const struct workload *workload)
{
    const json *object = workload->object;
    const int64_t left = json_integer(object, "status.replicas") +
                         json_integer(object, "status.terminatingReplicas");
    if (left > 0)
        return (struct step_result){
            STEP_IS_WAITING, text_format(arena, "waiting for %" PRId64 " replica%s of %s to go",
                                         left, left == 1 ? "" : "s", workload->title)};
    if (workload->wanted > 0 || json_integer(object, "status.observedGeneration") <
                                    json_integer(object, "metadata.generation"))
        return (struct step_result){
            STEP_IS_WAITING,
            text_format(arena, "waiting for the controller of %s to observe the scale-down",
                        workload->title)};
    return (struct step_result){STEP_IS_DONE,
                                text_format(arena, "%s has no replicas left", workload->title)};
}

static bool run_step(const struct step_run *run, struct step_result *result, struct error *err)
{
    struct arena *arena = run->ctx->arena;
    struct workload workload = {0};
    if (!find_workload(run, &workload, err))
        return false;
    if (workload.object == NULL) {
        *result = (struct step_result){
            STEP_IS_DONE, text_format(arena, "nothing to do: there is no %s", workload.title)};
        return true;
    }
    if (workload.wanted > 0 && json_is_true(run->memory, "atZero")) {
        *result = report_revert(run, &workload);
        return true;
    }
    if (workload.wanted > 0 && !scale_to_zero(run, &workload, err))
        return false;
    json_set_bool(run->memory, "atZero", true);

    *result = judge_replicas(arena, &workload);
    const int64_t reverts = json_integer(run->memory, "reverts");
    if (reverts > 0)
        result->message = text_format(arena, "%s; the scale-down was reverted %" PRId64 " time%s",
                                      result->message, reverts, reverts == 1 ? "" : "s");
    return true;
}

/* Only one revert is reported: it forgets the zero. */
static bool recheck(const struct step_run *run, struct step_result *result, struct error *err)
{
    struct workload workload = {0};
    *result = (struct step_result){STEP_IS_DONE, ""};
    if (!json_is_true(run->memory, "atZero"))
        return true;
    if (!find_workload(run, &workload, err))
        return false;
    *result = workload.wanted > 0 ? report_revert(run, &workload)
                                  : (struct step_result){STEP_IS_WAITING, ""};
    return true;
}

static bool preview(const struct step_run *run, struct step_preview *found, struct error *err)
{
    struct arena *arena = run->ctx->arena;
    struct workload workload = {0};
    if (!find_workload(run, &workload, err))
        return false;
    if (workload.wanted > 0)
        VECTOR_PUSH(arena, found->lines, text_format(arena, "scale down %s", workload.title));
    return true;
}

const struct step_action scale_down_action = {
    .name = "scaleDown",
    .check = check,
    .run = run_step,
    .preview = preview,
    .recheck = recheck,
};
