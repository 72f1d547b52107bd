#include "cmd/kubectl-teardown/view/plan.h"

#include "inspect/snapshot/snapshot.h"

static enum colour colour_of(enum action action)
{
    if (action == ACTION_BLOCKED)
        return COLOUR_BAD;
    return action == ACTION_KEEP ? COLOUR_DIM : COLOUR_NONE;
}

/* A cell has room for one line of a preview. */
static const char *cell_of(struct arena *arena, const struct plan_item *item,
                           struct frozen_steps steps)
{
    const struct frozen_step *step = plan_item_step(item, steps);
    return step != NULL && step->preview.lines.count > 1
               ? text_format(arena, "%s: see below", step_phase_key(step->phase))
               : item->verdict.message;
}

static void print_previews(const struct plan *plan, struct frozen_steps steps, FILE *out)
{
    FOR_EACH (item, plan->items) {
        const struct frozen_step *step = plan_item_step(item, steps);
        if (step == NULL || step->preview.lines.count <= 1)
            continue;
        fputc('\n', out);
        print_line(out, COLOUR_BOLD, "Step %s would:", step->id);
        FOR_EACH (line, step->preview.lines)
            print_line(out, COLOUR_NONE, "  %s", *line);
    }
}

void plan_print(const struct plan *plan, struct frozen_steps steps, FILE *out)
{
    SCOPED_ARENA(arena);
    struct table *table = table_new(arena, STRINGS("KIND", "ID", "ACTION", "REASON", "MESSAGE"));
    FOR_EACH (item, plan->items)
        table_add(table, colour_of(item->verdict.action),
                  STRINGS(item_kind_name(item->kind), item->id, action_name(item->verdict.action),
                          reason_name(item->verdict.reason), cell_of(arena, item, steps)));
    if (plan->items.count > 0)
        table_print(table, out);
    print_previews(plan, steps, out);
    if (plan->blockers.count == 0)
        return;
    if (plan->items.count > 0)
        fputc('\n', out);
    print_line(out, COLOUR_BOLD, "Blocked by:");
    FOR_EACH (blocker, plan->blockers)
        print_line(out, COLOUR_BAD, "  %s: %s", cause_name(blocker->cause), blocker->message);
}

void missing_rules_print(struct strings rules, FILE *out)
{
    if (rules.count == 0)
        return;
    fputc('\n', out);
    print_line(out, COLOUR_BOLD,
               "# The controller lacks these rights. Add them to the chart's values:");
    fputs("rbac:\n  extraRules:\n", out);
    FOR_EACH (rule, rules)
        print_line(out, COLOUR_NONE, "  - %s", *rule);
}

void preflight_print(const struct preflight_report *report, FILE *out)
{
    static const struct {
        const char *heading;
        enum colour colour;
    } kinds[] = {[FINDING_PROBLEM] = {"Steps that would fail:", COLOUR_BAD},
                 [FINDING_UNCHECKED] = {"Not checked:", COLOUR_WARNING},
                 [FINDING_NOTE] = {"Notes on steps:", COLOUR_NONE}};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        size_t shown = 0;
        FOR_EACH (finding, report->findings) {
            if (finding->kind != kind)
                continue;
            if (shown++ == 0) {
                fputc('\n', out);
                print_line(out, COLOUR_BOLD, "%s", kinds[kind].heading);
            }
            print_line(out, kinds[kind].colour, "  %s: %s", finding->subject, finding->message);
        }
    }
    missing_rules_print(report->missing_rules, out);
}
