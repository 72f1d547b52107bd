#include "actuator/teardown.h"

#include "actuator/release/glance.h"
#include "actuator/rules/ownership.h"
#include "actuator/steps.h"
#include "kubeclient/object.h"
#include "webhooks/webhooks.h"

/* For the metal release, so that a whole forced teardown stays within 20 s. */
#define FORCE_PATIENCE SECONDS(18)

/* Returns what keeps us from asking metal-api. */
static struct blockers open_sources(const struct attempt *attempt, const struct context *ctx,
                                    struct inventory_sources *sources)
{
    const struct actuator *actuator = attempt->actuator;
    struct cluster *cluster = attempt->cluster;
    actuator_lend_access(actuator, ctx->arena, cluster);
    struct blockers blockers = cluster->blockers;
    struct error err;
    sources->neighbours = providers_as_neighbours(ctx->arena, actuator->providers);
    if (blockers.count == 0 &&
        !actuator_connect(actuator, ctx, cluster->access, &sources->metal, &err))
        VECTOR_PUSH(ctx->arena, blockers, blocker_from_metal_error(ctx->arena, NULL, &err));
    return blockers;
}

/* The blockers of the last full attempt if a glance finds nothing changed, else none. */
static struct blockers recall_standstill(struct attempt *attempt, const struct context *ctx,
                                         const struct inventory_sources *sources)
{
    const struct target *target = &attempt->cluster->target;
    const struct blockers before =
        standstills_recall(attempt->actuator->standstills, ctx->arena, &target->source,
                           attempt->inputs, context_monotonic(ctx));
    attempt->stands_still = glance_finds_same(ctx, sources, target, &attempt->state.ledger, before);
    return attempt->stands_still ? before : (struct blockers){0};
}

static struct blockers release_metal(struct attempt *attempt, const struct context *ctx)
{
    struct release release = {.locks = attempt->actuator->locks,
                              .checkpoint = &attempt->checkpoint,
                              .target = &attempt->cluster->target};
    struct blockers blockers = open_sources(attempt, ctx, &release.sources);
    if (blockers.count == 0 && release.target->mode == MODE_DELETE)
        blockers = recall_standstill(attempt, ctx, &release.sources);
    attempt->state.ledger.could_look = attempt->stands_still;
    return blockers.count > 0 ? blockers : release_attempt(ctx, &release, &attempt->state.ledger);
}

static void delete_webhooks(struct attempt *attempt, const struct context *ctx,
                            struct blockers *blockers)
{
    const struct target *target = &attempt->cluster->target;
    struct kube_client *kube = attempt->actuator->kube;
    const char *namespace = target->webhook_namespace;
    struct resource_entry entries[WEBHOOK_KIND_COUNT];
    struct kube_call *calls[WEBHOOK_KIND_COUNT] = {0};
    if (text_is_empty(namespace))
        return;
    for (size_t i = 0; i < WEBHOOK_KIND_COUNT; i++) {
        const char *id = webhook_id(ctx->arena, &webhook_kinds[i], namespace);
        entries[i] = (struct resource_entry){
            .kind = ITEM_WEBHOOK, .id = id, .verdict = webhook_verdict(ctx->arena, target, id)};
        if (entries[i].verdict.action == ACTION_DELETE)
            calls[i] = webhook_start_delete(ctx, kube, &webhook_kinds[i], namespace);
    }
    for (size_t i = 0; i < WEBHOOK_KIND_COUNT; i++) {
        struct resource_entry entry = entries[i];
        struct error err;
        if (calls[i] != NULL) {
            if (webhook_finish_delete(ctx, kube, calls[i], &webhook_kinds[i], namespace,
                                      &entry.is_news, &err))
                entry.outcome = entry.is_news ? OUTCOME_DONE : OUTCOME_GONE;
            else
                VECTOR_PUSH(ctx->arena, *blockers,
                            blocker_from_kube_error(ctx->arena, entry.id, &err));
        }
        if (entry.is_news)
            release_announce(target, entry.kind, entry.id, entry.verdict);
        ledger_note_resource(ctx->arena, &attempt->state.ledger, entry);
    }
}

/* The provider's word that we have begun runs beside the first reads. If it fails, nothing goes. */
static bool await_status(const struct attempt *attempt, const struct context *ctx,
                         struct blockers *blockers)
{
    struct error err;
    if (source_await_status(&attempt->cluster->source, &err))
        return true;
    VECTOR_PUSH(ctx->arena, *blockers, blocker_from_kube_error(ctx->arena, NULL, &err));
    return false;
}

static void end(struct attempt *attempt, const struct context *ctx)
{
    attempt->state.phase = status_final_phase(&attempt->state);
    attempt->state.ended_at = context_wall(ctx);
}

static struct blockers run_forced(struct attempt *attempt, const struct context *ctx)
{
    const struct context bounded = context_with_timeout(ctx, FORCE_PATIENCE);
    const struct context brief = context_with_timeout(ctx, FORCE_PATIENCE / 4);
    attempt->state.message = text_or(attempt->cluster->force_reason, "forced through the record");
    steps_give_up(attempt, &brief);
    if (attempt->cluster->source.deleted_at == 0)
        return (struct blockers){0};
    attempt->state.phase = PHASE_RELEASING;
    struct blockers blockers = release_metal(attempt, &bounded);
    delete_webhooks(attempt, ctx, &blockers);
    if (!blockers_have(blockers, CAUSE_INTERRUPTED))
        end(attempt, ctx);
    return blockers;
}

static struct blockers run_release(struct attempt *attempt, const struct context *ctx)
{
    attempt->state.phase = PHASE_RELEASING;
    struct blockers blockers = release_metal(attempt, ctx);
    if (await_status(attempt, ctx, &blockers) && blockers.count == 0)
        delete_webhooks(attempt, ctx, &blockers);
    return blockers;
}

/* Someone may delete the source object of a cluster that lives on. Steps destroy data, so they then
 * wait as the release does: until the cluster has no machine. */
static struct blockers check_cluster_is_going(const struct attempt *attempt,
                                              const struct context *ctx)
{
    bool has_steps = false;
    FOR_EACH (step, attempt->state.steps)
        has_steps |= step->phase == STEP_PRE_DELETE && !step_is_finished(step);
    if (!has_steps || attempt->cluster->cluster_is_deleted)
        return (struct blockers){0};
    const struct target *target = &attempt->cluster->target;
    struct inventory_sources sources = {0};
    const struct blockers blockers = open_sources(attempt, ctx, &sources);
    if (blockers.count > 0)
        return blockers;
    const struct plan plan = plan_make(ctx->arena, target, inventory_take(ctx, &sources, target));
    return !plan.is_complete || blockers_have(plan.blockers, CAUSE_MACHINE_ALLOCATED)
               ? plan.blockers
               : (struct blockers){0};
}

/* Then its first write follows a checkpoint, or the whole release. */
static bool begins_with_release(const struct attempt *attempt)
{
    const struct cluster *cluster = attempt->cluster;
    return cluster->target.mode == MODE_DELETE && attempt->state.steps_are_frozen &&
           attempt->state.steps.count == 0 &&
           !kube_has_annotation(cluster->source.object, RELOAD_ANNOTATION);
}

static struct blockers run_phases(struct attempt *attempt, const struct context *ctx)
{
    struct record_status *state = &attempt->state;
    struct blockers blockers = {0};
    if (!begins_with_release(attempt) && !await_status(attempt, ctx, &blockers))
        return blockers;
    if (attempt->cluster->target.mode == MODE_FORCE_DELETE)
        return run_forced(attempt, ctx);
    blockers = steps_reload(attempt, ctx);
    if (blockers.count == 0)
        blockers = steps_freeze(ctx, attempt->actuator->kube, attempt->cluster, state);
    if (blockers.count == 0)
        blockers = check_cluster_is_going(attempt, ctx);
    if (blockers.count == 0)
        blockers = steps_advance(attempt, ctx, STEP_PRE_DELETE);
    const bool may_be_undone = state->phase != PHASE_POST_DELETE && steps_recheck(attempt, ctx);
    const bool is_awaited = attempt->cluster->source.deleted_at == 0;
    /* Nothing else wakes a teardown that waits for its turn. */
    if (may_be_undone && is_awaited && blockers.count == 0)
        attempt->again_after = attempt->actuator->requeue_after;
    if (blockers.count > 0 || is_awaited)
        return blockers;

    /* Polling a post-delete step does not list the project each time; one last look follows it. */
    const bool was_released = state->phase == PHASE_POST_DELETE;
    if (!was_released)
        blockers = run_release(attempt, ctx);
    if (blockers.count > 0)
        return blockers;
    state->phase = PHASE_POST_DELETE;
    blockers = steps_advance(attempt, ctx, STEP_POST_DELETE);
    if (blockers.count == 0 && was_released)
        blockers = run_release(attempt, ctx);
    if (blockers.count == 0)
        end(attempt, ctx);
    return blockers;
}

static bool save_checkpoint(struct checkpoint *checkpoint, const struct context *ctx,
                            struct error *err)
{
    const struct attempt *attempt = CONTAINER_OF(checkpoint, struct attempt, checkpoint);
    struct store *store = attempt->store;
    return source_await_status(&attempt->cluster->source, err) &&
           store_save(store, ctx, &attempt->state, err) &&
           (!store_has_new_skips(store) ||
            FAIL(err, ERROR_CANCELLED, "an operator has skipped something meanwhile"));
}

/* Not of the object's version, which our own writes change. The target has the skips. */
static uint64_t digest_inputs(const struct cluster *cluster)
{
    SCOPED_ARENA(arena);
    const struct target *target = &cluster->target;
    json *inputs = json_new_object(arena);
    target_encode(target, inputs);
    json_set_nonempty(inputs, "nodeNetwork", target->node_network_id);
    json_set_nonempty(inputs, "hold", target->provider_hold);
    json_set_strings(inputs, "held", target->held_addresses);
    json_set_bool(inputs, "isDeleted", cluster->cluster_is_deleted);
    uint64_t digest = text_hash(TEXT_HASH_SEED, json_print(arena, inputs));
    const struct strings paths = STRINGS("metadata.generation", "metadata.labels",
                                         "metadata.annotations", "metadata.finalizers");
    FOR_EACH (path, paths)
        digest = text_hash(digest, json_print(arena, json_at(cluster->source.object, *path)));
    return digest;
}

static bool begin(struct attempt *attempt, const struct context *ctx)
{
    struct error err;
    attempt->checkpoint.save = save_checkpoint;
    attempt->retry = kube_annotation(attempt->cluster->source.object, RETRY_ANNOTATION);
    if (cluster_open_store(ctx, attempt->actuator->kube, attempt->cluster, &attempt->state,
                           &attempt->store, &err))
        return true;
    VECTOR_PUSH(ctx->arena, attempt->state.blockers,
                blocker_from_kube_error(ctx->arena, NULL, &err));
    await_status(attempt, ctx, &attempt->state.blockers);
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

static void conclude(struct attempt *attempt, const struct context *ctx, struct blockers blockers)
{
    struct record_status *state = &attempt->state;
    const bool interrupted = blockers_have(blockers, CAUSE_INTERRUPTED);
    blockers_date(blockers, state->blockers, context_wall(ctx));
    if (!interrupted)
        state->blockers = blockers;
    if (!interrupted && !phase_has_ended(state->phase) && attempt->again_after == 0)
        state->blocked_retry = attempt->retry;
    /* Also on shutdown: a free that was cut short must not be forgotten. */
    const struct context closing = context_for_closing(ctx);
    struct error err;
    if (!store_save(attempt->store, &closing, state, &err)) {
        state->phase = phase_has_ended(state->phase) ? PHASE_RELEASING : state->phase;
        attempt->again_after = 0;
        VECTOR_PUSH(ctx->arena, blockers, blocker_from_kube_error(ctx->arena, NULL, &err));
    }
    state->blockers = blockers;
}

static void set_outcome(struct attempt *attempt)
{
    const struct blockers blockers = attempt->state.blockers;
    /* Beside another controller, waiting for it is the normal course of a deletion. */
    if (blockers.count == 1 && blockers.items[0].cause == CAUSE_PROVIDER_HOLD)
        attempt->again_after = attempt->actuator->requeue_after;
    if (phase_has_ended(attempt->state.phase))
        attempt->outcome = ATTEMPT_ENDED;
    else if (attempt->again_after != 0 || blockers.count == 0)
        attempt->outcome = ATTEMPT_WAITING;
    else if (blockers_have(blockers, CAUSE_INTERRUPTED))
        attempt->outcome = ATTEMPT_INTERRUPTED;
}

struct attempt teardown_advance(const struct actuator *actuator, const struct context *ctx,
                                struct cluster *cluster)
{
    struct attempt attempt = {.actuator = actuator, .cluster = cluster};
    if (begin(&attempt, ctx)) {
        reopen(&attempt.state);
        attempt.inputs = digest_inputs(cluster);
        conclude(&attempt, ctx, run_phases(&attempt, ctx));
        set_outcome(&attempt);
    }
    if (!attempt.stands_still)
        standstills_note_attempt(actuator->standstills, &cluster->target.source, attempt.inputs,
                                 attempt.state.blockers, context_monotonic(ctx));
    return attempt;
}

struct blockers teardown_hold(const struct actuator *actuator, const struct context *ctx,
                              struct cluster *cluster, struct blockers why)
{
    struct attempt attempt = {.actuator = actuator, .cluster = cluster};
    struct blockers blockers = {0};
    /* The attempt that follows a hold is a full one. */
    standstills_note_attempt(actuator->standstills, &cluster->target.source, 0, blockers, 0);
    FOR_EACH (blocker, why)
        VECTOR_PUSH(ctx->arena, blockers, *blocker);
    if (begin(&attempt, ctx)) {
        /* Without a hold, `why` is what kept an attempt that has just ended from letting go. */
        if (cluster->holds.count > 0)
            reopen(&attempt.state);
        /* If this fails, the first attempt that runs tries again and reports it. */
        steps_freeze(ctx, actuator->kube, cluster, &attempt.state);
        conclude(&attempt, ctx, blockers);
        return attempt.state.blockers;
    }
    VECTOR_PUSH(ctx->arena, blockers, attempt.state.blockers.items[0]);
    return blockers;
}
