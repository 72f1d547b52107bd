#include "cmd/kubectl-teardown/verbs.h"
#include "cmd/kubectl-teardown/view/output.h"
#include "cmd/kubectl-teardown/view/shoot.h"
#include "inspect/explain/explanation.h"

static enum exit_status explain(const struct invocation *invocation,
                                const struct site_options *where, const struct snapshot *snapshot,
                                struct error *err)
{
    struct arena *arena = invocation->ctx.arena;
    const struct explanation explanation = explanation_make(arena, where, snapshot);
    if (!print_structured(invocation->output, explanation_encode(arena, &explanation)))
        explanation_print(arena, &explanation, invocation->output == OUTPUT_WIDE, stdout);
    if (explanation.conclusion == CONCLUSION_UNKNOWN) {
        error_set(err, ERROR_FORBIDDEN, "cannot tell whether %s is blocked", snapshot->key);
        return EXIT_ERROR;
    }
    return explanation.conclusion == CONCLUSION_BLOCKED ? EXIT_BLOCKED : EXIT_FINE;
}

static enum exit_status explain_shoot(const struct invocation *invocation,
                                      const struct location *location)
{
    const struct context *ctx = &invocation->ctx;
    if (!print_structured(invocation->output,
                          location_encode(ctx->arena, &invocation->site, location)))
        location_print(ctx, &invocation->site, location);
    return shoot_is_blocked(location->shoot) ? EXIT_BLOCKED : EXIT_FINE;
}

static enum exit_status run(const struct invocation *invocation, struct error *err)
{
    const struct context *ctx = &invocation->ctx;
    struct snapshot *snapshot = NULL;
    struct location location;
    if (invocation->operand == NULL || !text_is_empty(invocation->from))
        return snapshot_obtain(ctx, &invocation->site, invocation->operand, invocation->from,
                               &snapshot, err)
                   ? explain(invocation, &invocation->site, snapshot, err)
                   : EXIT_ERROR;
    if (!locate(ctx, &invocation->site, invocation->operand, &location, err))
        return EXIT_ERROR;
    if (location.site == NULL)
        return explain_shoot(invocation, &location);
    const struct site_options *where = &location.site->options;
    if (!text_equal(where->context, invocation->site.context))
        print_line(stderr, COLOUR_DIM, "Going on in context %s.", where->context);
    if (location.shoot != NULL && location.entry.is_gone)
        print_line(
            stderr, COLOUR_WARNING,
            "Warning: the seed has only a record, but the garden still has Shoot %s: %s",
            location.shoot->key,
            text_or(strings_join(ctx->arena, location.shoot->errors, "; "), "it reports no error"));
    snapshot = snapshot_take(location.site, location.entry);
    if (!context_is_cancelled(ctx))
        return explain(invocation, where, snapshot, err);
    error_set(err, ERROR_CANCELLED, "interrupted");
    return EXIT_ERROR;
}

const struct verb verb_explain = {
    .name = "explain",
    .operands = "CLUSTER",
    .least_operands = 0,
    .most_operands = 1,
    .flag_groups =
        FLAGS_CLUSTER | FLAGS_METAL | FLAGS_LEASE | FLAGS_OUTPUT | FLAGS_FROM | FLAGS_SITES,
    .summary = "Say why a deletion is stuck, and what to do next",
    .description =
        "Prints a tree from the cluster down to each blocker: who holds it, since when, whether "
        "waiting helps, and the next command. For a deleted cluster it prints the record, with "
        "what was left behind. It writes nothing, and exits with 3 if the deletion is "
        "blocked.\n\n"
        "In a garden it finds the Shoot's seed, and goes on there if a --site or a context of the "
        "seed's name has it. Otherwise it prints what the Shoot says, and how to get there.\n\n"
        "Advice is printed once for neighbours with the same cause; -o wide prints it for each.",
    .examples = "# Why does this shoot not go?\n"
                "kubectl teardown explain shoot--team--shop\n"
                "\n"
                "# The same, starting in the garden\n"
                "kubectl teardown explain shop -n garden-team\n"
                "\n"
                "# The same from a snapshot, with no access to the cluster\n"
                "kubectl teardown explain --from shop.json\n",
    .run = run,
};
