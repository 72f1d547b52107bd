#include "inspect/snapshot/snapshot.h"
#include "cmd/kubectl-teardown/verbs.h"
#include "cmd/kubectl-teardown/view/output.h"

static enum exit_status run(const struct invocation *invocation, struct error *err)
{
    struct snapshot *snapshot = NULL;
    if (!snapshot_obtain_with_preflight(&invocation->ctx, &invocation->site, invocation->operand,
                                        invocation->from, &snapshot, err))
        return EXIT_ERROR;
    print_warnings(snapshot->unread);
    print_structured(invocation->output == OUTPUT_YAML ? OUTPUT_YAML : OUTPUT_JSON,
                     snapshot_encode(invocation->ctx.arena, snapshot));
    return EXIT_FINE;
}

const struct verb verb_snapshot = {
    .name = "snapshot",
    .operands = "CLUSTER",
    .least_operands = 1,
    .most_operands = 1,
    .flag_groups = FLAGS_CLUSTER | FLAGS_METAL | FLAGS_LEASE | FLAGS_OUTPUT,
    .summary = "Save all that plan and explain read, to replay it offline",
    .description =
        "Prints one JSON document, which plan and explain replay with --from. It holds names, "
        "addresses and tags, but no credential.",
    .examples = "# Save a stuck shoot for a colleague\n"
                "kubectl teardown snapshot shoot--team--shop > shop.json\n"
                "\n"
                "# What the colleague runs\n"
                "kubectl teardown explain --from shop.json\n",
    .run = run,
};
