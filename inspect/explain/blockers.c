#include "inspect/explain/blockers.h"

const char *witness_name(enum witness witness)
{
    static const char *const names[] = {"Plugin", "Controller", "Both"};
    return names[witness];
}

/* These stop every request, so which one met them is no news. */
static bool concerns_all_requests(enum cause cause)
{
    return cause == CAUSE_KEY_REFUSED || cause == CAUSE_ROLE_TOO_WEAK ||
           cause == CAUSE_CLOCK_SKEW || cause == CAUSE_METAL_UNREACHABLE;
}

static struct seen_blocker *find_same(struct seen_blockers list, const struct blocker *blocker)
{
    FOR_EACH (known, list) {
        const struct blocker *other = &known->blocker;
        if (other->cause == blocker->cause &&
            (concerns_all_requests(blocker->cause) ||
             (text_equal(other->resource, blocker->resource) &&
              text_equal(other->holder, blocker->holder) &&
              (!text_is_empty(other->resource) || !text_is_empty(other->holder) ||
               other->cause != CAUSE_INVALID_CONFIG ||
               text_equal(other->message, blocker->message)))))
            return known;
    }
    return NULL;
}

static bool still_has_work(const struct plan *plan, const char *id)
{
    FOR_EACH (item, plan->items)
        if (text_equal(item->id, id))
            return item->verdict.action != ACTION_KEEP;
    return false;
}

/* Whether the fresh look would have met this recorded blocker again, were it still there. */
static bool has_cleared(const struct snapshot *snapshot, const struct plan *plan,
                        const struct blocker *recorded)
{
    const bool names_resource = !text_is_empty(recorded->resource);
    if (frozen_steps_find(snapshot->survey.state.steps, recorded->resource) != NULL &&
        !still_has_work(plan, recorded->resource))
        return true;
    switch (recorded->cause) {
    case CAUSE_INTERRUPTED:
        return true;
    case CAUSE_SHOOT_FAILED:
    case CAUSE_PAUSED:
    case CAUSE_MISSING_CLUSTER:
    case CAUSE_UNKNOWN_PARTITION:
        return snapshot->survey.inventory != NULL;
    case CAUSE_KEY_REFUSED:
    case CAUSE_MISSING_CREDENTIALS:
        /* With something unread, the look may have used the operator's own credentials. */
        return plan->is_complete && snapshot->unread.count == 0;
    case CAUSE_ROLE_TOO_WEAK:
    case CAUSE_CLOCK_SKEW:
    case CAUSE_METAL_UNREACHABLE:
        /* The controller has its own clock and its own route, and it writes. */
        return plan->is_complete && names_resource && !still_has_work(plan, recorded->resource);
    case CAUSE_METAL_ERROR:
    case CAUSE_NO_PROGRESS:
        return plan->is_complete && !still_has_work(plan, recorded->resource);
    case CAUSE_STEP_RUNNING:
    case CAUSE_STEP_FAILED:
    case CAUSE_MISSING_RIGHT:
    case CAUSE_KUBERNETES_ERROR:
        return false;
    default:
        return plan->is_complete;
    }
}

static void add_fresh(struct arena *arena, struct seen_blockers *list,
                      const struct blocker *blocker, bool is_ahead)
{
    if (find_same(*list, blocker) == NULL)
        VECTOR_PUSH(arena, *list, (struct seen_blocker){*blocker, WITNESS_PLUGIN, is_ahead});
}

static void add_recorded(struct arena *arena, struct seen_blockers *list,
                         const struct snapshot *snapshot, const struct plan *plan)
{
    FOR_EACH (recorded, snapshot->record->state.blockers) {
        struct seen_blocker *same = find_same(*list, recorded);
        if (same == NULL && !has_cleared(snapshot, plan, recorded)) {
            VECTOR_PUSH(arena, *list, (struct seen_blocker){*recorded, WITNESS_CONTROLLER, false});
        } else if (same != NULL && same->witness == WITNESS_PLUGIN) {
            same->witness = WITNESS_BOTH;
            same->blocker.since = recorded->since;
        }
    }
}

static struct seen_blockers present_first(struct arena *arena, struct seen_blockers list)
{
    struct seen_blockers sorted = {0};
    FOR_EACH (entry, list)
        if (!entry->is_ahead)
            VECTOR_PUSH(arena, sorted, *entry);
    FOR_EACH (entry, list)
        if (entry->is_ahead)
            VECTOR_PUSH(arena, sorted, *entry);
    return sorted;
}

static bool is_due(const struct snapshot *snapshot, const struct frozen_step *step)
{
    return snapshot->standing == STANDING_DELETING ||
           (snapshot->standing == STANDING_AWAITED && step->phase == STEP_PRE_DELETE);
}

struct seen_blockers seen_blockers_collect(struct arena *arena, const struct snapshot *snapshot,
                                           const struct plan *plan, struct strings *unread)
{
    struct seen_blockers list = {0};
    FOR_EACH (outside_blocker, snapshot->outside_blockers)
        add_fresh(arena, &list, outside_blocker, false);
    if (snapshot->is_gone || snapshot->standing == STANDING_RELEASED)
        return list;
    FOR_EACH (blocker, plan->blockers) {
        const struct frozen_step *step =
            frozen_steps_find(snapshot->survey.state.steps, blocker->resource);
        if (step != NULL)
            add_fresh(arena, &list, blocker, !is_due(snapshot, step));
        /* The plugin reads Kubernetes as the operator, which says nothing about the controller. */
        else if (blocker->cause == CAUSE_MISSING_RIGHT ||
                 blocker->cause == CAUSE_KUBERNETES_ERROR || blocker->cause == CAUSE_INTERRUPTED)
            strings_add(arena, unread, blocker->message);
        else if (snapshot->standing != STANDING_MOVING)
            add_fresh(arena, &list, blocker, snapshot->standing != STANDING_DELETING);
    }
    if (snapshot->record != NULL && !phase_has_ended(snapshot->record->state.phase))
        add_recorded(arena, &list, snapshot, plan);
    return present_first(arena, list);
}
