#include "cmd/kubectl-teardown/verbs.h"
#include "cmd/kubectl-teardown/view/output.h"
#include "inspect/review.h"

static enum exit_status run(const struct invocation *invocation, struct error *err)
{
    struct review review;
    const bool passed = review_policies(invocation->ctx.arena, invocation->operand, &review, err);
    FOR_EACH (remark, review.remarks)
        if (remark->kind == REMARK_WARNING)
            print_warnings(STRINGS(remark->text));
        else
            print_line(stdout, remark->kind == REMARK_VALID ? COLOUR_GOOD : COLOUR_BAD, "%s",
                       remark->text);
    return passed ? EXIT_FINE : EXIT_ERROR;
}

const struct verb verb_check = {
    .name = "check",
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Validate TeardownPolicies offline",
    .description = "Check each TeardownPolicy in a YAML or JSON file, or with - in standard input, "
                   "as the API server and the controller would. Each problem is printed with its "
                   "line. A step that is tied to one cluster on Gardener, but not on Cluster API, "
                   "gets a warning. Other kinds are passed over, and no cluster is needed.",
    .examples = "# A file\nkubectl teardown check policy.yaml\n"
                "# What a chart renders\nhelm template ./platform | kubectl teardown check -\n",
    .run = run,
};
