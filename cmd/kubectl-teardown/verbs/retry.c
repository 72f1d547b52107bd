#include "cmd/kubectl-teardown/verbs.h"
#include "cmd/kubectl-teardown/view/output.h"
#include "cmd/kubectl-teardown/view/progress.h"

/* The controller may have been quicker than the operator. */
static bool tell_if_done(const struct invocation *invocation)
{
    const struct record *record =
        progress_find_done(&invocation->ctx, &invocation->site, invocation->operand);
    if (record != NULL)
        print_line(stdout, COLOUR_GOOD,
                   "The teardown of %s has already ended Done. Its record is teardown/%s.",
                   target_key(invocation->ctx.arena, &record->target), record->name);
    return record != NULL;
}

static enum exit_status run(const struct invocation *invocation, struct error *err)
{
    struct deletion deletion = {.listener = &terminal_listener,
                                .reloads_policies = invocation->reload_policies};
    if (!deletion_open_for_steps(&invocation->ctx, &invocation->site, invocation->operand,
                                 &deletion, err) ||
        !deletion_wake_controller(&deletion, err))
        return invocation->wait && tell_if_done(invocation) ? EXIT_FINE : EXIT_ERROR;
    print_line(stdout, COLOUR_NONE, "Asked the controller for an attempt on %s%s.", deletion.key,
               deletion.reloads_policies ? ", with today's policies" : "");
    if (!invocation->wait)
        return EXIT_FINE;
    struct progress progress;
    return progress_follow(&deletion, invocation->timeout, &progress, err)
               ? progress_conclude(&deletion, &progress)
               : EXIT_ERROR;
}

const struct verb verb_retry = {
    .name = "retry",
    .operands = "CLUSTER",
    .least_operands = 1,
    .most_operands = 1,
    .flag_groups = FLAGS_CLUSTER | FLAGS_LEASE | FLAGS_WAIT | FLAGS_RELOAD,
    .summary = "Have the controller make an attempt now",
    .description =
        "Starts an attempt at a cluster's teardown without waiting for the next one. With --wait "
        "it follows that attempt, and exits with 0 when the teardown has ended, with 3 when it is "
        "blocked again, and with 1 after --timeout. A teardown that has already ended Done gives "
        "0 too.\n\n"
        "A deletion keeps its policy steps as they were when it began. --reload-policies replaces "
        "the unfinished ones by today's definitions, and deletes what a replaced step has "
        "created.",
    .examples = "# Try again after freeing the address that was in the way\n"
                "kubectl teardown retry shoot--team--web --wait\n\n"
                "# Try again after mending a policy\n"
                "kubectl teardown retry shoot--team--web --reload-policies --wait\n",
    .run = run,
};
