#include "cmd/kubectl-teardown/verbs.h"
#include "cmd/kubectl-teardown/view/plan.h"
#include "cmd/kubectl-teardown/view/progress.h"
#include "intervene/attempt.h"
#include "intervene/takeover.h"

static enum exit_status run(const struct invocation *invocation, struct error *err)
{
    struct arena *arena = invocation->ctx.arena;
    struct deletion deletion = {.listener = &terminal_listener};
    if (!deletion_open(&invocation->ctx, &invocation->site, invocation->operand, &deletion, err) ||
        !deletion_check_not_held(&deletion, err) || !takeover_check(deletion.site, err))
        return EXIT_ERROR;

    const struct survey survey = deletion_survey(&deletion);
    const struct plan plan = survey_plan(arena, &survey);
    plan_print(&plan, survey.state.steps, stdout);
    if (survey.target.mode == MODE_FORCE_DELETE)
        print_line(stdout, COLOUR_WARNING,
                   "This deletion is forced: it ends after one attempt, whatever is left.");
    struct progress progress;
    if (!output_confirm(invocation, text_format(arena, "Tear down %s from here?", deletion.key),
                        err) ||
        !attempt_release(&deletion, &survey, &progress, err))
        return EXIT_ERROR;
    return progress_conclude(&deletion, &progress);
}

const struct verb verb_release = {
    .name = "release",
    .operands = "CLUSTER",
    .least_operands = 1,
    .most_operands = 1,
    .flag_groups = FLAGS_CLUSTER | FLAGS_METAL | FLAGS_LEASE | FLAGS_YES,
    .summary = "Run a teardown from here while the controller is down",
    .description =
        "Shows the plan, asks, and makes one attempt with the controller's own code. It does only "
        "what it showed: anything new stops it. It refuses a cluster that is live, moving or made "
        "to wait, and exits with 3 if the teardown is blocked.\n\n"
        "It runs the policy steps that it showed, and waits for each up to its deadline. A sweep "
        "deletes only the objects that were listed.\n\n"
        "It holds the controller's lease while it writes, and refuses if a controller is renewing "
        "it. A controller that runs with --leader-election=false cannot be detected: stop it "
        "first.",
    .examples = "# Finish a deletion while the controller is down\n"
                "kubectl teardown release shoot--team--web\n"
                "# The same without a question, where no controller has ever made its lease\n"
                "kubectl teardown release web --yes --leader-election-namespace metal-teardown\n",
    .run = run,
};
