#include "cmd/kubectl-teardown/view/audit.h"
#include "cmd/kubectl-teardown/verbs.h"

static enum exit_status run(const struct invocation *invocation, struct error *err)
{
    const struct audit_request request = {&invocation->site, invocation->projects,
                                          invocation->min_age, print_status};
    struct audit audit;
    if (invocation->all_projects == (invocation->projects.count > 0)) {
        error_set(err, ERROR_INVALID, "audit needs either --project or --all-projects");
        return EXIT_USAGE;
    }
    const bool was_taken = audit_take(&invocation->ctx, request, &audit, err);
    print_status("");
    if (!was_taken)
        return EXIT_ERROR;
    print_warnings(audit.warnings);
    audit_print(invocation, &audit);
    return audit_check_whole(&audit, err) ? EXIT_FINE : EXIT_ERROR;
}

const struct verb verb_audit = {
    .name = "audit",
    .operands = "(--project ID... | --all-projects)",
    .flag_groups = FLAGS_CLUSTER | FLAGS_METAL | FLAGS_OUTPUT | FLAGS_CSV | FLAGS_PROJECT |
                   FLAGS_ALL_PROJECTS | FLAGS_FLEET | FLAGS_MIN_AGE | FLAGS_ALL,
    .summary = "Find what dead clusters have left anywhere in metal-api",
    .description =
        "Prints a row for each address, network, machine and firewall that is not a live "
        "cluster's: whose it is, whether that cluster is dead, and what can be done. It only "
        "reads.\n\n"
        "A cluster is dead if a finished record says so, or if it is a shoot that no garden and "
        "no site has. So name every garden and every site that uses these projects.",
    .examples =
        "# What has leaked in the whole landscape?\n"
        "kubectl teardown audit --all-projects --garden garden --site seed-a --site seed-b\n"
        "# Save one project's rows for review, and then for apply\n"
        "kubectl teardown audit --project ID --garden garden -o csv > leaks.csv\n",
    .run = run,
};
