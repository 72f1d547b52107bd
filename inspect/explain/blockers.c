#include "inspect/explain/blockers.h"

#include "inspect/explain/provider_network.h"

const char *witness_name(enum witness witness)
{
    static const char *const names[] = {"Plugin", "Controller", "Both"};
    return names[witness];
}

static struct seen_blocker *find_same(struct seen_blockers list, const struct blocker *blocker)
{
    FOR_EACH (known, list) {
        const struct blocker *other = &known->blocker;
        if (other->cause == blocker->cause &&
            (cause_topic(blocker->cause) == ABOUT_ACCESS || blocker->cause == CAUSE_PROVIDER_HOLD ||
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
    const bool is_done = !still_has_work(plan, recorded->resource);
    const bool is_over[] = {
        [OVER_ALWAYS] = true,
        [OVER_IF_READ] = snapshot->survey.inventory != NULL,
        [OVER_IF_PLANNED] = plan->is_complete,
        [OVER_IF_ALL_READ] = plan->is_complete && snapshot->unread.count == 0,
        [OVER_IF_DONE] = plan->is_complete && is_done,
        [OVER_IF_NAMED_DONE] = plan->is_complete && is_done && !text_is_empty(recorded->resource),
        [OVER_NEVER] = false,
    };
    return is_over[cause_end(recorded->cause)] ||
           (is_done && frozen_steps_find(snapshot->survey.state.steps, recorded->resource) != NULL);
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
    struct blocker in_use;
    if (provider_network_is_in_use(arena, snapshot, &in_use))
        add_fresh(arena, &list, &in_use, false);
    if (snapshot->is_gone || snapshot->standing == STANDING_RELEASED)
        return list;
    /* Only the other controller's own status says whether these hold it up. */
    const bool has_rival = snapshot_has_rival(snapshot);
    FOR_EACH (blocker, plan->blockers) {
        const struct frozen_step *step =
            frozen_steps_find(snapshot->survey.state.steps, blocker->resource);
        if (step != NULL)
            add_fresh(arena, &list, blocker, has_rival || !is_due(snapshot, step));
        /* The plugin reads Kubernetes as the operator, which says nothing about the controller. */
        else if (blocker->cause == CAUSE_MISSING_RIGHT ||
                 blocker->cause == CAUSE_KUBERNETES_ERROR || blocker->cause == CAUSE_INTERRUPTED)
            strings_add(arena, unread, blocker->message);
        else if (snapshot->standing != STANDING_MOVING)
            add_fresh(arena, &list, blocker, has_rival || snapshot->standing != STANDING_DELETING);
    }
    if (!has_rival && snapshot->record != NULL && !phase_has_ended(snapshot->record->state.phase))
        add_recorded(arena, &list, snapshot, plan);
    return present_first(arena, list);
}
