#include "cmd/kubectl-teardown/view/plan.h"

#include "actuator/record/record.h"

static enum colour colour_of(enum action action)
{
    if (action == ACTION_BLOCKED)
        return COLOUR_BAD;
    return action == ACTION_KEEP ? COLOUR_DIM : COLOUR_NONE;
}

/* NULL unless the item is a step that is still to run. */
static const struct frozen_step *step_to_run(const struct plan_item *item,
                                             struct frozen_steps steps)
{
    return item->verdict.action == ACTION_RUN ? frozen_steps_find(steps, item->id) : NULL;
}

/* A cell has room for one line of a preview. */
static const char *cell_of(struct arena *arena, const struct plan_item *item,
                           struct frozen_steps steps)
{
    const struct frozen_step *step = step_to_run(item, steps);
    return step != NULL && step->preview.lines.count > 1
               ? text_format(arena, "%s: see below", step_phase_key(step->phase))
               : item->verdict.message;
}

static void print_previews(const struct plan *plan, struct frozen_steps steps, FILE *out)
{
    FOR_EACH (item, plan->items) {
        const struct frozen_step *step = step_to_run(item, steps);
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

json *plan_encode(struct arena *arena, const struct target *target, const struct plan *plan,
                  struct frozen_steps steps)
{
    json *object = json_new_object(arena);
    json_set_string(object, "clusterID", text_or(target->cluster_id, ""));
    json_set_string(object, "projectID", text_or(target->project_id, ""));
    json *items = json_ensure_array(object, "items");
    FOR_EACH (item, plan->items) {
        json *entry = json_append_object(items);
        json_set_string(entry, "kind", item_kind_name(item->kind));
        json_set_string(entry, "id", item->id);
        json_set_string(entry, "action", action_name(item->verdict.action));
        json_set_string(entry, "reason", reason_name(item->verdict.reason));
        json_set_string(entry, "message", item->verdict.message);
        const struct frozen_step *step = step_to_run(item, steps);
        if (step != NULL)
            json_set_strings(entry, "preview", step->preview.lines);
    }
    blockers_encode(plan->blockers, json_ensure_array(object, "blockers"));
    return object;
}
