#include "intervene/progress.h"

#include "cmd/kubectl-teardown/view/output.h"
#include "kubeclient/object.h"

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
    progress->awaits_its_turn = cluster.standing == STANDING_AWAITED &&
                                progress->state.steps_are_frozen &&
                                frozen_steps_next(progress->state.steps, STEP_PRE_DELETE) == NULL;
    const char *request = kube_annotation(cluster.source.object, RETRY_ANNOTATION);
    progress->retry_is_blocked = !phase_has_ended(progress->state.phase) &&
                                 !text_is_empty(request) &&
                                 text_equal(progress->state.blocked_retry, request);
    return true;
}

const char *progress_line(struct arena *arena, const struct progress *progress)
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

void progress_print_change(struct arena *arena, const char *line, const char **printed)
{
    if (text_equal(line, *printed))
        return;
    *printed = text_copy(arena, line);
    print_line(stdout, COLOUR_DIM, "%s", line);
    (void)fflush(stdout);
}

static void print_ending(const struct deletion *deletion, const struct progress *progress)
{
    const struct record_status *state = &progress->state;
    if (progress->record_name == NULL || !phase_has_ended(state->phase)) {
        print_line(stdout, COLOUR_NONE,
                   "The teardown of %s has ended. No record says whether it left anything.",
                   deletion->key);
        return;
    }
    print_line(stdout, state->phase == PHASE_DONE ? COLOUR_GOOD : COLOUR_WARNING,
               "The teardown of %s ended %s. Its record is teardown/%s.", deletion->key,
               phase_name(state->phase), progress->record_name);
    FOR_EACH (entry, state->ledger.resources)
        if (resource_is_left(entry))
            print_line(stdout, COLOUR_NONE, "  left behind: %s %s (%s)",
                       item_kind_name(entry->kind), entry->id, entry->verdict.message);
    FOR_EACH (step, state->steps)
        if (step->state != STEP_SUCCEEDED)
            print_line(stdout, COLOUR_NONE, "  step %s: %s (%s)", step->id,
                       step_state_name(step->state), step->message);
    if (!state->ledger.could_look)
        print_line(stdout, COLOUR_NONE,
                   "  metal-api could not be read in full, so more may remain");
}

enum exit_status progress_conclude(const struct deletion *deletion, const struct progress *progress)
{
    if (progress->has_ended) {
        print_ending(deletion, progress);
        return EXIT_FINE;
    }
    if (progress->awaits_its_turn) {
        print_line(stdout, COLOUR_GOOD,
                   "The pre-delete steps of %s have ended. Its turn to release has not come yet.",
                   deletion->key);
        return EXIT_FINE;
    }
    print_line(stdout, COLOUR_BAD, "The teardown of %s is blocked:", deletion->key);
    FOR_EACH (blocker, progress->state.blockers)
        print_line(stdout, COLOUR_NONE, "  %s", blocker->message);
    if (progress->state.blockers.count == 0 && !text_is_empty(progress->last_error))
        print_line(stdout, COLOUR_NONE, "  %s", progress->last_error);
    print_line(stdout, COLOUR_NONE, "Next: %s",
               plugin_command(deletion->site->ctx->arena, &deletion->site->options,
                              STRINGS("explain", deletion->key)));
    return EXIT_BLOCKED;
}
