/* The plan of a snapshot, and what it comes to. Pure. */
#include "inspect/snapshot/snapshot.h"

bool snapshot_is_history(const struct snapshot *snapshot)
{
    return !snapshot->has_survey && snapshot->record != NULL &&
           snapshot->standing == STANDING_RELEASED;
}

bool snapshot_is_blocked(const struct snapshot *snapshot, const struct plan *plan)
{
    return plan->blockers.count > 0 || preflight_has_problem(&snapshot->preflight);
}

bool snapshot_has_rival(const struct snapshot *snapshot)
{
    return blockers_have(snapshot->outside_blockers, CAUSE_STOCK_IN_CHARGE) ||
           blockers_have(snapshot->outside_blockers, CAUSE_RIVAL_CONTROLLER);
}

static struct plan recorded_plan(struct arena *arena, const struct record_status *state)
{
    struct plan plan = {.is_complete = state->ledger.could_look && !state->is_truncated};
    FOR_EACH (entry, state->ledger.resources)
        VECTOR_PUSH(
            arena, plan.items,
            (struct plan_item){.kind = entry->kind, .id = entry->id, .verdict = entry->verdict});
    FOR_EACH (step, state->steps)
        VECTOR_PUSH(arena, plan.items,
                    (struct plan_item){.kind = ITEM_STEP,
                                       .id = step->id,
                                       .verdict = {ACTION_RUN, REASON_POLICY_STEP, step->message}});
    return plan;
}

/* Of the recorded plan's item with this index. */
static const char *recorded_outcome(const struct record_status *state, size_t index)
{
    const size_t resources = state->ledger.resources.count;
    return index < resources ? outcome_name(state->ledger.resources.items[index].outcome)
                             : step_state_name(state->steps.items[index - resources].state);
}

struct plan snapshot_plan(struct arena *arena, const struct snapshot *snapshot)
{
    if (snapshot->standing == STANDING_MOVING)
        return (struct plan){.is_complete = true};
    if (!snapshot->has_survey)
        return snapshot_is_history(snapshot) ? recorded_plan(arena, &snapshot->record->state)
                                             : (struct plan){0};
    const struct plan plan = survey_plan(arena, &snapshot->survey);
    blockers_date(plan.blockers, snapshot->survey.state.blockers, 0);
    return plan;
}

bool snapshot_check_plan(const struct snapshot *snapshot, const struct plan *plan,
                         struct error *err)
{
    return snapshot_is_history(snapshot) || plan->is_complete ||
           snapshot_is_blocked(snapshot, plan) ||
           FAIL(err, ERROR_NOT_FOUND, "cannot plan for %s: %s", snapshot->key,
                snapshot->has_survey ? "metal-api could not be asked"
                                     : "its source object is gone or unreadable");
}

const char *snapshot_outlook(const struct snapshot *snapshot, const struct plan *plan)
{
    const bool blocked = snapshot_is_blocked(snapshot, plan);
    switch (snapshot->standing) {
    case STANDING_MOVING:
        return "is moving elsewhere, so nothing of it is released";
    case STANDING_RELEASED:
        return plan->items.count > 0
                   ? "no longer has our finalizer, so the controller does none of this"
                   : "no longer has our finalizer, and nothing is left to do";
    case STANDING_DELETING:
        if (snapshot_has_rival(snapshot))
            return "is being deleted, and the stock controller handles this one; this is only "
                   "what ours would do";
        if (blocked && plan->blockers.count == 0)
            return "is being deleted, and a step of this plan would fail";
        return blocked ? "is being deleted, and its teardown is blocked"
                       : "is being deleted, and nothing blocks this plan";
    default:
        if (!plan->is_complete)
            return "would not delete cleanly as things are, and the plan is incomplete";
        return blocked ? "would not delete cleanly, even once its machines are gone"
                       : "would delete cleanly once its machines are gone";
    }
}

const struct frozen_step *plan_item_step(const struct plan_item *item, struct frozen_steps steps)
{
    return item->verdict.action == ACTION_RUN ? frozen_steps_find(steps, item->id) : NULL;
}

json *snapshot_encode_plan(struct arena *arena, const struct snapshot *snapshot,
                           const struct plan *plan)
{
    const struct record *history = snapshot_is_history(snapshot) ? snapshot->record : NULL;
    const struct target *target = history != NULL ? &history->target : &snapshot->survey.target;
    json *object = json_new_object(arena);
    json_set_string(object, "clusterID", text_or(target->cluster_id, ""));
    json_set_string(object, "projectID", text_or(target->project_id, ""));
    json *items = json_ensure_array(object, "items");
    FOR_EACH (item, plan->items) {
        json *entry = json_append_object(items);
        json_set_string(entry, "kind", item_kind_name(item->kind));
        json_set_string(entry, "id", item->id);
        json_set_string(entry, "action", action_name(item->verdict.action));
        json_set_string(entry, "reason", reason_name(item->verdict.reason));
        json_set_string(entry, "message", item->verdict.message);
        const struct frozen_step *step = plan_item_step(item, snapshot->survey.state.steps);
        if (step != NULL)
            json_set_strings(entry, "preview", step->preview.lines);
        if (history != NULL)
            json_set_string(entry, "outcome",
                            recorded_outcome(&history->state, (size_t)(item - plan->items.items)));
    }
    blockers_encode(plan->blockers, json_ensure_array(object, "blockers"));
    json_set_string(object, "standing",
                    snapshot->is_gone ? "Deleted" : standing_name(snapshot->standing));
    json_set_bool(object, "complete", plan->is_complete);
    if (snapshot->preflight.findings.count > 0)
        preflight_encode(&snapshot->preflight, json_ensure_object(object, "preflight"));
    return object;
}
