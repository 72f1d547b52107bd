#include "actuator/teardown.h"

#include "actuator/rules/ownership.h"
#include "actuator/steps.h"
#include "actuator/steps_freeze.h"
#include "actuator/survey.h"
#include "kubeclient/object.h"
#include "webhooks/webhooks.h"

/* For the metal release, so that a whole forced teardown stays within 20 s. */
#define FORCE_PATIENCE SECONDS(18)

bool actuator_connect(const struct actuator *actuator, const struct context *ctx,
                      struct metal_access access, struct metal_client **client, struct error *err)
{
    access.ca_file = text_or(access.ca_file, actuator->metal_ca_file);
    access.timeout = actuator->metal_timeout;
    return metal_client_open(ctx, actuator->endpoints, access, client, err);
}

bool actuator_lend_access(const struct actuator *actuator, struct arena *arena,
                          struct cluster *cluster)
{
    const char *ours = actuator->own_access.endpoint, *wanted = cluster->target.endpoint;
    if (!cluster->lacks_only_credentials || !actuator->own_access_stands_in)
        return false;
    cluster->lacks_only_credentials = false;
    if (text_equal(ours, wanted)) {
        cluster->access = actuator->own_access;
        cluster->blockers = (struct blockers){0};
        return true;
    }
    const char *why =
        text_is_empty(ours)
            ? text_or(actuator->own_access_problem, "neither METAL_API_* nor metalctl has any")
            : text_format(arena, "yours are for %s, not %s", ours, wanted);
    struct blocker blocker = cluster->blockers.items[0];
    blocker.message =
        text_format(arena, "%s (and no other credentials can stand in: %s)", blocker.message, why);
    cluster->blockers = (struct blockers){0};
    VECTOR_PUSH(arena, cluster->blockers, blocker);
    return false;
}

static struct blockers release_metal(struct teardown *teardown, const struct context *ctx)
{
    const struct actuator *actuator = teardown->actuator;
    struct cluster *cluster = teardown->cluster;
    actuator_lend_access(actuator, ctx->arena, cluster);
    struct blockers blockers = cluster->blockers;
    struct release release = {.sources.providers = actuator->providers,
                              .locks = actuator->locks,
                              .checkpoint = &teardown->checkpoint,
                              .target = &cluster->target};
    struct error err;
    teardown->state.could_look = false;
    if (blockers.count > 0)
        return blockers;
    if (actuator_connect(actuator, ctx, cluster->access, &release.sources.metal, &err))
        return release_attempt(ctx, &release, &teardown->state);
    VECTOR_PUSH(ctx->arena, blockers, blocker_from_metal_error(ctx->arena, NULL, &err));
    return blockers;
}

static void delete_webhooks(struct teardown *teardown, const struct context *ctx,
                            struct blockers *blockers)
{
    const struct target *target = &teardown->cluster->target;
    for (size_t i = 0; i < WEBHOOK_KIND_COUNT && !text_is_empty(target->webhook_namespace); i++) {
        const char *id = webhook_id(ctx->arena, &webhook_kinds[i], target->webhook_namespace);
        struct resource_entry entry = {
            .kind = ITEM_WEBHOOK, .id = id, .verdict = webhook_verdict(ctx->arena, target, id)};
        struct error err;
        if (entry.verdict.action == ACTION_DELETE) {
            if (webhook_delete(ctx, teardown->actuator->kube, &webhook_kinds[i],
                               target->webhook_namespace, &entry.is_news, &err))
                entry.outcome = entry.is_news ? OUTCOME_DONE : OUTCOME_GONE;
            else
                VECTOR_PUSH(ctx->arena, *blockers, blocker_from_kube_error(ctx->arena, id, &err));
        }
        if (entry.is_news)
            release_announce(target, entry.kind, id, entry.verdict);
        state_note_resource(ctx->arena, &teardown->state, entry);
    }
}

static void end(struct teardown *teardown, const struct context *ctx)
{
    teardown->state.phase = state_final_phase(&teardown->state);
    teardown->state.ended_at = context_wall(ctx);
}

static struct blockers run_forced(struct teardown *teardown, const struct context *ctx)
{
    const struct context bounded = context_with_timeout(ctx, FORCE_PATIENCE);
    const struct context brief = context_with_timeout(ctx, FORCE_PATIENCE / 4);
    teardown->state.message = text_or(teardown->cluster->force_reason, "forced through the record");
    steps_give_up(teardown, &brief);
    if (teardown->cluster->deleted_at == 0)
        return (struct blockers){0};
    teardown->state.phase = PHASE_RELEASING;
    struct blockers blockers = release_metal(teardown, &bounded);
    delete_webhooks(teardown, ctx, &blockers);
    if (!blockers_have(blockers, CAUSE_INTERRUPTED))
        end(teardown, ctx);
    return blockers;
}

static struct blockers run_release(struct teardown *teardown, const struct context *ctx)
{
    teardown->state.phase = PHASE_RELEASING;
    struct blockers blockers = release_metal(teardown, ctx);
    if (blockers.count == 0)
        delete_webhooks(teardown, ctx, &blockers);
    return blockers;
}

/* Someone may delete the source object of a cluster that lives on. Steps destroy data, so they then
 * wait as the release does: until the cluster has no machine. */
static struct blockers check_cluster_is_going(const struct teardown *teardown,
                                              const struct context *ctx)
{
    bool has_steps = false;
    FOR_EACH (step, teardown->state.steps)
        has_steps |= step->phase == STEP_PRE_DELETE && !step_is_finished(step);
    if (!has_steps || teardown->cluster->cluster_is_deleted)
        return (struct blockers){0};
    const struct survey survey = survey_take(teardown->actuator, ctx, teardown->cluster);
    if (survey.inventory == NULL)
        return survey.blockers;
    const struct plan plan = plan_make(ctx->arena, &survey.target, survey.inventory);
    return !plan.is_complete || blockers_have(plan.blockers, CAUSE_MACHINE_ALLOCATED)
               ? plan.blockers
               : (struct blockers){0};
}

static struct blockers run_phases(struct teardown *teardown, const struct context *ctx)
{
    struct record_status *state = &teardown->state;
    if (teardown->cluster->target.mode == MODE_FORCE_DELETE)
        return run_forced(teardown, ctx);
    struct blockers blockers =
        steps_freeze(ctx, teardown->actuator->kube, teardown->cluster, state);
    if (blockers.count == 0)
        blockers = check_cluster_is_going(teardown, ctx);
    if (blockers.count == 0)
        blockers = steps_advance(teardown, ctx, STEP_PRE_DELETE);
    if (blockers.count > 0 || teardown->cluster->deleted_at == 0)
        return blockers;

    /* Polling a post-delete step does not list the project each time; one last look follows it. */
    const bool was_released = state->phase == PHASE_POST_DELETE;
    if (!was_released)
        blockers = run_release(teardown, ctx);
    if (blockers.count > 0)
        return blockers;
    state->phase = PHASE_POST_DELETE;
    blockers = steps_advance(teardown, ctx, STEP_POST_DELETE);
    if (blockers.count == 0 && was_released)
        blockers = run_release(teardown, ctx);
    if (blockers.count == 0)
        end(teardown, ctx);
    return blockers;
}

static bool save_checkpoint(struct checkpoint *checkpoint, const struct context *ctx,
                            const struct record_status *state, struct error *err)
{
    struct store *store = CONTAINER_OF(checkpoint, struct teardown, checkpoint)->store;
    return store_save(store, ctx, state, err) &&
           (!store_has_new_skips(store) ||
            FAIL(err, ERROR_CANCELLED, "an operator has skipped something meanwhile"));
}

static bool begin(struct teardown *teardown, const struct context *ctx)
{
    struct error err;
    teardown->checkpoint.save = save_checkpoint;
    teardown->retry = kube_annotation(teardown->cluster->object, RETRY_ANNOTATION);
    if (store_open(ctx, teardown->actuator->kube, teardown->cluster, &teardown->state,
                   &teardown->store, &err))
        return true;
    VECTOR_PUSH(ctx->arena, teardown->state.blockers,
                blocker_from_kube_error(ctx->arena, NULL, &err));
    return false;
}

/* The finalizer is there, so an end that is on record did not let go, or was called off. */
static void reopen(struct record_status *state)
{
    if (!phase_has_ended(state->phase))
        return;
    state->phase = PHASE_PRE_DELETE;
    state->message = NULL;
    state->ended_at = 0;
    state->collecting_until = 0;
}

static void conclude(struct teardown *teardown, const struct context *ctx, struct blockers blockers)
{
    struct record_status *state = &teardown->state;
    const bool interrupted = blockers_have(blockers, CAUSE_INTERRUPTED);
    blockers_date(blockers, state->blockers, context_wall(ctx));
    if (!interrupted)
        state->blockers = blockers;
    if (!interrupted && !phase_has_ended(state->phase) && teardown->again_after == 0)
        state->blocked_retry = teardown->retry;
    /* Also on shutdown: a free that was cut short must not be forgotten. */
    const struct context closing = context_for_closing(ctx);
    struct error err;
    if (!store_save(teardown->store, &closing, state, &err)) {
        state->phase = phase_has_ended(state->phase) ? PHASE_RELEASING : state->phase;
        teardown->again_after = 0;
        VECTOR_PUSH(ctx->arena, blockers, blocker_from_kube_error(ctx->arena, NULL, &err));
    }
    state->blockers = blockers;
}

struct teardown teardown_advance(const struct actuator *actuator, const struct context *ctx,
                                 struct cluster *cluster)
{
    struct teardown teardown = {.actuator = actuator, .cluster = cluster};
    if (begin(&teardown, ctx)) {
        reopen(&teardown.state);
        conclude(&teardown, ctx, run_phases(&teardown, ctx));
    }
    return teardown;
}

struct blockers teardown_hold(const struct actuator *actuator, const struct context *ctx,
                              struct cluster *cluster, struct blockers why)
{
    struct teardown teardown = {.actuator = actuator, .cluster = cluster};
    struct blockers blockers = {0};
    FOR_EACH (blocker, why)
        VECTOR_PUSH(ctx->arena, blockers, *blocker);
    if (begin(&teardown, ctx)) {
        /* Without a hold, `why` is what kept an attempt that has just ended from letting go. */
        if (cluster->holds.count > 0)
            reopen(&teardown.state);
        /* If this fails, the first attempt that runs tries again and reports it. */
        steps_freeze(ctx, actuator->kube, cluster, &teardown.state);
        conclude(&teardown, ctx, blockers);
        return teardown.state.blockers;
    }
    VECTOR_PUSH(ctx->arena, blockers, teardown.state.blockers.items[0]);
    return blockers;
}
