#include "intervene/attempt.h"

#include "actuator/reconcile.h"
#include "intervene/consent.h"
#include "intervene/progress.h"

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
    const char *printed = NULL;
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
        progress_print_change(gated->arena, progress_line(ctx.arena, &progress), &printed);
        if (!context_sleep(&ctx, again_after))
            return FAIL(err, ERROR_CANCELLED, "interrupted while a step was running");
    }
}

enum exit_status attempt_here(struct deletion *deletion, struct leader *leader,
                              const struct survey *shown, enum teardown_mode mode,
                              struct error *err)
{
    const struct context *ctx = deletion->site->ctx;
    if (!deletion_refresh(deletion, err) || !deletion_check_not_held(deletion, err) ||
        !check_mode(deletion, mode, err))
        return EXIT_ERROR;
    struct consent *consent = consent_new(ctx->arena, leader);
    consent_add_bookkeeping(consent, &deletion->cluster);
    const struct plan plan = survey_plan(ctx->arena, shown);
    FOR_EACH (item, plan.items)
        consent_add_item(consent, item);
    FOR_EACH (step, shown->state.steps)
        consent_add_step(consent, step);

    struct context gated = *ctx;
    gated.gate = consent_gate(consent);
    struct error failure = {0};
    const bool succeeded = reconcile_through_steps(deletion, &gated, &failure);
    if (!succeeded && error_is_interruption(&failure)) {
        error_set(err, failure.kind, "stopped; run the command again %s: %s",
                  consent_was_exceeded(consent) ? "to see the new plan" : "to go on",
                  failure.message);
        return EXIT_ERROR;
    }
    struct progress progress;
    if (!progress_read(deletion, ctx, &progress, err)) {
        error_prefix(err, "reading how the attempt ended");
        return EXIT_ERROR;
    }
    if (!succeeded)
        progress.last_error = failure.message;
    return progress_conclude(deletion, &progress);
}
