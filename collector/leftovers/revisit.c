#include "collector/leftovers/revisit.h"

#include "actuator/record/records.h"
#include "actuator/rules/tags.h"
#include "base/log.h"
#include "collector/doubt.h"

/* The record's claim outlasts this many passes, so that it is seldom rewritten. */
#define CLAIM_PASSES 10

static struct plan_items choose_writes(struct arena *arena, const struct plan *plan, size_t most,
                                       size_t turn)
{
    struct plan_items all = {0}, chosen = {0};
    FOR_EACH (item, plan->items)
        if (action_writes_metal(item->verdict.action))
            VECTOR_PUSH(arena, all, *item);
    for (size_t i = 0; i < all.count; i++)
        if ((i + all.count - turn * most % all.count) % all.count < most)
            VECTOR_PUSH(arena, chosen, all.items[i]);
    return chosen;
}

/* Its skip is meant to last, so a restored address keeps no record open. */
static void accept_restored(const struct revisit *revisit, struct plan *plan)
{
    FOR_EACH (item, plan->items)
        if (item->ip != NULL && item->verdict.reason == REASON_SKIPPED &&
            strings_contain(revisit->restored, item->id) &&
            ip_marks_of(&revisit->target, item->ip).keep != NULL)
            item->verdict =
                (struct verdict){ACTION_KEEP, REASON_KEEP_MARK, "restored by an operator"};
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
    struct record_status *state = &revisit->record->state;
    const millis length = CLAIM_PASSES * revisit->interval + MINUTES(1);
    if (state->phase == PHASE_DONE && revisit->window_ends > now)
        state->collecting_until = revisit->window_ends;
    else if (state->collecting_until < now + length / 2)
        state->collecting_until = now + length;
}

static size_t count_written(const struct ledger *ledger)
{
    size_t count = 0;
    FOR_EACH (entry, ledger->resources)
        count += entry->outcome == OUTCOME_DONE;
    return count;
}

static const char *fingerprint(struct arena *arena, const struct record_status *state)
{
    json *status = json_new_object(arena);
    status_encode(state, status);
    return json_print(arena, status);
}

struct saver {
    struct checkpoint checkpoint;
    const struct revisit *revisit;
    const char *saved; /* the state's fingerprint */
};

/* Conditional on the record's version, so that a skip made meanwhile stops the writes. */
static bool save(struct checkpoint *checkpoint, const struct context *ctx, struct error *err)
{
    struct saver *saver = CONTAINER_OF(checkpoint, struct saver, checkpoint);
    const struct revisit *revisit = saver->revisit;
    const char *current = fingerprint(ctx->arena, &revisit->record->state);
    if (text_equal(current, saver->saved) ||
        record_update(ctx, revisit->actuator->kube, revisit->record, err)) {
        saver->saved = current;
        return true;
    }
    if (!error_is_interruption(err) && err->kind != ERROR_CONFLICT)
        LOG_WARNING("cannot update a record", {"record", revisit->record->name},
                    {"error", err->message});
    return false;
}

/* Also on shutdown: a free that was cut short must not be forgotten. */
static void save_last(struct saver *saver, const struct context *ctx)
{
    const struct context closing = context_for_closing(ctx);
    struct error logged;
    save(&saver->checkpoint, &closing, &logged);
}

static void add_failures(struct arena *arena, const struct target *target, struct blockers failures,
                         struct blockers *blockers)
{
    FOR_EACH (failure, failures) {
        if (failure->cause == CAUSE_INTERRUPTED)
            continue;
        LOG_WARNING("cannot collect a leftover", {"cluster", target->cluster_id},
                    {"error", failure->message});
        VECTOR_PUSH(arena, *blockers, *failure);
    }
}

static void settle_phase(struct record_status *state, bool needs_another_look)
{
    const enum teardown_phase phase = status_final_phase(state);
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

static void carry_out(const struct context *ctx, const struct release *release,
                      const struct inventory *inventory, struct plan plan, struct plan_items writes)
{
    struct arena *arena = ctx->arena;
    struct saver *saver = CONTAINER_OF(release->checkpoint, struct saver, checkpoint);
    const struct revisit *revisit = saver->revisit;
    struct record_status *state = &revisit->record->state;
    renew_claim(revisit, context_wall(ctx));
    if (state->phase == PHASE_DONE && status_final_phase(state) == PHASE_DONE &&
        !concerns_a_done_record(&plan)) {
        save_last(saver, ctx);
        return;
    }
    ledger_note_plan(arena, &state->ledger, inventory, &plan);
    const size_t written_before = count_written(&state->ledger);
    add_failures(arena, release->target,
                 release_write(ctx, release, inventory, writes, &state->ledger), &plan.blockers);
    /* Done needs a look that found nothing. The addresses were listed before the machines, so a
     * machine that has only just gone may have allocated one that this look missed. */
    const bool needs_another_look =
        writes.count > 0 || blockers_have(state->blockers, CAUSE_MACHINE_ALLOCATED);
    blockers_date(plan.blockers, state->blockers, context_wall(ctx));
    state->blockers = plan.blockers;
    settle_phase(state, needs_another_look);
    /* The claim keeps people out, so it goes once there is nothing to write, or every write fails.
     */
    const bool has_work =
        count_written(&state->ledger) > written_before || plan_write_count(&plan) > writes.count;
    if (state->phase == PHASE_ABANDONED && !has_work)
        state->collecting_until = 0;
    save_last(saver, ctx);
}

static bool has_users(const struct inventory *inventory)
{
    FOR_EACH (entry, inventory->networks)
        if (entry->users.count > 0)
            return true;
    return inventory->named.count > 0;
}

struct revisit_result revisit_record(const struct context *ctx, const struct revisit *revisit,
                                     size_t *writes_left)
{
    struct arena *arena = ctx->arena;
    struct record_status *state = &revisit->record->state;
    const char *before = fingerprint(arena, state);
    struct saver saver = {{save}, revisit, before};
    struct release release = {revisit->sources, revisit->actuator->locks, &saver.checkpoint,
                              &revisit->target};
    release.sources.project_ips = revisit->project != NULL ? &revisit->project->ips : NULL;
    const struct inventory *inventory = NULL;
    struct plan plan = release_plan(ctx, &release, &state->ledger, &inventory);
    if (revisit->project != NULL && !project_covers(revisit->project, release.target, inventory))
        return (struct revisit_result){.outcome = REVISIT_NEEDS_OWN_LIST};
    if (!plan.is_complete) {
        doubt_note(inventory->errors[SOURCE_NEIGHBOURS].kind != ERROR_NONE ? DOUBT_CACHE_NOT_SYNCED
                                                                           : DOUBT_METAL_UNREADABLE,
                   revisit->record->name, blockers_summary(arena, plan.blockers));
        return (struct revisit_result){.outcome = REVISIT_IN_DOUBT};
    }
    accept_restored(revisit, &plan);
    const struct plan_items writes = choose_writes(arena, &plan, *writes_left, revisit->turn);
    if (writes.count > 0 && !revisit->has_fresh_skips)
        return (struct revisit_result){.outcome = REVISIT_NEEDS_FRESH_SKIPS};
    *writes_left -= writes.count;
    if (revisit->actuator->dry_run) {
        FOR_EACH (item, writes)
            LOG_INFO("dry run: the collector would act", {"record", revisit->record->name},
                     {"id", item->id}, {"action", action_name(item->verdict.action)});
    } else {
        carry_out(ctx, &release, inventory, plan, writes);
    }
    /* A record that is claimed may not rest, or its claim would run out. */
    const bool goes_on =
        plan_write_count(&plan) > writes.count || state->collecting_until > context_wall(ctx) ||
        (!revisit->actuator->dry_run && !text_equal(before, fingerprint(arena, state)));
    return (struct revisit_result){goes_on ? REVISIT_GOES_ON : REVISIT_CHANGED_NOTHING,
                                   has_users(inventory)};
}
