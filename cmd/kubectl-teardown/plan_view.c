#include "cmd/kubectl-teardown/plan_view.h"

#include "actuator/record.h"

static enum colour colour_of(enum action action)
{
    if (action == ACTION_BLOCKED)
        return COLOUR_BAD;
    return action == ACTION_KEEP ? COLOUR_DIM : COLOUR_NONE;
}

void plan_print(const struct plan *plan, FILE *out)
{
    SCOPED_ARENA(arena);
    struct table *table = table_new(arena, STRINGS("KIND", "ID", "ACTION", "REASON", "MESSAGE"));
    FOR_EACH (item, plan->items)
        table_add(table, colour_of(item->verdict.action),
                  STRINGS(item_kind_name(item->kind), item->id, action_name(item->verdict.action),
                          reason_name(item->verdict.reason), item->verdict.message));
    if (plan->items.count > 0)
        table_print(table, out);
    if (plan->blockers.count == 0)
        return;
    if (plan->items.count > 0)
        fputc('\n', out);
    print_line(out, COLOUR_BOLD, "Blocked by:");
    FOR_EACH (blocker, plan->blockers)
        print_line(out, COLOUR_BAD, "  %s: %s", cause_name(blocker->cause), blocker->message);
}

json *plan_encode(struct arena *arena, const struct target *target, const struct plan *plan)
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
    }
    blockers_encode(plan->blockers, json_ensure_array(object, "blockers"));
    return object;
}
