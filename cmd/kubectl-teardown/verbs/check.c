#include <signal.h>

#include "cmd/kubectl-teardown/verbs.h"
#include "cmd/kubectl-teardown/view/plan.h"
#include "inspect/review.h"

/* There is nothing to undo, so a signal may end it anywhere, also while it parses. */
static bool yield_to_signals(const struct context *ctx, struct error *err)
{
    (void)signal(SIGTERM, SIG_DFL);
    (void)signal(SIGINT, SIG_DFL);
    return !context_is_cancelled(ctx) || FAIL(err, ERROR_CANCELLED, "interrupted");
}

static bool open_preflight(const struct invocation *invocation, struct preflight **preflight,
                           struct error *err)
{
    struct site *site = NULL;
    struct entry entry;
    return site_open(&invocation->ctx, &invocation->site, &site, err) &&
           site_find(site, invocation->for_cluster, &entry, err) &&
           preflight_open(site, entry, preflight, err);
}

static enum colour colour_of(const struct remark *remark)
{
    if (remark->kind == REMARK_NOTE)
        return COLOUR_NONE;
    return remark->kind == REMARK_VALID ? COLOUR_GOOD : COLOUR_BAD;
}

static enum exit_status run(const struct invocation *invocation, struct error *err)
{
    struct preflight *preflight = NULL;
    if (!yield_to_signals(&invocation->ctx, err) ||
        (invocation->for_cluster != NULL && !open_preflight(invocation, &preflight, err)))
        return EXIT_ERROR;
    struct review review;
    const bool passed =
        review_policies(invocation->ctx.arena, invocation->operand, preflight, &review, err);
    FOR_EACH (remark, review.remarks)
        if (remark->kind == REMARK_WARNING)
            print_warnings(STRINGS(remark->text));
        else
            print_line(stdout, colour_of(remark), "%s", remark->text);
    if (preflight != NULL)
        missing_rules_print(preflight_missing_rules(preflight), stdout);
    return passed ? EXIT_FINE : EXIT_ERROR;
}

const struct verb verb_check = {
    .name = "check",
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .flag_groups = FLAGS_CLUSTER | FLAGS_LEASE | FLAGS_FOR,
    .summary = "Validate TeardownPolicies and OrphanRules",
    .description =
        "Check each TeardownPolicy and OrphanRule in a YAML or JSON file, or with - in standard "
        "input, as the API server and the controller would. Each problem is printed with its "
        "line, and it then exits with 1. A step that keeps to one cluster on Gardener, but not on "
        "Cluster API, gets a warning. Other kinds are ignored, and no cluster is needed.\n\n"
        "With --for it also asks the API servers, and changes nothing: it tries each hook as a "
        "dry run, prints the rights that the controller lacks, and lists what a rule would adopt "
        "and delete.",
    .examples = "# A file\nkubectl teardown check policy.yaml\n"
                "# Would it work for this cluster?\nkubectl teardown check policy.yaml --for "
                "shoot--team--shop\n"
                "# What a chart renders\nhelm template ./platform | kubectl teardown check -\n",
    .run = run,
};
