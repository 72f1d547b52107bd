#include "intervene/skip.h"

#include "inspect/suggest.h"

#define MOST_TRIES 10

static bool check_is_known(struct arena *arena, const struct survey *survey, const char *id,
                           struct error *err)
{
    const struct plan plan = survey_plan(arena, survey);
    struct strings ids = {0};
    FOR_EACH (item, plan.items)
        strings_add(arena, &ids, item->id);
    FOR_EACH (blocker, plan.blockers)
        if (cause_can_be_skipped(blocker->cause)) {
            strings_add(arena, &ids, blocker->resource);
            strings_add(arena, &ids, blocker->holder);
        }
    /* The controller may see what we cannot. */
    FOR_EACH (entry, survey->state.ledger.resources)
        if (resource_is_left(entry))
            strings_add(arena, &ids, entry->id);
    if (strings_contain(ids, id))
        return true;
    if (!plan.is_complete)
        return FAIL(err, ERROR_NOT_FOUND, "cannot tell whether %s is in the plan: %s", id,
                    blockers_summary(arena, plan.blockers));
    const char *near = suggest_name(arena, id, ids);
    return FAIL(err, ERROR_NOT_FOUND, "%s is neither in the plan of %s nor in its way%s", id,
                target_key(arena, &survey->target),
                near != NULL ? text_format(arena, "; did you mean \"%s\"?", near) : "");
}

/* Skipping cannot be undone, and what metal-api holds will change before our turn. */
static bool check_is_timely(const struct deletion *deletion, const struct frozen_step *step,
                            struct error *err)
{
    if (step == NULL)
        return deletion->cluster.standing != STANDING_AWAITED ||
               FAIL(err, ERROR_REFUSED,
                    "the deletion of %s has not reached its teardown yet, so only a step can be "
                    "skipped",
                    deletion->key);
    return !step_is_finished(step) || FAIL(err, ERROR_REFUSED, "step %s has already ended: %s",
                                           step->id, step_state_name(step->state));
}

static bool add_skip(const struct deletion *deletion, struct skip skip, struct error *err)
{
    const struct site *site = deletion->site;
    struct cluster cluster = deletion->cluster;
    struct record_status state = {.phase = PHASE_PRE_DELETE};
    struct store *store = NULL;
    if (!cluster_open_store(site->ctx, site->actuator.kube, &cluster, &state, &store, err) ||
        (!store_has_record(store) && !store_save(store, site->ctx, &state, err)))
        return false;
    if (!store_has_record(store))
        return FAIL(
            err, ERROR_INVALID,
            "skips are kept in the Teardown record, and the CRD teardowns.metal-teardown.dev "
            "is not installed; install it, or use `abandon`");
    return store_add_skip(store, site->ctx, skip, err);
}

bool skip_record(const struct deletion *deletion, struct survey *survey, struct skip skip,
                 struct error *err)
{
    struct arena *arena = deletion->site->ctx->arena;
    if (!check_is_known(arena, survey, skip.id, err) ||
        !check_is_timely(deletion, frozen_steps_find(survey->state.steps, skip.id), err))
        return false;
    for (int tries = 1; !add_skip(deletion, skip, err); tries++)
        if (err->kind != ERROR_CONFLICT || tries == MOST_TRIES)
            return false;
    VECTOR_PUSH(arena, survey->target.skips, skip);
    return true;
}
