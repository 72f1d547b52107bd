#include "actuator/teardown.h"

#include "actuator/ownership.h"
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

static struct blockers release_metal(struct teardown *teardown, const struct context *ctx)
{
    const struct actuator *actuator = teardown->actuator;
    const struct subject *subject = teardown->subject;
    struct blockers blockers = subject->obstacles;
    struct release release = {.sources.providers = actuator->providers,
                              .locks = actuator->locks,
                              .journal = teardown->journal,
                              .target = &subject->target};
    struct error err;
    teardown->state.could_look = false;
    if (blockers.count > 0)
        return blockers;
    if (actuator_connect(actuator, ctx, subject->access, &release.sources.metal, &err))
        return release_attempt(ctx, &release, &teardown->state);
    VECTOR_PUSH(ctx->arena, blockers, blocker_from_metal_error(ctx->arena, NULL, &err));
    return blockers;
}

static void delete_webhooks(struct teardown *teardown, const struct context *ctx,
                            struct blockers *blockers)
{
    const struct target *target = &teardown->subject->target;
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

static struct blockers run_phases(struct teardown *teardown, const struct context *ctx)
{
    const bool forced = teardown->subject->target.mode == MODE_FORCE_DELETE;
    const struct context bounded = forced ? context_with_timeout(ctx, FORCE_PATIENCE) : *ctx;
    teardown->state.phase = PHASE_RELEASING;
    struct blockers blockers = release_metal(teardown, &bounded);
    if (blockers.count == 0 || forced)
        delete_webhooks(teardown, ctx, &blockers);
    if (blockers.count == 0 || (forced && !blockers_have(blockers, CAUSE_INTERRUPTED)))
        teardown->state.phase = state_final_phase(&teardown->state);
    return blockers;
}

struct teardown teardown_advance(const struct actuator *actuator, const struct context *ctx,
                                 struct subject *subject)
{
    struct teardown teardown = {.actuator = actuator, .subject = subject};
    struct teardown_state *state = &teardown.state;
    teardown.journal = annotation_journal_open(ctx->arena, actuator->kube, subject->resource,
                                               subject->object, state);
    const struct blockers blockers = run_phases(&teardown, ctx);
    blockers_date(blockers, state->blockers, context_wall(ctx));
    state->blockers = blockers;

    struct error err;
    /* Also on shutdown: a free that was cut short must not be forgotten. */
    struct context closing =
        context_is_cancelled(ctx) ? context_with_timeout(ctx, SECONDS(2)) : *ctx;
    closing.cancellation = context_is_cancelled(ctx) ? NULL : ctx->cancellation;
    if (!teardown.journal->save(teardown.journal, &closing, &subject->target, state, &err)) {
        state->phase = PHASE_RELEASING;
        VECTOR_PUSH(ctx->arena, state->blockers, blocker_from_kube_error(ctx->arena, NULL, &err));
    }
    return teardown;
}
