#include "intervene/progress.h"

#include "actuator/steps.h"
#include "inspect/dossier.h"
#include "kubeclient/object.h"

#define POLL_PERIOD 250

bool progress_read(const struct deletion *deletion, const struct context *ctx,
                   struct progress *progress, struct error *err)
{
    struct cluster fresh;
    struct cluster cluster = deletion->cluster;
    struct store *store = NULL;
    *progress = (struct progress){.has_ended = true};
    /* The object comes first: by the time it is let go, the record has its last word. */
    if (provider_resolve(deletion->provider, ctx, deletion->key, &fresh, err)) {
        if (text_equal(kube_uid(fresh.source.object), kube_uid(cluster.source.object))) {
            cluster = fresh;
            progress->has_ended = !kube_has_finalizer(fresh.source.object, fresh.source.finalizer);
            progress->last_error = fresh.last_error;
        }
    } else if (err->kind != ERROR_NOT_FOUND) {
        return false;
    }
    if (!cluster_open_store(ctx, deletion->site->actuator.kube, &cluster, &progress->state, &store,
                            err))
        return false;
    if (store_has_record(store))
        progress->record_name = record_name(ctx->arena, &cluster.target.source);
    const char *reload = kube_annotation(cluster.source.object, RELOAD_ANNOTATION);
    progress->has_reloaded =
        deletion->reloads_policies && text_equal(progress->state.reload.request, reload);
    progress->awaits_its_turn = cluster.standing == STANDING_AWAITED &&
                                progress->has_reloaded == deletion->reloads_policies &&
                                progress->state.steps_are_frozen &&
                                frozen_steps_next(progress->state.steps, STEP_PRE_DELETE) == NULL;
    const char *request = kube_annotation(cluster.source.object, RETRY_ANNOTATION);
    progress->retry_is_blocked = !phase_has_ended(progress->state.phase) &&
                                 !text_is_empty(request) &&
                                 text_equal(progress->state.blocked_retry, request);
    return true;
}

const struct record *progress_find_done(const struct context *ctx,
                                        const struct site_options *options, const char *name)
{
    struct site *site = NULL;
    struct dossier dossier;
    struct error unknown;
    if (!site_open(ctx, options, &site, &unknown) || !dossier_open(site, name, &dossier, &unknown))
        return NULL;
    const struct record *record = dossier.entry.record;
    if (dossier.entry.provider != NULL && dossier.entry.standing != STANDING_RELEASED)
        return NULL;
    if (record != NULL && record_is_of_a_cleanup(record)) {
        record = NULL;
        FOR_EACH (earlier, dossier.records)
            record = record_is_of_a_cleanup(earlier) ? record : earlier;
    }
    return record != NULL && record->state.phase == PHASE_DONE ? record : NULL;
}

static const char *progress_line(struct arena *arena, const struct progress *progress)
{
    if (progress->record_name == NULL)
        return text_is_empty(progress->last_error)
                   ? "Waiting for the attempt"
                   : text_format(arena, "Waiting for the attempt; the last one said: %s",
                                 progress->last_error);
    if (phase_has_ended(progress->state.phase) && !text_is_empty(progress->last_error))
        return text_format(arena, "%s, but the finalizer is still there: %s",
                           phase_name(progress->state.phase), progress->last_error);
    FOR_EACH (blocker, progress->state.blockers)
        if (blocker->cause == CAUSE_STEP_RUNNING)
            return text_format(arena, "%s: %s", phase_name(progress->state.phase),
                               blocker->message);
    size_t done = 0;
    size_t left = 0;
    FOR_EACH (entry, progress->state.ledger.resources) {
        done += entry->outcome == OUTCOME_DONE;
        left += resource_is_left(entry);
    }
    return text_format(arena, "%s: %zu given back, %zu left", phase_name(progress->state.phase),
                       done, left);
}

static void tell_change(const struct deletion *deletion, const char *line, const char **told)
{
    if (text_equal(line, *told))
        return;
    *told = text_copy(deletion->site->ctx->arena, line);
    deletion->listener->progress(line);
}

void progress_tell(const struct deletion *deletion, const struct progress *progress,
                   const char **told)
{
    SCOPED_ARENA(arena);
    tell_change(deletion, progress_line(arena, progress), told);
}

static bool pause_or_give_up(const struct context *ctx, millis began, millis timeout,
                             struct error *err)
{
    if (context_monotonic(ctx) - began >= timeout)
        return FAIL(err, ERROR_TRANSIENT, "timed out after %s; the request for an attempt stands",
                    duration_format(ctx->arena, timeout));
    return context_sleep(ctx, POLL_PERIOD) ||
           FAIL(err, ERROR_CANCELLED, "interrupted; the request for an attempt stands");
}

bool progress_follow(const struct deletion *deletion, millis timeout, struct progress *progress,
                     struct error *err)
{
    const struct context *outer = deletion->site->ctx;
    const millis began = context_monotonic(outer);
    const char *told = NULL;
    bool was_blocked = false, had_reloaded = false;
    *progress = (struct progress){.state.blockers = deletion->cluster.holds};
    if (deletion->cluster.holds.count > 0)
        return true;
    do {
        SCOPED_CONTEXT(ctx, outer);
        if (progress_read(deletion, &ctx, progress, err)) {
            if (progress->has_reloaded && !had_reloaded)
                deletion->listener->progress(text_format(ctx.arena, "Reloaded the policies: %s",
                                                         progress->state.reload.message));
            had_reloaded = progress->has_reloaded;
            /* Without a record the reason is on the object, which is written a moment later. */
            const bool has_reason = progress->record_name != NULL || was_blocked;
            if (progress->has_ended || progress->awaits_its_turn ||
                (progress->retry_is_blocked && has_reason)) {
                arena_keep(outer->arena, ctx.arena);
                return true;
            }
            was_blocked = progress->retry_is_blocked;
            progress_tell(deletion, progress, &told);
        } else if (err->kind == ERROR_TRANSIENT || err->kind == ERROR_UNREACHABLE) {
            tell_change(deletion,
                        text_format(ctx.arena, "Cannot see the progress: %s", err->message), &told);
        } else {
            return false;
        }
    } while (pause_or_give_up(outer, began, timeout, err));
    return false;
}
