#include "cmd/kubectl-teardown/verbs.h"
#include "cmd/kubectl-teardown/view/plan.h"
#include "intervene/attempt.h"
#include "intervene/takeover.h"

/* Abandoning overrides a failed cluster, but not a pause. */
static bool check_can_be_forced(const struct deletion *deletion, struct error *err)
{
    FOR_EACH (hold, deletion->cluster.holds)
        if (hold->cause != CAUSE_SHOOT_FAILED)
            return deletion_check_not_held(deletion, err);
    return true;
}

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

static enum exit_status leave_to_controller(const struct deletion *deletion)
{
    print_line(stdout, COLOUR_NONE,
               "The controller now forces the teardown. See how it ended with: %s",
               plugin_command(deletion->site->ctx->arena, &deletion->site->options,
                              STRINGS("explain", deletion->key)));
    return EXIT_FINE;
}

static enum exit_status force(struct deletion *deletion, const struct survey *shown,
                              struct error *err)
{
    const struct site *site = deletion->site;
    struct leader *leader = NULL;
    /* Even a lease that looks fresh may be a dead controller's; only a renewal tells. */
    if (takeover_begin(site, &leader, err)) {
        const enum exit_status status =
            attempt_here(deletion, leader, shown, MODE_FORCE_DELETE, err);
        takeover_end(site, leader);
        return status;
    }
    if (err->kind == ERROR_CONFLICT || site_find_lease(site).presence == CONTROLLER_ACTIVE)
        return leave_to_controller(deletion);
    error_prefix(err,
                 "%s is marked as abandoned, which any controller will act on, but it cannot be "
                 "finished from here",
                 deletion->key);
    return EXIT_ERROR;
}

static enum exit_status run(const struct invocation *invocation, struct error *err)
{
    struct arena *arena = invocation->ctx.arena;
    const char *reason = NULL;
    struct deletion deletion;
    if (!require_reason(invocation, &reason, err))
        return EXIT_USAGE;
    if (!deletion_open(invocation, &deletion, err) || !check_can_be_forced(&deletion, err))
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
        !deletion_refresh(&deletion, err) || !check_can_be_forced(&deletion, err) ||
        !deletion_annotate(&deletion, ABANDON_ANNOTATION, reason, err))
        return EXIT_ERROR;
    print_line(stdout, COLOUR_NONE, "Marked %s as abandoned.", deletion.key);
    return force(&deletion, &survey, err);
}

const struct verb verb_abandon = {
    .name = "abandon",
    .operands = "CLUSTER",
    .least_operands = 1,
    .most_operands = 1,
    .flag_groups = FLAGS_CLUSTER | FLAGS_METAL | FLAGS_LEASE | FLAGS_YES | FLAGS_REASON,
    .summary = "End a teardown whatever is left, and record what that is",
    .description =
        "The last resort, in place of stripping the finalizer. Shows what will be left, asks, and\n"
        "forces the teardown: one short attempt under the usual rules, then the finalizer goes.\n"
        "The record keeps --reason and lists what is left.\n"
        "\n"
        "If no controller renews the lease, the attempt is made from here, as by release.",
    .examples = "# Let a cluster go whose partition no longer exists\n"
                "kubectl teardown abandon shoot--team--web --reason 'partition was shut down'\n",
    .run = run,
};
