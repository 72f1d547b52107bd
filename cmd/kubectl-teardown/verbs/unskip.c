#include "intervene/unskip.h"
#include "cmd/kubectl-teardown/verbs.h"
#include "cmd/kubectl-teardown/view/output.h"
#include "cmd/kubectl-teardown/view/progress.h"

static const char *const outlooks[] = {
    [SUCCESSOR_TEARDOWN] = "The teardown takes it up in its next attempt.",
    [SUCCESSOR_COLLECTOR] = "The collector, if it runs, takes it up in its next run.",
    [SUCCESSOR_NOBODY] = "No open record has the collector take it up; `audit` shows what is left.",
};

static enum exit_status run(const struct invocation *invocation, struct error *err)
{
    const char *id = invocation->operands.items[1];
    struct site *site = NULL;
    struct dossier dossier;
    enum successor successor = SUCCESSOR_NOBODY;
    if (!site_open(&invocation->ctx, &invocation->site, &site, err) ||
        !dossier_open(site, invocation->operand, &dossier, err) ||
        !unskip(site, &terminal_listener, &dossier, id, &successor, err))
        return EXIT_ERROR;
    print_line(stdout, COLOUR_NONE, "%s is no longer skipped. %s", id, outlooks[successor]);
    const struct record *other = records_find_skip(dossier.others, id);
    if (other != NULL && successor != SUCCESSOR_TEARDOWN)
        print_line(stdout, COLOUR_WARNING, "But another cluster's skip still holds it: %s",
                   plugin_command(invocation->ctx.arena, &invocation->site,
                                  STRINGS("unskip", other->name, id)));
    return EXIT_FINE;
}

const struct verb verb_unskip = {
    .name = "unskip",
    .operands = "CLUSTER ID",
    .least_operands = 2,
    .most_operands = 2,
    .flag_groups = FLAGS_CLUSTER | FLAGS_LEASE,
    .summary = "Take a skip back, so that the resource is given back after all",
    .description =
        "Takes the skip of ID out of the cluster's records. An open teardown makes an attempt at "
        "once. After one that has ended, the collector finishes the job. The ownership rules "
        "still apply, and a step that has ended as skipped does not run again.",
    .examples = "# The network that was skipped is empty now\n"
                "kubectl teardown unskip shoot--team--web web-nodes\n",
    .run = run,
};
