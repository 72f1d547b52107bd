#include "intervene/attempt.h"

#include "actuator/reconcile.h"
#include "intervene/consent.h"
#include "intervene/takeover.h"

static bool check_mode(const struct deletion *deletion, enum teardown_mode mode, struct error *err)
{
    struct cluster recorded = deletion->cluster;
    struct record_status state = {0};
    struct store *store = NULL;
    if (!cluster_open_store(deletion->site->ctx, deletion->site->actuator.kube, &recorded, &state,
                            &store, err))
        return false;
    return recorded.target.mode == mode ||
           FAIL(err, ERROR_CONFLICT,
                "whether the deletion of %s is forced has changed; run the command again",
                deletion->key);
}

/* Repeats the attempt while all it waits for is a running step, which has a deadline. */
static bool reconcile_through_steps(const struct deletion *deletion, const struct context *gated,
                                    struct error *err)
{
    const char *told = NULL;
    for (;;) {
        SCOPED_CONTEXT(ctx, gated);
        struct progress progress;
        millis again_after = 0;
        if (!teardown_reconcile(deletion->provider, &ctx, deletion->key, &again_after, err))
            return false;
        if (again_after == 0)
            return true;
        if (!progress_read(deletion, &ctx, &progress, err))
            return false;
        if (progress.has_ended || !blockers_have(progress.state.blockers, CAUSE_STEP_RUNNING))
            return true;
        progress_tell(deletion, &progress, &told);
        if (!context_sleep(&ctx, again_after))
            return FAIL(err, ERROR_CANCELLED, "interrupted while a step was running");
    }
}

static bool attempt_here(struct deletion *deletion, struct leader *leader,
                         const struct survey *shown, enum teardown_mode mode,
                         struct progress *progress, struct error *err)
{
    const struct context *ctx = deletion->site->ctx;
    if (!deletion_refresh(deletion, err) || !deletion_check_not_held(deletion, err) ||
        !check_mode(deletion, mode, err))
        return false;
    struct consent *consent = consent_to_teardown(ctx->arena, &deletion->cluster, shown);
    consent->leader = leader;

    struct context gated = *ctx;
    gated.gate = &consent->gate;
    struct error failure = {0};
    const bool succeeded = reconcile_through_steps(deletion, &gated, &failure);
    if (!succeeded && error_is_interruption(&failure))
        return FAIL(err, failure.kind, "stopped; run the command again %s: %s",
                    consent->was_exceeded ? "to see the new plan" : "to go on", failure.message);
    if (!progress_read(deletion, ctx, progress, err))
        return WRAP(err, "reading how the attempt ended");
    if (!succeeded)
        progress->last_error = text_copy(ctx->arena, failure.message);
    return true;
}

bool attempt_release(struct deletion *deletion, const struct survey *shown,
                     struct progress *progress, struct error *err)
{
    struct leader *leader = NULL;
    if (!takeover_begin(deletion, &leader, err))
        return false;
    const bool succeeded = attempt_here(deletion, leader, shown, shown->target.mode, progress, err);
    takeover_end(deletion, leader);
    return succeeded;
}

bool attempt_force(struct deletion *deletion, const struct survey *shown, struct progress *progress,
                   struct error *err)
{
    struct leader *leader = NULL;
    /* Even a lease that looks fresh may be a dead controller's; only a renewal tells. */
    if (takeover_begin(deletion, &leader, err)) {
        const bool succeeded =
            attempt_here(deletion, leader, shown, MODE_FORCE_DELETE, progress, err);
        takeover_end(deletion, leader);
        return succeeded;
    }
    *progress = (struct progress){.is_left_to_controller = true};
    return err->kind == ERROR_CONFLICT ||
           site_find_lease(deletion->site).presence == CONTROLLER_ACTIVE ||
           WRAP(err,
                "%s is marked as abandoned, which any controller will act on, but it cannot be "
                "finished from here",
                deletion->key);
}
