#include "cmd/kubectl-teardown/verbs.h"
#include "cmd/kubectl-teardown/view/audit.h"
#include "intervene/deletion.h"

static bool examine(const struct invocation *invocation, struct cleanup *cleanup, struct error *err)
{
    const struct audit_request request = {
        .options = &invocation->site, .min_age = invocation->min_age, .progress = print_status};
    const bool succeeded = cleanup_examine(&invocation->ctx, request, cleanup, err);
    print_status("");
    return succeeded || WRAP(err, "nothing was written");
}

/* The question may have stood for hours, so the audit is taken again. */
static bool confirm(const struct invocation *invocation, struct cleanup *cleanup, struct error *err)
{
    const size_t due = cleanup_count(cleanup->rows, CLEANUP_DUE);
    if (invocation->yes || due == 0)
        return true;
    cleanup_print(invocation, cleanup, stderr);
    const struct cleanup_rows shown = cleanup->rows;
    if (!output_confirm(invocation,
                        text_format(invocation->ctx.arena,
                                    "Give back %zu resource(s) at %s? There is no undo.", due,
                                    cleanup->audit.landscape.endpoint),
                        err) ||
        !examine(invocation, cleanup, err))
        return false;
    cleanup_limit_to(cleanup->rows, shown);
    return true;
}

static enum exit_status run(const struct invocation *invocation, struct error *err)
{
    const char *reason = invocation->reason;
    struct cleanup cleanup;
    if (!invocation->dry_run && !deletion_check_reason(invocation->ctx.arena, &reason, err))
        return EXIT_USAGE;
    if (!cleanup_read(invocation->ctx.arena, invocation->operand, &cleanup, err) ||
        !examine(invocation, &cleanup, err))
        return EXIT_ERROR;
    print_warnings(cleanup.audit.warnings);
    if (!invocation->dry_run) {
        if (!confirm(invocation, &cleanup, err))
            return EXIT_ERROR;
        cleanup_write(&cleanup, reason, print_status);
        print_status("");
    }
    print_warnings(cleanup.warnings);
    cleanup_print(invocation, &cleanup, stdout);
    return cleanup_count(cleanup.rows, CLEANUP_REFUSED) +
                       cleanup_count(cleanup.rows, CLEANUP_LEFT) >
                   0
               ? EXIT_BLOCKED
               : EXIT_FINE;
}

const struct verb verb_apply = {
    .name = "apply",
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .flag_groups = FLAGS_CLUSTER | FLAGS_METAL | FLAGS_OUTPUT | FLAGS_FLEET | FLAGS_MIN_AGE |
                   FLAGS_REASON | FLAGS_DRY_RUN | FLAGS_YES,
    .summary = "Give back what a reviewed audit lists",
    .description =
        "FILE is an audit's CSV or JSON, in which you have deleted rows or changed their action "
        "to keep. It audits again, and writes only what both say: the same id, allocation and "
        "action, and still Dead. Give it the audit's --garden, --site and --min-age.\n\n"
        "Each cluster id gets a Teardown record on the first site before anything of it is "
        "written. It keeps --reason, which only a dry run can do without. It exits with 3 if a "
        "row is refused or left, and can be run again.",
    .examples = "# What would it do?\n"
                "kubectl teardown apply leaks.csv --garden garden --dry-run\n"
                "# Do it\n"
                "kubectl teardown apply leaks.csv --garden garden --reason 'ticket 4711'\n",
    .run = run,
};
