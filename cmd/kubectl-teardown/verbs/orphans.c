#include "inspect/orphans.h"
#include "cmd/kubectl-teardown/verbs.h"
#include "cmd/kubectl-teardown/view/output.h"
#include "cmd/kubectl-teardown/view/plan.h"
#include "intervene/orphan.h"

/* The last one given. */
static const char *project_of(const struct invocation *invocation)
{
    return invocation->projects.items[invocation->projects.count - 1];
}

static void add_row(const struct context *ctx, struct table *table, const struct claim_group *group,
                    const char *first, const char *second, millis created)
{
    const struct entry *entry = group->claimant->entry;
    const char *age =
        created != 0 ? duration_format_age(ctx->arena, context_wall(ctx) - created) : "";
    struct strings cells =
        STRINGS(group->claimant->id, entry != NULL ? entry->short_name : "", first, second, age,
                claimant_state(entry), text_or(group->garden, ""));
    cells.count -= group->garden == NULL;
    table_add(table, entry == NULL || entry->is_gone ? COLOUR_WARNING : COLOUR_NONE, cells);
}

static void print_groups(const struct invocation *invocation, struct claim_groups groups)
{
    const struct context *ctx = &invocation->ctx;
    const bool is_wide = invocation->output == OUTPUT_WIDE;
    struct strings headings = STRINGS("CLUSTER-ID", "CLUSTER", is_wide ? "KIND" : "IPS",
                                      is_wide ? "ID" : "NETWORKS", "AGE", "VERDICT", "GARDEN");
    headings.count -= invocation->site.garden_kubeconfig == NULL;
    struct table *table = table_new(ctx->arena, headings);
    bool has_unknown = false;
    FOR_EACH (group, groups) {
        has_unknown |= group->claimant->entry == NULL;
        if (is_wide)
            FOR_EACH (claimed, group->resources)
                add_row(ctx, table, group, item_kind_name(claimed->kind), claimed->id,
                        claimed->created);
        else
            add_row(ctx, table, group, text_format(ctx->arena, "%zu", group->ips),
                    text_format(ctx->arena, "%zu", group->resources.count - group->ips),
                    group->oldest);
    }
    if (groups.count > 0)
        table_print(table, stdout);
    else
        print_line(stdout, COLOUR_NONE, "Found no claim in project %s.", project_of(invocation));
    if (has_unknown)
        print_line(stdout, COLOUR_WARNING,
                   "Unknown means unknown here: the cluster may be alive on another seed.");
}

static enum exit_status list_orphans(const struct invocation *invocation, struct error *err)
{
    struct site *site = NULL;
    if (!site_open(&invocation->ctx, &invocation->site, &site, err))
        return EXIT_ERROR;
    const struct roster roster = roster_take(site);
    const struct lookup lookup =
        lookup_run(site, roster, (struct query){QUERY_PROJECT, project_of(invocation)});
    print_warnings(site->unread);
    if (!lookup.is_complete) {
        error_set(err, ERROR_UNREACHABLE, "cannot list project %s", project_of(invocation));
        return EXIT_ERROR;
    }
    /* After metal-api, so that a shoot created in between is not called absent. */
    struct garden garden;
    const bool is_checked = garden_list(site, roster, &garden, err);
    const struct claim_groups groups =
        orphans_group(invocation->ctx.arena, &lookup,
                      invocation->site.garden_kubeconfig != NULL ? &garden : NULL);
    if (!print_structured(invocation->output, orphans_encode(site, project_of(invocation), groups)))
        print_groups(invocation, groups);
    return is_checked ? EXIT_FINE : EXIT_ERROR;
}

static enum exit_status release_orphan(const struct invocation *invocation, struct error *err)
{
    const char *id = invocation->release, *project = project_of(invocation);
    struct orphan shown;
    if (!target_check(&(struct target){.cluster_id = id, .project_id = project}, err))
        return EXIT_USAGE;
    if (!orphan_examine(&invocation->ctx, &invocation->site, id, project, &shown, err))
        return EXIT_ERROR;
    plan_print(&shown.plan, (struct frozen_steps){0}, stdout);
    if (plan_write_count(&shown.plan) == 0) {
        print_line(stdout, COLOUR_NONE, "Nothing of %s can be released in project %s.", id,
                   project);
        return shown.plan.blockers.count > 0 ? EXIT_BLOCKED : EXIT_FINE;
    }
    if (!shown.is_known_to_be_gone)
        print_warnings(STRINGS("neither a record nor a garden shows that this cluster is gone; it "
                               "may be alive on another seed or management cluster"));
    if (!output_confirm(invocation,
                        text_format(shown.arena, "Release what %s holds at %s? There is no undo.",
                                    id, shown.access.endpoint),
                        err))
        return EXIT_ERROR;
    struct plan result;
    const bool succeeded = orphan_release(&shown, invocation->reason, &result, err);
    print_warnings(shown.warnings);
    FOR_EACH (item, result.items)
        print_line(stdout, COLOUR_GOOD, "Done: %s %s %s", action_name(item->verdict.action),
                   item_kind_name(item->kind), item->id);
    plan_print(&(struct plan){.blockers = result.blockers}, (struct frozen_steps){0}, stdout);
    if (!succeeded)
        return EXIT_ERROR;
    return result.blockers.count > 0 ? EXIT_BLOCKED : EXIT_FINE;
}

static bool check_flags(const struct invocation *invocation, struct error *err)
{
    if (invocation->projects.count == 0)
        return FAIL(err, ERROR_INVALID, "orphans needs --project");
    return invocation->release == NULL || invocation->output == OUTPUT_TEXT ||
           FAIL(err, ERROR_INVALID, "--output does not go with --release");
}

static enum exit_status run_orphans(const struct invocation *invocation, struct error *err)
{
    if (!check_flags(invocation, err))
        return EXIT_USAGE;
    return invocation->release != NULL ? release_orphan(invocation, err)
                                       : list_orphans(invocation, err);
}

const struct verb verb_orphans = {
    .name = "orphans",
    .operands = "--project ID",
    .flag_groups = FLAGS_CLUSTER | FLAGS_METAL | FLAGS_OUTPUT | FLAGS_PROJECT | FLAGS_RELEASE |
                   FLAGS_REASON | FLAGS_GARDEN_FILE | FLAGS_YES,
    .summary = "Find what clusters left in a project, and release it",
    .description =
        "Group a project's claimed addresses and networks by cluster id, with age and a verdict: "
        "live, being deleted, deleted (a record exists) or unknown here. A cluster that is "
        "unknown here may be alive on another seed; --garden-kubeconfig checks ids against the "
        "Shoots. A garden that is empty, or lacks a shoot that is live here, counts as "
        "unchecked.\n\n"
        "--release shows the plan for one id, asks, and does only what it showed. It refuses a "
        "cluster that exists here or in the garden, one that has machines, and one that the "
        "collector is working on, and also when it cannot check. The controller may keep running.",
    .examples = "# Who claims what?\nkubectl teardown orphans --project ID\n"
                "# Give back what a shoot left, unless the garden still has it\n"
                "kubectl teardown orphans --project ID --garden-kubeconfig garden.yaml --release "
                "CLUSTER-ID\n",
    .run = run_orphans,
};
