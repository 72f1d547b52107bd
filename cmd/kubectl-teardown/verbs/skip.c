#include "intervene/skip.h"
#include "cmd/kubectl-teardown/verbs.h"
#include "cmd/kubectl-teardown/view/output.h"
#include "cmd/kubectl-teardown/view/progress.h"

static void print_what_remains(const struct deletion *deletion, const struct survey *survey,
                               struct skip skip)
{
    struct arena *arena = deletion->site->ctx->arena;
    const struct plan plan = survey_plan(arena, survey);
    if (plan.blockers.count > 0)
        print_line(stdout, COLOUR_WARNING, "Still in the way:");
    FOR_EACH (blocker, plan.blockers)
        print_line(stdout, COLOUR_NONE, "  %s", blocker->message);
    if (blockers_have(plan.blockers, CAUSE_MACHINE_ALLOCATED))
        print_line(stdout, COLOUR_NONE,
                   "Machines come first: while one is allocated, skipped or not, no address or "
                   "network is given back.");
    FOR_EACH (blocker, plan.blockers)
        if (text_equal(blocker->holder, skip.id) && !text_is_empty(blocker->resource) &&
            blocker->cause != CAUSE_AMBIGUOUS_ID)
            print_line(stdout, COLOUR_NONE,
                       "A skipped %s still blocks its network. To leave that behind too: %s",
                       blocker->cause == CAUSE_MACHINE_ALLOCATED ? "machine" : "address",
                       plugin_command(arena, &deletion->site->options,
                                      STRINGS("skip", deletion->key, blocker->resource, "--reason",
                                              skip.reason)));
}

static enum exit_status run(const struct invocation *invocation, struct error *err)
{
    struct skip skip = {.id = invocation->operands.items[1], .reason = invocation->reason};
    struct deletion deletion = {.listener = &terminal_listener};
    if (!deletion_check_reason(invocation->ctx.arena, &skip.reason, err))
        return EXIT_USAGE;
    if (!deletion_open_for_steps(&invocation->ctx, &invocation->site, invocation->operand,
                                 &deletion, err))
        return EXIT_ERROR;
    struct survey survey = deletion_survey(&deletion);
    if (!skip_record(&deletion, &survey, skip, err))
        return EXIT_ERROR;
    if (frozen_steps_find(survey.state.steps, skip.id) != NULL)
        print_line(stdout, COLOUR_NONE, "Skipped step %s. What it would have removed stays.",
                   skip.id);
    else
        print_line(
            stdout, COLOUR_NONE,
            "Skipped %s. A teardown that leaves something of the cluster's behind ends Abandoned.",
            skip.id);
    if (deletion.cluster.standing == STANDING_DELETING)
        print_what_remains(&deletion, &survey, skip);
    if (deletion_wake_controller(&deletion, err))
        return EXIT_FINE;
    error_prefix(err, "the skip is recorded, but waits for the controller's next attempt");
    return EXIT_ERROR;
}

const struct verb verb_skip = {
    .name = "skip",
    .operands = "CLUSTER ID",
    .least_operands = 2,
    .most_operands = 2,
    .flag_groups = FLAGS_CLUSTER | FLAGS_METAL | FLAGS_LEASE | FLAGS_REASON,
    .summary = "Leave one resource or step behind, so that the rest can finish",
    .description =
        "Notes in the Teardown record that ID, as plan or explain prints it, is to be left alone, "
        "and starts an attempt. The teardown then ends Abandoned, and its record stays and keeps "
        "--reason, which is required. `unskip` takes a skip back, also after the teardown has "
        "ended.\n\n"
        "Machines still come first: while one is allocated, skipped or not, nothing is given "
        "back. A skipped address still blocks the network that it is in.\n\n"
        "ID may be a policy step, as POLICY/STEP, from the first sign of the deletion on.",
    .examples =
        "# Leave an address that metal-api will not free\n"
        "kubectl teardown skip shoot--team--web 203.0.113.7 --reason 'free fails, ticket 4711'\n",
    .run = run,
};
