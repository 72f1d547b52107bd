#include "cmd/kubectl-teardown/verbs.h"
#include "cmd/kubectl-teardown/view/output.h"
#include "inspect/suggest.h"
#include "intervene/deletion.h"

#define MOST_TRIES 10

static bool check_is_known(struct arena *arena, const struct survey *survey, const char *id,
                           struct error *err)
{
    const struct plan plan = survey_plan(arena, survey);
    struct strings ids = {0};
    FOR_EACH (item, plan.items)
        strings_add(arena, &ids, item->id);
    FOR_EACH (blocker, plan.blockers)
        if (cause_can_be_skipped(blocker->cause)) {
            strings_add(arena, &ids, blocker->resource);
            strings_add(arena, &ids, blocker->holder);
        }
    /* The controller may see what we cannot. */
    FOR_EACH (entry, survey->state.ledger.resources)
        if (resource_is_left(entry))
            strings_add(arena, &ids, entry->id);
    if (strings_contain(ids, id))
        return true;
    if (!plan.is_complete)
        return FAIL(err, ERROR_NOT_FOUND, "cannot tell whether %s is in the plan: %s", id,
                    blockers_summary(arena, plan.blockers));
    const char *near = suggest_name(arena, id, ids);
    return FAIL(err, ERROR_NOT_FOUND, "%s is neither in the plan of %s nor in its way%s", id,
                target_key(arena, &survey->target),
                near != NULL ? text_format(arena, "; did you mean \"%s\"?", near) : "");
}

/* Skipping cannot be undone, and what metal-api holds will change before our turn. */
static bool check_is_timely(const struct deletion *deletion, const struct frozen_step *step,
                            struct error *err)
{
    if (step == NULL)
        return deletion->cluster.standing != STANDING_AWAITED ||
               FAIL(err, ERROR_REFUSED,
                    "the deletion of %s has not reached its teardown yet, so only a step can be "
                    "skipped",
                    deletion->key);
    return !step_is_finished(step) || FAIL(err, ERROR_REFUSED, "step %s has already ended: %s",
                                           step->id, step_state_name(step->state));
}

static bool add_skip(const struct deletion *deletion, struct skip skip, struct error *err)
{
    const struct site *site = deletion->site;
    struct cluster cluster = deletion->cluster;
    struct record_status state = {.phase = PHASE_PRE_DELETE};
    struct store *store = NULL;
    if (!cluster_open_store(site->ctx, site->actuator.kube, &cluster, &state, &store, err) ||
        (!store_has_record(store) && !store_save(store, site->ctx, &state, err)))
        return false;
    if (!store_has_record(store))
        return FAIL(
            err, ERROR_INVALID,
            "skips are kept in the Teardown record, and the CRD teardowns.metal-teardown.dev "
            "is not installed; install it, or use `abandon`");
    return store_add_skip(store, site->ctx, skip, err);
}

static bool record_skip(const struct deletion *deletion, struct skip skip, struct error *err)
{
    for (int tries = 1; !add_skip(deletion, skip, err); tries++)
        if (err->kind != ERROR_CONFLICT || tries == MOST_TRIES)
            return false;
    return true;
}

static void print_what_remains(const struct deletion *deletion, struct survey survey,
                               struct skip skip)
{
    struct arena *arena = deletion->site->ctx->arena;
    VECTOR_PUSH(arena, survey.target.skips, skip);
    const struct plan plan = survey_plan(arena, &survey);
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
    struct skip skip = {.id = invocation->operands.items[1]};
    struct deletion deletion;
    if (!require_reason(invocation, &skip.reason, err))
        return EXIT_USAGE;
    if (!deletion_open_for_steps(invocation, &deletion, err))
        return EXIT_ERROR;
    const struct survey survey = deletion_survey(&deletion);
    const struct frozen_step *step = frozen_steps_find(survey.state.steps, skip.id);
    if (!check_is_known(invocation->ctx.arena, &survey, skip.id, err) ||
        !check_is_timely(&deletion, step, err) || !record_skip(&deletion, skip, err))
        return EXIT_ERROR;
    if (step != NULL)
        print_line(stdout, COLOUR_NONE, "Skipped step %s. What it would have removed stays.",
                   skip.id);
    else
        print_line(
            stdout, COLOUR_NONE,
            "Skipped %s. A teardown that leaves something of the cluster's behind ends Abandoned.",
            skip.id);
    if (deletion.cluster.standing == STANDING_DELETING)
        print_what_remains(&deletion, survey, skip);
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
        "Notes in the Teardown record that ID, as plan or explain prints it, is to be left alone,\n"
        "and starts an attempt. The teardown then ends Abandoned, and its record stays.\n"
        "\n"
        "Machines still come first: while one is allocated, skipped or not, nothing is given "
        "back.\n"
        "A skipped address still blocks the network that it is in.\n"
        "\n"
        "ID may be a policy step, as POLICY/STEP, from the first sign of the deletion on.",
    .examples =
        "# Leave an address that metal-api will not free\n"
        "kubectl teardown skip shoot--team--web 203.0.113.7 --reason 'free fails, ticket 4711'\n",
    .run = run,
};
