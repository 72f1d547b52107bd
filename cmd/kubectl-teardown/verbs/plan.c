#include "cmd/kubectl-teardown/view/plan.h"
#include "cmd/kubectl-teardown/verbs.h"
#include "cmd/kubectl-teardown/view/outlook.h"
#include "inspect/outlook/addresses.h"

static void print_history(struct arena *arena, const struct snapshot *snapshot)
{
    const struct record_status *state = &snapshot->record->state;
    struct table *table =
        table_new(arena, STRINGS("KIND", "ID", "ACTION", "REASON", "OUTCOME", "MESSAGE"));
    FOR_EACH (entry, state->ledger.resources)
        table_add(table, resource_is_left(entry) ? COLOUR_BAD : COLOUR_NONE,
                  STRINGS(item_kind_name(entry->kind), entry->id,
                          action_name(entry->verdict.action), reason_name(entry->verdict.reason),
                          outcome_name(entry->outcome), entry->verdict.message));
    FOR_EACH (step, state->steps)
        table_add(table, step->state == STEP_SUCCEEDED ? COLOUR_NONE : COLOUR_WARNING,
                  STRINGS(item_kind_name(ITEM_STEP), step->id, action_name(ACTION_RUN),
                          reason_name(REASON_POLICY_STEP), step_state_name(step->state),
                          step->message));
    if (state->ledger.resources.count + state->steps.count > 0) {
        table_print(table, stdout);
        putchar('\n');
    }
    print_line(stdout, COLOUR_BOLD, "%s %s. This is its record, Teardown %s: %s%s.", snapshot->key,
               record_is_of_a_cleanup(snapshot->record) ? "was a cleanup by an operator"
                                                        : "has been deleted",
               snapshot->record->name, phase_name(state->phase),
               state->is_truncated ? ", and too long to list everything" : "");
}

static void print_outlook(const struct snapshot *snapshot, const struct plan *plan)
{
    const bool blocked = snapshot_is_blocked(snapshot, plan);
    plan_print(plan, snapshot->survey.state.steps, stdout);
    preflight_print(&snapshot->preflight, stdout);
    if (plan->items.count > 0 || blocked)
        putchar('\n');
    print_line(stdout, blocked ? COLOUR_BAD : COLOUR_GOOD, "%s %s.", snapshot->key,
               snapshot_outlook(snapshot, plan));
    FOR_EACH (outside_blocker, snapshot->outside_blockers)
        if (outside_blocker->cause != CAUSE_MIGRATING)
            print_line(stdout, COLOUR_WARNING, "Outside this plan: %s", outside_blocker->message);
}

static enum exit_status plan_all(const struct invocation *invocation, struct error *err)
{
    struct site *site = NULL;
    struct outlooks outlooks;
    if (invocation->operand != NULL || invocation->from != NULL) {
        error_set(err, ERROR_INVALID, "--all takes neither a cluster nor --from");
        return EXIT_USAGE;
    }
    if (!site_open(&invocation->ctx, &invocation->site, &site, err) ||
        !outlooks_take(site, &outlooks, err))
        return EXIT_ERROR;
    print_warnings(site->unread);
    if (!print_structured(invocation->output,
                          outlooks_encode(site, outlooks, invocation->compare_stock)))
        outlooks_print(outlooks, invocation->compare_stock, invocation->output == OUTPUT_WIDE);
    if (outlooks_count(outlooks, PROSPECT_BLOCKED) > 0)
        return EXIT_BLOCKED;
    if (outlooks.saw_all_clusters && outlooks_count(outlooks, PROSPECT_UNKNOWN) == 0)
        return EXIT_FINE;
    error_set(err, ERROR_NOT_FOUND, "not every cluster could be planned");
    return EXIT_ERROR;
}

/* A comparison needs the addresses whose claims only look like the cluster's, as --all has them. */
static bool obtain(const struct invocation *invocation, struct snapshot **snapshot,
                   struct error *err)
{
    const struct context *ctx = &invocation->ctx;
    struct site *site = NULL;
    struct entry entry;
    if (!invocation->compare_stock || invocation->operand == NULL ||
        !text_is_empty(invocation->from))
        return snapshot_obtain_with_preflight(ctx, &invocation->site, invocation->operand,
                                              invocation->from, snapshot, err);
    if (!site_open(ctx, &invocation->site, &site, err) ||
        !site_find(site, invocation->operand, &entry, err))
        return false;
    site->address_lists = address_lists_new(ctx->arena);
    *snapshot = snapshot_take_with_preflight(site, entry);
    return !context_is_cancelled(ctx) || FAIL(err, ERROR_CANCELLED, "interrupted");
}

static enum exit_status plan_one(const struct invocation *invocation, struct error *err)
{
    struct arena *arena = invocation->ctx.arena;
    struct snapshot *snapshot = NULL;
    if (!obtain(invocation, &snapshot, err))
        return invocation->operands.count == 0 && text_is_empty(invocation->from) ? EXIT_USAGE
                                                                                  : EXIT_ERROR;
    print_warnings(snapshot->unread);
    const struct plan plan = snapshot_plan(arena, snapshot);
    if (!snapshot_check_plan(snapshot, &plan, err))
        return EXIT_ERROR;
    const struct stock_comparison stock = snapshot_compare_stock(arena, snapshot, &plan);
    json *document = snapshot_encode_plan(arena, snapshot, &plan);
    if (invocation->compare_stock)
        stock_comparison_encode(&stock, document);
    if (!print_structured(invocation->output, document)) {
        if (snapshot_is_history(snapshot))
            print_history(arena, snapshot);
        else
            print_outlook(snapshot, &plan);
        if (invocation->compare_stock)
            stock_comparison_print(&stock);
    }
    return snapshot_is_blocked(snapshot, &plan) ? EXIT_BLOCKED : EXIT_FINE;
}

static enum exit_status run(const struct invocation *invocation, struct error *err)
{
    return (invocation->all ? plan_all : plan_one)(invocation, err);
}

const struct verb verb_plan = {
    .name = "plan",
    .operands = "CLUSTER",
    .most_operands = 1,
    .flag_groups = FLAGS_CLUSTER | FLAGS_METAL | FLAGS_LEASE | FLAGS_OUTPUT | FLAGS_FROM |
                   FLAGS_ALL | FLAGS_STOCK,
    .summary = "Show what a teardown would do, and why",
    .description =
        "Runs the controller's own planner and prints every action with its reason. It writes "
        "nothing, and exits with 3 if the plan is blocked, or if a policy step would fail the "
        "checks of `check --for`.\n\n"
        "For a live cluster it tells whether the cluster would delete cleanly once its machines "
        "are gone. For a deleted one it prints the resources in its record.\n\n"
        "With --all in place of CLUSTER it prints one row for each cluster here, and exits with 3 "
        "if any is blocked. --compare-stock adds what provider-metal's stock controller would "
        "take, leak, wipe "
        "or stick on.",
    .examples = "# Would this cluster delete cleanly?\n"
                "kubectl teardown plan shoot--team--shop\n"
                "\n"
                "# The plan for a script\n"
                "kubectl teardown plan shoot--team--shop -o json\n"
                "\n"
                "# Every cluster here, and what the stock controller would do differently\n"
                "kubectl teardown plan --all --compare-stock\n"
                "\n"
                "# The plan from a snapshot, with no access to the cluster\n"
                "kubectl teardown plan --from shop.json\n",
    .run = run,
};
