#include "intervene/dismiss.h"
#include "cmd/kubectl-teardown/verbs.h"
#include "cmd/kubectl-teardown/view/output.h"
#include "intervene/deletion.h"

static void print_dismissed(const struct record *record)
{
    const struct intervention *dismissal = status_dismissal(&record->state);
    print_line(stdout, COLOUR_NONE, "Record %s is dismissed, by %s: %s", record->name,
               dismissal->by, dismissal->reason);
    FOR_EACH (entry, record->state.ledger.resources)
        if (resource_is_left(entry))
            print_line(stdout, COLOUR_NONE, "  stays: %s %s", item_kind_name(entry->kind),
                       entry->id);
}

static enum exit_status run(const struct invocation *invocation, struct error *err)
{
    const char *reason = invocation->reason;
    struct site *site = NULL;
    struct dossier dossier;
    struct records dismissed = {0};
    if (!deletion_check_reason(invocation->ctx.arena, &reason, err))
        return EXIT_USAGE;
    if (!site_open(&invocation->ctx, &invocation->site, &site, err))
        return EXIT_ERROR;
    print_warnings(site->unread);
    const bool is_done = dossier_open(site, invocation->operand, &dossier, err) &&
                         dismiss(site, &dossier, reason, &dismissed, err);
    FOR_EACH (record, dismissed)
        print_dismissed(record);
    if (is_done)
        print_line(stdout, COLOUR_NONE,
                   "Keep a dismissed record for as long as its leftovers are meant to stay.");
    return is_done ? EXIT_FINE : EXIT_ERROR;
}

const struct verb verb_dismiss = {
    .name = "dismiss",
    .operands = "CLUSTER",
    .least_operands = 1,
    .most_operands = 1,
    .flag_groups = FLAGS_CLUSTER | FLAGS_REASON,
    .summary = "Close an Abandoned record whose leftovers are meant to stay",
    .description =
        "Notes who and why in each Abandoned record of the cluster, or in the one that is named. "
        "The collector then takes nothing more for it, and it leaves list --leftovers and the "
        "count of abandoned records. The record stays, and still says what was left. --reason is "
        "required.",
    .examples = "# The team has taken the node network over\n"
                "kubectl teardown dismiss shoot--team--web --reason 'the database lives there'\n",
    .run = run,
};
