#include "cmd/kubectl-teardown/view/progress.h"

#include "cmd/kubectl-teardown/view/output.h"

static void print_wait(const char *line)
{
    print_line(stderr, COLOUR_DIM, "%s", line);
}

static void print_progress(const char *line)
{
    print_line(stdout, COLOUR_DIM, "%s", line);
    (void)fflush(stdout);
}

const struct listener terminal_listener = {print_warnings, print_wait, print_progress};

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
    if (progress->is_left_to_controller) {
        print_line(stdout, COLOUR_NONE,
                   "The controller now forces the teardown. See how it ended with: %s",
                   plugin_command(deletion->site->ctx->arena, &deletion->site->options,
                                  STRINGS("explain", deletion->key)));
        return EXIT_FINE;
    }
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
