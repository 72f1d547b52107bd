#include "actuator/teardown.h"

#include "base/log.h"
#include "webhooks/webhooks.h"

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

static struct blockers delete_webhooks(struct teardown *teardown, const struct context *ctx)
{
    const struct target *target = &teardown->subject->target;
    struct blockers blockers = {0};
    for (size_t i = 0; i < WEBHOOK_KIND_COUNT && !text_is_empty(target->webhook_namespace); i++) {
        struct resource_entry entry = {
            .kind = ITEM_WEBHOOK,
            .id = webhook_id(ctx->arena, &webhook_kinds[i], target->webhook_namespace),
            .verdict = {ACTION_DELETE, REASON_OWN_WEBHOOK,
                        "belongs to the cluster's firewall-controller-manager"},
            .outcome = OUTCOME_DONE};
        struct error err;
        if (!webhook_delete(ctx, teardown->actuator->kube, &webhook_kinds[i],
                            target->webhook_namespace, &entry.is_news, &err)) {
            VECTOR_PUSH(ctx->arena, blockers, blocker_from_kube_error(ctx->arena, entry.id, &err));
        } else if (entry.is_news) {
            release_announce(target, entry.kind, entry.id, entry.verdict);
            state_note_resource(ctx->arena, &teardown->state, entry);
        }
    }
    return blockers;
}

static struct blockers run_phases(struct teardown *teardown, const struct context *ctx)
{
    teardown->state.phase = PHASE_RELEASING;
    struct blockers blockers = release_metal(teardown, ctx);
    if (blockers.count == 0)
        blockers = delete_webhooks(teardown, ctx);
    if (blockers.count == 0)
        teardown->state.phase = state_final_phase(&teardown->state);
    return blockers;
}

static void log_leftovers(const struct teardown *teardown)
{
    const struct target *target = &teardown->subject->target;
    FOR_EACH (entry, teardown->state.resources)
        if (resource_is_left(entry) && (entry->is_news || phase_has_ended(teardown->state.phase)))
            LOG_WARNING(entry->outcome == OUTCOME_POSSIBLY_STRANDED
                            ? "an address is possibly stranded in IPAM"
                            : "left a resource behind",
                        {"cluster", target->cluster_id}, {"namespace", target->source.namespace},
                        {"id", entry->id}, {"detail", entry->verdict.message});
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
    log_leftovers(&teardown);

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
