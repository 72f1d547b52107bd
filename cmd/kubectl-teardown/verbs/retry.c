#include "cmd/kubectl-teardown/verbs.h"
#include "cmd/kubectl-teardown/view/output.h"
#include "intervene/progress.h"

#define POLL_PERIOD 250

static bool pause_or_give_up(const struct deletion *deletion, millis began, millis timeout,
                             struct error *err)
{
    const struct context *ctx = deletion->site->ctx;
    if (context_monotonic(ctx) - began >= timeout)
        return FAIL(err, ERROR_TRANSIENT, "timed out after %s; the request for an attempt stands",
                    duration_format(ctx->arena, timeout));
    return context_sleep(ctx, POLL_PERIOD) ||
           FAIL(err, ERROR_CANCELLED, "interrupted; the request for an attempt stands");
}

static enum exit_status follow(const struct deletion *deletion, millis timeout, struct error *err)
{
    const struct context *outer = deletion->site->ctx;
    const millis began = context_monotonic(outer);
    const char *printed = NULL;
    bool was_blocked = false;
    do {
        SCOPED_CONTEXT(ctx, outer);
        struct progress progress;
        const char *line = NULL;
        if (progress_read(deletion, &ctx, &progress, err)) {
            /* Without a record the reason is on the object, which is written a moment later. */
            const bool has_reason = progress.record_name != NULL || was_blocked;
            if (progress.has_ended || progress.awaits_its_turn ||
                (progress.retry_is_blocked && has_reason))
                return progress_conclude(deletion, &progress);
            was_blocked = progress.retry_is_blocked;
            line = progress_line(ctx.arena, &progress);
        } else if (err->kind == ERROR_TRANSIENT || err->kind == ERROR_UNREACHABLE) {
            line = text_format(ctx.arena, "Cannot see the progress: %s", err->message);
        } else {
            return EXIT_ERROR;
        }
        progress_print_change(outer->arena, line, &printed);
    } while (pause_or_give_up(deletion, began, timeout, err));
    return EXIT_ERROR;
}

static enum exit_status run(const struct invocation *invocation, struct error *err)
{
    struct deletion deletion;
    if (!deletion_open_for_steps(invocation, &deletion, err) ||
        !deletion_wake_controller(&deletion, err))
        return EXIT_ERROR;
    print_line(stdout, COLOUR_NONE, "Asked the controller for an attempt on %s.", deletion.key);
    if (!invocation->wait)
        return EXIT_FINE;
    if (deletion.cluster.holds.count > 0)
        return progress_conclude(&deletion,
                                 &(struct progress){.state.blockers = deletion.cluster.holds});
    return follow(&deletion, invocation->timeout, err);
}

const struct verb verb_retry = {
    .name = "retry",
    .operands = "CLUSTER",
    .least_operands = 1,
    .most_operands = 1,
    .flag_groups = FLAGS_CLUSTER | FLAGS_LEASE | FLAGS_WAIT,
    .summary = "Have the controller make an attempt now",
    .description =
        "Starts an attempt at a cluster's teardown without waiting for the next one. With --wait "
        "it\n"
        "follows that attempt, and exits with 0 when the teardown has ended, with 3 when it is\n"
        "blocked again, and with 1 after --timeout.",
    .examples = "# Try again after freeing the address that was in the way\n"
                "kubectl teardown retry shoot--team--web --wait\n",
    .run = run,
};
