#include "cmd/kubectl-teardown/verbs.h"
#include "cmd/kubectl-teardown/view/output.h"
#include "inspect/explain/explanation.h"

static enum exit_status run(const struct invocation *invocation, struct error *err)
{
    struct arena *arena = invocation->ctx.arena;
    struct snapshot *snapshot = NULL;
    if (!snapshot_obtain(&invocation->ctx, &invocation->site, invocation->operand, invocation->from,
                         &snapshot, err))
        return EXIT_ERROR;
    const struct explanation explanation = explanation_make(arena, &invocation->site, snapshot);
    if (!print_structured(invocation->output, explanation_encode(arena, &explanation)))
        explanation_print(arena, &explanation, invocation->output == OUTPUT_WIDE, stdout);
    if (explanation.conclusion == CONCLUSION_UNKNOWN) {
        error_set(err, ERROR_FORBIDDEN, "cannot tell whether %s is blocked", snapshot->key);
        return EXIT_ERROR;
    }
    return explanation.conclusion == CONCLUSION_BLOCKED ? EXIT_BLOCKED : EXIT_FINE;
}

const struct verb verb_explain = {
    .name = "explain",
    .operands = "CLUSTER",
    .least_operands = 0,
    .most_operands = 1,
    .flag_groups = FLAGS_CLUSTER | FLAGS_METAL | FLAGS_LEASE | FLAGS_OUTPUT | FLAGS_FROM,
    .summary = "Say why a deletion is stuck, and what to do next",
    .description =
        "Prints a tree from the cluster down to each blocker: who holds it, since when, whether\n"
        "waiting helps, and the next command. For a deleted cluster it prints the record, with\n"
        "what was left behind. It writes nothing, and exits with 3 if the deletion is blocked.\n"
        "\n"
        "Advice is printed once for neighbours with the same cause; -o wide prints it for each.",
    .examples = "# Why does this shoot not go?\n"
                "kubectl teardown explain shoot--team--shop\n"
                "\n"
                "# The same from a snapshot, with no access to the cluster\n"
                "kubectl teardown explain --from shop.json\n",
    .run = run,
};
