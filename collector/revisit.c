#include "collector/revisit.h"

#include "actuator/records.h"
#include "base/log.h"
#include "collector/doubt.h"

/* The record's claim outlasts this many passes, so that it is seldom rewritten. */
#define CLAIM_PASSES 10

static struct target target_of(struct arena *arena, const struct revisit *revisit)
{
    struct target target = revisit->record->target;
    target.created_before = target.id_is_reusable ? revisit->record->state.ended_at : 0;
    target.skips = (struct skips){0};
    FOR_EACH (skip, revisit->record->target.skips)
        VECTOR_PUSH(arena, target.skips, *skip);
    FOR_EACH (skip, revisit->skips)
        VECTOR_PUSH(arena, target.skips, *skip);
    /* Another provider may still be deleting the cluster, after a teardown that was cut short. */
    FOR_EACH (cluster, revisit->remains) {
        target.provider_hold = text_or(cluster->provider_hold, target.provider_hold);
        FOR_EACH (address, cluster->held_addresses)
            strings_add(arena, &target.held_addresses, *address);
    }
    return target;
}

static struct plan_items choose_writes(struct arena *arena, const struct plan *plan, size_t most,
                                       size_t turn)
{
    struct plan_items all = {0}, chosen = {0};
    FOR_EACH (item, plan->items)
        if (action_writes_metal(item->verdict.action) && !plan_item_may_be_a_neighbours(plan, item))
            VECTOR_PUSH(arena, all, *item);
    for (size_t i = 0; i < all.count; i++)
        if ((i + all.count - turn * most % all.count) % all.count < most)
            VECTOR_PUSH(arena, chosen, all.items[i]);
    return chosen;
}

/* After Done, machines alone are no news: a later cluster elsewhere may have the same id. */
static bool concerns_a_done_record(const struct plan *plan)
{
    FOR_EACH (item, plan->items)
        if (item->kind != ITEM_MACHINE && verdict_leaves_ours(item->verdict))
            return true;
    return false;
}

static void renew_claim(const struct revisit *revisit, millis now)
{
    struct teardown_state *state = &revisit->record->state;
    const millis length = CLAIM_PASSES * revisit->interval + MINUTES(1);
    if (state->phase == PHASE_DONE && revisit->window_ends > now)
        state->collecting_until = revisit->window_ends;
    else if (state->collecting_until < now + length / 2)
        state->collecting_until = now + length;
}

static const char *fingerprint(struct arena *arena, const struct teardown_state *state)
{
    json *status = json_new_object(arena);
    state_encode(state, status);
    return json_print(arena, status);
}

/* Conditional on the record's version, so that a skip made meanwhile stops the writes. */
static bool save(const struct context *ctx, const struct revisit *revisit, const char **saved)
{
    const char *current = fingerprint(ctx->arena, &revisit->record->state);
    struct error err;
    if (text_equal(current, *saved) ||
        record_update(ctx, revisit->actuator->kube, revisit->record, &err)) {
        *saved = current;
        return true;
    }
    if (err.kind != ERROR_WRITE_GATED && err.kind != ERROR_CANCELLED && err.kind != ERROR_CONFLICT)
        LOG_WARNING("cannot update a record", {"record", revisit->record->name},
                    {"error", err.message});
    return false;
}

static void write_leftovers(const struct context *ctx, const struct application *application,
                            struct teardown_state *state, struct blockers *blockers)
{
    bool gave_up = false;
    const struct applied_list results = apply_run(ctx, application, &gave_up);
    state_note_applied(ctx->arena, state, results);
    FOR_EACH (result, results) {
        if (result->outcome == APPLIED_WRITTEN)
            release_announce(application->target, result->item->kind, result->item->id,
                             result->item->verdict);
        if (result->outcome == APPLIED_FAILED && result->failure.cause != CAUSE_INTERRUPTED) {
            LOG_WARNING("cannot collect a leftover", {"cluster", application->target->cluster_id},
                        {"error", result->failure.message});
            VECTOR_PUSH(ctx->arena, *blockers, result->failure);
        }
    }
}

static void settle_phase(struct teardown_state *state, bool needs_another_look)
{
    const enum teardown_phase phase = state_final_phase(state);
    if (phase == state->phase || (phase == PHASE_DONE && needs_another_look))
        return;
    state->phase = phase;
    if (phase == PHASE_DONE) {
        state->collecting_until = 0;
        state->message = "the collector found nothing left";
    } else {
        state->message = "the collector found leftovers after the teardown had finished";
    }
}

void revisit_record(const struct context *ctx, const struct revisit *revisit, size_t *writes_left)
{
    struct arena *arena = ctx->arena;
    struct teardown_state *state = &revisit->record->state;
    const struct target target = target_of(arena, revisit);
    const struct inventory *inventory = inventory_take(ctx, &revisit->sources, &target);
    struct plan plan = plan_make(arena, &target, inventory);
    if (!plan.is_complete) {
        doubt_note(inventory->errors[SOURCE_NEIGHBOURS].kind != ERROR_NONE ? DOUBT_CACHE_NOT_SYNCED
                                                                           : DOUBT_METAL_UNREADABLE,
                   revisit->record->name, blockers_summary(arena, plan.blockers));
        return;
    }
    const struct application application = {
        revisit->sources.metal, revisit->actuator->locks, &target, inventory,
        choose_writes(arena, &plan, *writes_left, revisit->turn)};
    if (revisit->actuator->dry_run) {
        FOR_EACH (item, application.items)
            LOG_INFO("dry run: the collector would act", {"record", revisit->record->name},
                     {"id", item->id}, {"action", action_name(item->verdict.action)});
        *writes_left -= application.items.count;
        return;
    }
    const char *saved = fingerprint(arena, state);
    renew_claim(revisit, context_wall(ctx));
    if (state->phase == PHASE_DONE && !concerns_a_done_record(&plan)) {
        save(ctx, revisit, &saved);
        return;
    }
    state_note_plan(arena, state, inventory, &plan);
    if (application.items.count > 0) {
        if (!save(ctx, revisit, &saved))
            return;
        *writes_left -= application.items.count;
        write_leftovers(ctx, &application, state, &plan.blockers);
    }
    /* Done needs a look that found nothing. The addresses were listed before the machines, so a
     * machine that has only just gone may have allocated one that this look missed. */
    const bool needs_another_look =
        application.items.count > 0 || blockers_have(state->blockers, CAUSE_MACHINE_ALLOCATED);
    blockers_date(plan.blockers, state->blockers, context_wall(ctx));
    state->blockers = plan.blockers;
    settle_phase(state, needs_another_look);
    save(ctx, revisit, &saved);
}
