#include "actuator/report.h"

#include "actuator/survey.h"
#include "base/log.h"
#include "base/metrics.h"
#include "kubeclient/events.h"
#include "kubeclient/object.h"

static const double duration_bounds[] = {1, 5, 15, 30, 60, 120, 300, 600, 1800, 3600, 21600, 86400};

static struct metric teardown_duration = {
    .name = "metal_teardown_duration_seconds",
    .help = "Time from the deletion of the source object to the end of its teardown.",
    .type = METRIC_HISTOGRAM,
    .labels = {"phase"},
    .bounds = duration_bounds,
    .bound_count = COUNT_OF(duration_bounds),
};

static void emit(const struct context *ctx, const struct attempt *attempt, enum event_type type,
                 const char *reason, struct strings parts)
{
    if (parts.count > 0)
        kube_emit_event(ctx, attempt->actuator->kube, attempt->cluster->source.resource,
                        attempt->cluster->source.object, type, reason,
                        text_printable(ctx->arena, strings_join(ctx->arena, parts, "; ")));
}

static struct strings describe_leftovers(struct arena *arena, const struct record_status *state)
{
    const bool ended = phase_has_ended(state->phase);
    struct strings left = {0};
    FOR_EACH (entry, state->ledger.resources)
        if (resource_is_left(entry) && (ended || entry->is_news))
            VECTOR_PUSH(arena, left,
                        text_format(arena, "%s %s: %s", item_kind_name(entry->kind), entry->id,
                                    entry->outcome == OUTCOME_POSSIBLY_STRANDED
                                        ? "possibly stranded in IPAM"
                                        : entry->verdict.message));
    if (ended && !state->ledger.could_look)
        VECTOR_PUSH(arena, left,
                    text_format(arena, "could not look at metal-api: %s",
                                blockers_summary(arena, state->blockers)));
    return left;
}

void report_duration(enum teardown_phase phase, millis took)
{
    metric_observe(&teardown_duration, LABELS(phase_name(phase)),
                   took > 0 ? (double)took / 1000 : 0);
}

void report_progress(const struct context *ctx, const struct attempt *attempt, bool has_let_go)
{
    const struct record_status *state = &attempt->state;
    const struct target *target = &attempt->cluster->target;
    const char *key = target_key(ctx->arena, target);
    struct strings released = {0};
    FOR_EACH (entry, state->ledger.resources)
        if (entry->is_news && entry->outcome == OUTCOME_DONE)
            VECTOR_PUSH(ctx->arena, released,
                        text_format(ctx->arena, "%s %s %s", action_name(entry->verdict.action),
                                    item_kind_name(entry->kind), entry->id));
    const struct strings left = describe_leftovers(ctx->arena, state);
    FOR_EACH (line, left)
        LOG_WARNING("left something behind", {"object", key}, {"cluster", target->cluster_id},
                    {"detail", *line});
    struct strings unfinished = {0};
    FOR_EACH (step, state->steps)
        if (step->is_news && step->state != STEP_SUCCEEDED)
            VECTOR_PUSH(ctx->arena, unfinished,
                        text_format(ctx->arena, "%s: %s: %s", step->id,
                                    step_state_name(step->state), step->message));
    emit(ctx, attempt, EVENT_WARNING, "StepGivenUp", unfinished);
    emit(ctx, attempt, EVENT_NORMAL, "Released", released);
    emit(ctx, attempt, EVENT_WARNING, "LeftBehind", left);
    if (!has_let_go)
        return;
    report_duration(state->phase, context_wall(ctx) - attempt->cluster->source.deleted_at);
    LOG_INFO("teardown finished", {"object", key}, {"cluster", target->cluster_id},
             {"phase", phase_name(state->phase)});
}

static const char *wait_key(struct arena *arena, const struct kube_resource *resource,
                            const char *key)
{
    return text_format(arena, "%s/%s", resource->kind, key);
}

void report_silently(const struct actuator *actuator, const struct context *ctx,
                     const struct cluster *cluster, struct blockers blockers)
{
    waits_note(
        actuator->waits,
        wait_key(ctx->arena, cluster->source.resource, target_key(ctx->arena, &cluster->target)),
        blockers, context_wall(ctx));
}

/* The same news is repeated only now and then, or for an operator who asked for the attempt. */
static void tell_why(const struct actuator *actuator, const struct context *ctx,
                     const struct cluster *cluster, enum event_type type, const char *reason,
                     const char *summary)
{
    const json *object = cluster->source.object;
    const struct source_ref *source = &cluster->target.source;
    const millis now = context_monotonic(ctx);
    const struct strings parts =
        STRINGS(kube_uid(object), kube_annotation(object, RETRY_ANNOTATION), reason, summary);
    const uint64_t digest = text_hash(TEXT_HASH_SEED, strings_join(ctx->arena, parts, "\n"));
    if (!standstills_have_event(actuator->standstills, source, digest, now) &&
        kube_emit_event(ctx, actuator->kube, cluster->source.resource, object, type, reason,
                        summary))
        standstills_note_event(actuator->standstills, source, digest, now);
}

bool report_blocked(const struct actuator *actuator, const struct context *ctx,
                    const struct cluster *cluster, struct blockers blockers, struct error *err)
{
    const char *summary = blockers_summary(ctx->arena, blockers);
    if (blockers_have(blockers, CAUSE_INTERRUPTED))
        return FAIL(err, ERROR_CANCELLED, "%s", summary);
    if (cluster->source.deleted_at != 0 || cluster->cluster_is_deleted)
        report_silently(actuator, ctx, cluster, blockers);
    tell_why(actuator, ctx, cluster, EVENT_WARNING, "Blocked", summary);
    return FAIL(err, ERROR_REFUSED, "blocked: %s", summary);
}

bool wait_is_expected(struct blockers blockers, millis waited)
{
    FOR_EACH (blocker, blockers) {
        const bool is_own_machine =
            blocker->cause == CAUSE_MACHINE_ALLOCATED && text_is_empty(blocker->resource);
        if (!is_own_machine && blocker->cause != CAUSE_PROVIDER_HOLD &&
            blocker->cause != CAUSE_STALE_MACHINE_ADDRESS)
            return false;
    }
    return waited < EXPECTED_WAIT;
}

void report_waiting(const struct actuator *actuator, const struct context *ctx,
                    const struct cluster *cluster, struct blockers blockers)
{
    report_silently(actuator, ctx, cluster, blockers);
    tell_why(actuator, ctx, cluster, EVENT_NORMAL, "Waiting",
             blockers_summary(ctx->arena, blockers));
}

void report_unblocked(const struct actuator *actuator, const struct kube_resource *resource,
                      const char *key)
{
    SCOPED_ARENA(arena);
    waits_note(actuator->waits, wait_key(arena, resource, key), (struct blockers){0}, 0);
    standstills_forget(actuator->standstills, resource->kind, key);
}

void report_plan(const struct actuator *actuator, const struct context *ctx,
                 const struct cluster *cluster)
{
    const char *key = target_key(ctx->arena, &cluster->target);
    const struct survey survey = survey_take(actuator, ctx, cluster);
    const struct plan plan = survey_plan(ctx->arena, &survey);
    FOR_EACH (item, plan.items)
        LOG_INFO("dry run: plan", {"object", key}, {"kind", item_kind_name(item->kind)},
                 {"id", item->id}, {"action", action_name(item->verdict.action)},
                 {"reason", reason_name(item->verdict.reason)}, {"detail", item->verdict.message});
    LOG_INFO(plan.blockers.count > 0 ? "dry run: the teardown would be blocked"
                                     : "dry run: the teardown would finish",
             {"object", key}, {"blockers", blockers_summary(ctx->arena, plan.blockers)});
}

void report_declare_metrics(void)
{
    metric_add(&teardown_duration, LABELS(phase_name(PHASE_DONE)), 0);
    metric_add(&teardown_duration, LABELS(phase_name(PHASE_ABANDONED)), 0);
    release_declare_metrics();
    metal_declare_metrics();
}
