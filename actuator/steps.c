#include "actuator/steps.h"

#include "base/log.h"
#include "kubeclient/events.h"
#include "kubeclient/object.h"

/* One call of a step may hold a worker this long. It goes on where it was in the next. */
#define CALL_LIMIT SECONDS(20)
#define PROBE_LIMIT SECONDS(10)
#define RECHECK_LIMIT SECONDS(3)
#define ERROR_POLL SECONDS(10)

struct call {
    struct step_run run;
    struct step step;
    struct attempt *attempt; /* NULL in a preview */
    struct context bounded;
    const struct context *unbounded;
};

static bool save_record(struct attempt *attempt, const struct context *ctx, struct error *err)
{
    return attempt->checkpoint.save(&attempt->checkpoint, ctx, err) &&
           (store_has_record(attempt->store) ||
            FAIL(err, ERROR_INVALID,
                 "policy steps need the CRD teardowns.metal-teardown.dev, which is not installed"));
}

static bool save_memory(const struct step_run *run, struct error *err)
{
    const struct call *call = CONTAINER_OF(run, struct call, run);
    return call->attempt == NULL || save_record(call->attempt, call->unbounded, err);
}

/* Fails if the step is not valid. */
static bool prepare(struct call *call, const struct context *ctx, struct kube_client *kube,
                    const struct cluster *cluster, const struct frozen_step *frozen,
                    struct error *err)
{
    call->unbounded = ctx;
    call->bounded = context_with_timeout(ctx, CALL_LIMIT);
    if (ctx->gate != NULL && ctx->gate->for_part != NULL)
        call->bounded.gate = ctx->gate->for_part(ctx->gate, step_signature(ctx->arena, frozen));
    call->run = (struct step_run){
        .ctx = &call->bounded,
        .kube = kube,
        .step = &call->step,
        .scope = &cluster->scope,
        .identity =
            text_format(ctx->arena, "%s/%s%s%s", cluster->target.source.uid, frozen->id,
                        text_is_empty(frozen->reload) ? "" : "@", text_or(frozen->reload, "")),
        .pod_labels = cluster->pod_labels,
        .memory = frozen->memory,
        .save = save_memory,
    };
    if (step_read(frozen->definition, frozen->phase, frozen->for_one_cluster, &cluster->scope,
                  &call->step, err))
        return true;
    if (json_is_true(frozen->definition, "tooLarge"))
        error_set(err, ERROR_INVALID, "this cluster's steps are too large for its record");
    err->kind = ERROR_INVALID;
    return WRAP(err, "refused");
}

/* Leaves run.kube NULL if the workload cluster has no kubeconfig. */
static bool connect_to_place(struct call *call, const struct cluster *cluster, struct error *err)
{
    return !call->step.in_workload ||
           workload_open(&call->bounded, call->run.kube, cluster->workload, &call->run.kube, err);
}

/* A refusal is an answer too. */
static bool answers(const struct context *ctx, struct kube_client *workload)
{
    const json *object = NULL;
    struct error err;
    return kube_find(ctx, workload, KUBE_REF(&kube_namespaces, NULL, "default"), &object, &err) ||
           err.kind == ERROR_FORBIDDEN;
}

/* Whether the step's place is a workload cluster that has gone for good. */
static bool is_too_late(const struct call *call, struct kube_client *management,
                        const struct cluster *cluster)
{
    if (!call->step.in_workload || cluster->source.deleted_at == 0)
        return false;
    if (cluster->workload_prospect == WORKLOAD_GOES_FIRST)
        return true;
    const struct context ctx = context_with_timeout(call->unbounded, PROBE_LIMIT);
    struct kube_client *workload = NULL;
    struct error err;
    const bool opened = workload_open(&ctx, management, cluster->workload, &workload, &err);
    if (opened && workload == NULL)
        return true;
    return cluster->workload_prospect == WORKLOAD_IF_IT_ANSWERS &&
           !(opened && answers(&ctx, workload)) && !context_is_cancelled(&ctx);
}

#define NO_WORKLOAD "nothing to do: the workload cluster has no kubeconfig Secret"

static bool invoke(struct call *call, struct step_result *result, struct error *err)
{
    if (!connect_to_place(call, call->attempt->cluster, err))
        return false;
    *result = (struct step_result){STEP_IS_DONE, NO_WORKLOAD};
    return call->run.kube == NULL || call->step.action->run(&call->run, result, err);
}

static bool remove_created(struct call *call, const struct frozen_step *frozen, struct error *err)
{
    const struct step_action *action = call->step.action;
    const struct cluster *cluster = call->attempt->cluster;
    call->run.kube = call->attempt->actuator->kube;
    if (frozen->state == STEP_PENDING || action == NULL || action->give_up == NULL ||
        is_too_late(call, call->run.kube, cluster))
        return true;
    return connect_to_place(call, cluster, err) &&
           (call->run.kube == NULL || action->give_up(&call->run, err));
}

bool step_withdraw(struct attempt *attempt, const struct context *ctx,
                   const struct frozen_step *frozen, struct error *err)
{
    struct call call = {.attempt = attempt};
    struct error invalid;
    /* One that is refused has never run. */
    return !prepare(&call, ctx, attempt->actuator->kube, attempt->cluster, frozen, &invalid) ||
           remove_created(&call, frozen, err);
}

static void finish(struct call *call, struct frozen_step *frozen, enum step_state state,
                   const char *message)
{
    const struct context *ctx = call->unbounded;
    struct error err;
    if (state != STEP_SUCCEEDED && !remove_created(call, frozen, &err))
        message =
            text_format(ctx->arena, "%s; what it created may remain: %s", message, err.message);
    frozen->state = state;
    frozen->message = text_copy(ctx->arena, step_with_warnings(&call->run, message));
    frozen->finished = context_wall(ctx);
    frozen->is_news = true;
    LOG_INFO("a step has ended",
             {"object", target_key(ctx->arena, &call->attempt->cluster->target)},
             {"step", frozen->id}, {"state", step_state_name(state)}, {"detail", message});
}

/* A request that failed is a failure of the step only if repeating it cannot help. */
static struct step_result result_of_error(struct arena *arena, const struct error *err)
{
    const bool is_final =
        err->kind == ERROR_INVALID || err->kind == ERROR_FORBIDDEN || err->kind == ERROR_REFUSED;
    return (struct step_result){is_final ? STEP_HAS_FAILED : STEP_IS_WAITING,
                                text_copy(arena, err->message)};
}

static millis shorter(millis one, millis other)
{
    return one < other ? one : other;
}

static void take_result(struct call *call, struct frozen_step *frozen, struct step_result result,
                        millis poll)
{
    struct arena *arena = call->unbounded->arena;
    const millis left = frozen->started + call->step.timeout - context_wall(call->unbounded);
    if (result.progress == STEP_IS_WAITING && left <= 0)
        result = (struct step_result){STEP_HAS_FAILED,
                                      text_format(arena, "timed out after %s: %s",
                                                  duration_format(arena, call->step.timeout),
                                                  result.message)};
    if (result.progress == STEP_IS_DONE) {
        finish(call, frozen, STEP_SUCCEEDED, result.message);
    } else if (result.progress == STEP_HAS_FAILED && call->step.continues_on_failure) {
        finish(call, frozen, STEP_FAILED, result.message);
    } else {
        frozen->state = result.progress == STEP_IS_WAITING ? STEP_RUNNING : STEP_FAILING;
        frozen->message = text_copy(arena, step_with_warnings(&call->run, result.message));
        if (frozen->state == STEP_RUNNING)
            call->attempt->again_after =
                shorter(shorter(poll, left), call->attempt->actuator->requeue_after);
    }
}

/* Fails only if the attempt cannot go on: the record cannot be saved, or we were interrupted. */
static bool advance_one(struct attempt *attempt, const struct context *ctx,
                        struct frozen_step *frozen, struct blockers *refusals, struct error *err)
{
    const struct cluster *cluster = attempt->cluster;
    const struct skip *skip = target_skip(&cluster->target, frozen->id);
    struct call call = {.attempt = attempt};
    struct step_result result;
    const bool is_valid = prepare(&call, ctx, attempt->actuator->kube, cluster, frozen, err);
    if (skip != NULL) {
        finish(&call, frozen, STEP_SKIPPED,
               text_format(ctx->arena, "skipped by an operator: %s", skip->reason));
        return true;
    }
    if (is_too_late(&call, attempt->actuator->kube, cluster)) {
        finish(&call, frozen, STEP_MISSED,
               "the workload cluster was going before this step could finish");
        return true;
    }
    if (frozen->state == STEP_PENDING) {
        frozen->state = STEP_RUNNING;
        frozen->started = context_wall(ctx);
        if (is_valid && !save_record(attempt, ctx, err))
            return false;
    }
    if (is_valid && invoke(&call, &result, err)) {
        take_result(&call, frozen, result, STEP_POLL);
        return true;
    }
    if (error_is_interruption(err))
        return false;
    VECTOR_PUSH(ctx->arena, *refusals, blocker_from_kube_error(ctx->arena, frozen->id, err));
    take_result(&call, frozen, result_of_error(ctx->arena, err), ERROR_POLL);
    return true;
}

bool steps_lack_variables(const struct cluster *cluster)
{
    return cluster->blockers.count > 0 &&
           (text_is_empty(cluster->scope.id) || text_is_empty(cluster->scope.project));
}

struct blockers steps_advance(struct attempt *attempt, const struct context *ctx,
                              enum step_phase phase)
{
    struct blockers blockers = {0}, refusals = {0};
    struct error err;
    FOR_EACH (frozen, attempt->state.steps) {
        if (frozen->phase != phase || step_is_finished(frozen))
            continue;
        if (steps_lack_variables(attempt->cluster))
            return attempt->cluster->blockers;
        if (!advance_one(attempt, ctx, frozen, &refusals, &err) ||
            (step_is_finished(frozen) && !save_record(attempt, ctx, &err)))
            VECTOR_PUSH(ctx->arena, blockers,
                        blocker_from_kube_error(ctx->arena, frozen->id, &err));
        else if (!step_is_finished(frozen))
            VECTOR_PUSH(ctx->arena, blockers, step_blocker(ctx->arena, frozen, refusals));
        if (blockers.count > 0)
            break;
    }
    return blockers;
}

/* Returns whether another look may find something. One that fails holds nothing up. */
static bool recheck_one(struct attempt *attempt, const struct context *ctx,
                        struct frozen_step *frozen)
{
    const struct cluster *cluster = attempt->cluster;
    struct kube_client *kube = attempt->actuator->kube;
    const struct context brief = context_with_timeout(ctx, RECHECK_LIMIT);
    struct call call = {0};
    struct step_result result = {STEP_IS_DONE, ""};
    struct error err;
    if (!prepare(&call, &brief, kube, cluster, frozen, &err) || call.step.action->recheck == NULL ||
        is_too_late(&call, kube, cluster))
        return false;
    if (!connect_to_place(&call, cluster, &err) ||
        (call.run.kube != NULL && !call.step.action->recheck(&call.run, &result, &err)))
        return true;
    if (result.progress == STEP_HAS_FAILED) {
        frozen->message = text_format(ctx->arena, "after the step had ended, %s", result.message);
        LOG_WARNING("a step was undone", {"object", target_key(ctx->arena, &cluster->target)},
                    {"step", frozen->id}, {"detail", result.message});
        kube_emit_event(ctx, kube, cluster->source.resource, cluster->source.object, EVENT_WARNING,
                        "StepUndone",
                        text_format(ctx->arena, "%s: %s", frozen->id, result.message));
    }
    return result.progress == STEP_IS_WAITING;
}

bool steps_recheck(struct attempt *attempt, const struct context *ctx)
{
    bool looks_again = false;
    FOR_EACH (frozen, attempt->state.steps)
        if (frozen->phase == STEP_PRE_DELETE && frozen->state == STEP_SUCCEEDED)
            looks_again |= recheck_one(attempt, ctx, frozen);
    return looks_again;
}

void steps_give_up(struct attempt *attempt, const struct context *ctx)
{
    FOR_EACH (frozen, attempt->state.steps) {
        struct call call = {.attempt = attempt};
        struct error invalid;
        if (step_is_finished(frozen))
            continue;
        if (!prepare(&call, ctx, attempt->actuator->kube, attempt->cluster, frozen, &invalid))
            call.step.action = NULL;
        finish(&call, frozen, STEP_MISSED, "the deletion was forced, and waits for no step");
    }
}

void steps_preview(const struct context *ctx, struct kube_client *kube,
                   const struct cluster *cluster, struct frozen_steps steps)
{
    FOR_EACH (frozen, steps) {
        struct call call = {0};
        struct error err;
        if (step_is_finished(frozen))
            continue;
        if (!prepare(&call, ctx, kube, cluster, frozen, &err)) {
            frozen->state = call.step.continues_on_failure ? STEP_FAILED : STEP_FAILING;
            frozen->message = text_copy(ctx->arena, err.message);
        } else if (is_too_late(&call, kube, cluster)) {
            frozen->state = STEP_MISSED;
            frozen->message = "the workload cluster is already going";
        } else if (!connect_to_place(&call, cluster, &err) ||
                   (call.run.kube != NULL &&
                    !call.step.action->preview(&call.run, &frozen->preview, &err))) {
            VECTOR_PUSH(ctx->arena, frozen->preview.lines,
                        text_format(ctx->arena, "cannot look: %s", err.message));
        } else if (call.run.kube == NULL) {
            VECTOR_PUSH(ctx->arena, frozen->preview.lines, NO_WORKLOAD);
        }
    }
}

struct verdict step_verdict(struct arena *arena, const struct target *target,
                            const struct frozen_step *step)
{
    const char *phase = step_phase_key(step->phase);
    if (step_is_finished(step))
        return (struct verdict){ACTION_KEEP, REASON_STEP_ENDED,
                                text_format(arena, "%s, %s: %s", phase,
                                            step_state_name(step->state),
                                            text_or(step->message, ""))};
    if (target_skip(target, step->id) != NULL)
        return (struct verdict){ACTION_KEEP, REASON_SKIPPED, "skipped by an operator"};
    if (target->mode == MODE_FORCE_DELETE)
        return (struct verdict){ACTION_KEEP, REASON_STEP_ENDED, "a forced deletion runs no step"};
    return (struct verdict){ACTION_RUN, REASON_POLICY_STEP,
                            text_format(arena, "%s: %s", phase,
                                        text_or(strings_join(arena, step->preview.lines, "; "),
                                                "nothing matches now"))};
}

struct blocker step_blocker(struct arena *arena, const struct frozen_step *step,
                            struct blockers known)
{
    const bool is_failing = step->state == STEP_FAILING;
    enum cause cause = is_failing ? CAUSE_STEP_FAILED : CAUSE_STEP_RUNNING;
    FOR_EACH (blocker, known)
        if (is_failing && blocker->cause == CAUSE_MISSING_RIGHT &&
            text_equal(blocker->resource, step->id))
            cause = CAUSE_MISSING_RIGHT;
    return (struct blocker){.cause = cause,
                            .resource = step->id,
                            .message = text_format(arena, "step %s %s: %s", step->id,
                                                   is_failing ? "has failed" : "is running",
                                                   text_or(step->message, "started"))};
}
