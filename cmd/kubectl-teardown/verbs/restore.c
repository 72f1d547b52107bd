#include "intervene/restore.h"
#include "cmd/kubectl-teardown/verbs.h"
#include "cmd/kubectl-teardown/view/output.h"

static void print_plan(const struct restore *restore)
{
    const struct metal_ip *wanted = &restore->plan.wanted;
    const bool allocates = restore->plan.remedy == REMEDY_ALLOCATE;
    const bool knows_name = !allocates || restore->loss.entry->type != ADDRESS_UNRECORDED;
    print_line(stdout, COLOUR_BOLD,
               "%s %s, from record %s:", allocates ? "To allocate again:" : "To put tags back on",
               wanted->address, restore->loss.record->name);
    print_line(stdout, COLOUR_NONE, "  project  %s", wanted->project_id);
    print_line(stdout, COLOUR_NONE, "  network  %s", wanted->network_id);
    print_line(stdout, COLOUR_NONE, "  name     %s",
               text_or(wanted->name, knows_name ? "<none>" : "<not recorded>"));
    print_line(stdout, COLOUR_NONE, "  type     %s", wanted->is_static ? "static" : "ephemeral");
    FOR_EACH (tag, wanted->tags)
        print_line(stdout, COLOUR_NONE, "  tag      %s", *tag);
    print_line(stdout, COLOUR_WARNING, "This is a race and no undo: %s",
               allocates ? "anyone may be given the address first. It comes back as a new "
                           "allocation, and what used it does not come back."
                         : "a change that someone makes to the tags at the same moment is lost, "
                           "and what used the address does not come back.");
}

static enum exit_status run(const struct invocation *invocation, struct error *err)
{
    struct restore restore = {.network = invocation->network,
                              .reason = text_trim(invocation->ctx.arena, invocation->reason)};
    if (!site_open(&invocation->ctx, &invocation->site, &restore.site, err))
        return EXIT_ERROR;
    print_warnings(restore.site->unread);
    if (!restore_prepare(&restore, invocation->operand, invocation->operands.items[1], err))
        return EXIT_ERROR;
    if (restore.plan.remedy != REMEDY_NONE) {
        print_plan(&restore);
        if (!output_confirm(invocation, "Restore it?", err))
            return EXIT_ERROR;
    }
    if (!restore_run(&restore, err))
        return EXIT_ERROR;
    print_line(stdout, COLOUR_GOOD,
               "%s is %srestored. It has the keep mark and a skip, so the collector leaves it "
               "alone.",
               restore.plan.wanted.address, restore.plan.remedy == REMEDY_NONE ? "already " : "");
    return EXIT_FINE;
}

const struct verb verb_restore = {
    .name = "restore",
    .operands = "CLUSTER ID",
    .least_operands = 2,
    .most_operands = 2,
    .flag_groups = FLAGS_CLUSTER | FLAGS_METAL | FLAGS_NETWORK | FLAGS_YES | FLAGS_REASON,
    .summary = "Allocate a freed address again, or put removed tags back",
    .description =
        "Looks up the address ID in the cluster's records, shows what it was, and asks. A freed "
        "address is allocated again with its former name, type and tags. An untagged one gets the "
        "cluster's tags back. Both get the keep mark, and the collector leaves them alone.\n\n"
        "This is a race and no undo: metal-api gives a freed address to the next who asks, and "
        "restore then refuses. A network cannot be restored.",
    .examples = "# Get an address back that DNS still points to\n"
                "kubectl teardown restore shoot--team--web 203.0.113.7\n\n"
                "# The same from an older record, which does not name the network\n"
                "kubectl teardown restore shoot--team--web 203.0.113.7 --network internet\n",
    .run = run,
};
