#include "cmd/kubectl-teardown/verbs.h"
#include "cmd/kubectl-teardown/view/plan.h"
#include "cmd/kubectl-teardown/view/progress.h"
#include "intervene/attempt.h"

static void print_leftovers(const struct plan *plan)
{
    size_t count = 0;
    print_line(stdout, COLOUR_WARNING, "This will be left behind:");
    FOR_EACH (item, plan->items)
        if (item->verdict.action == ACTION_BLOCKED ||
            (item->verdict.action == ACTION_KEEP && verdict_leaves_ours(item->verdict))) {
            print_line(stdout, COLOUR_NONE, "  %s %s", item_kind_name(item->kind), item->id);
            count++;
        }
    if (!plan->is_complete)
        print_line(stdout, COLOUR_NONE,
                   "  whatever %sthe cluster holds in metal-api, which could not be read",
                   count > 0 ? "else " : "");
    else if (count == 0)
        print_line(stdout, COLOUR_NONE, "  nothing, unless a write fails");
}

static struct plan plan_without_steps(struct arena *arena, struct survey survey)
{
    survey.state.steps = (struct frozen_steps){0};
    return survey_plan(arena, &survey);
}

static void print_unfinished_steps(struct frozen_steps steps)
{
    FOR_EACH (step, steps)
        if (!step_is_finished(step))
            print_line(stdout, COLOUR_WARNING, "Step %s will be given up.", step->id);
}

static enum exit_status run(const struct invocation *invocation, struct error *err)
{
    struct arena *arena = invocation->ctx.arena;
    const char *reason = invocation->reason;
    struct deletion deletion = {.listener = &terminal_listener};
    if (!deletion_check_reason(arena, &reason, err))
        return EXIT_USAGE;
    if (!deletion_open(&invocation->ctx, &invocation->site, invocation->operand, &deletion, err) ||
        !deletion_check_can_be_forced(&deletion, err))
        return EXIT_ERROR;

    const struct survey survey = deletion_survey(&deletion);
    const struct plan plan = plan_without_steps(arena, survey);
    plan_print(&plan, (struct frozen_steps){0}, stdout);
    print_leftovers(&plan);
    print_unfinished_steps(survey.state.steps);
    if (!deletion.cluster.cluster_is_deleted)
        print_line(stdout, COLOUR_WARNING,
                   "Only its %s is being deleted. The cluster itself is not, and may still use "
                   "what is given back.",
                   deletion.cluster.source.resource->kind);
    if (!output_confirm(invocation, text_format(arena, "Abandon %s?", deletion.key), err) ||
        !deletion_abandon(&deletion, reason, err))
        return EXIT_ERROR;
    print_line(stdout, COLOUR_NONE, "Marked %s as abandoned.", deletion.key);
    struct progress progress;
    return attempt_force(&deletion, &survey, &progress, err)
               ? progress_conclude(&deletion, &progress)
               : EXIT_ERROR;
}

const struct verb verb_abandon = {
    .name = "abandon",
    .operands = "CLUSTER",
    .least_operands = 1,
    .most_operands = 1,
    .flag_groups = FLAGS_CLUSTER | FLAGS_METAL | FLAGS_LEASE | FLAGS_YES | FLAGS_REASON,
    .summary = "End a teardown whatever is left, and record what that is",
    .description =
        "The last resort, in place of stripping the finalizer. Shows what will be left, asks, and "
        "forces the teardown: one short attempt under the usual rules, then the finalizer goes. "
        "The record lists what is left and keeps --reason, which is required.\n\n"
        "If no controller renews the lease, the attempt is made from here, as by release.",
    .examples = "# Let a cluster go whose partition no longer exists\n"
                "kubectl teardown abandon shoot--team--web --reason 'partition was shut down'\n",
    .run = run,
};
