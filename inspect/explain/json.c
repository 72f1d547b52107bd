/* The public form of an explanation, as docs/cli.md describes it. */
#include "inspect/explain/explanation.h"

static void encode_seen_blocker(const struct explanation_node *node, json *object)
{
    const struct blocker *blocker = &node->seen->blocker;
    json_set_string(object, "cause", cause_name(blocker->cause));
    json_set_nonempty(object, "resource", blocker->resource);
    json_set_nonempty(object, "holder", blocker->holder);
    json_set_string(object, "message", blocker->message);
    json_set_time(object, "since", blocker->since);
    json_set_string(object, "seenBy", witness_name(node->seen->witness));
    json_set_bool(object, "ahead", node->seen->is_ahead);
    json_set_bool(object, "waitingMayHelp", node->advice.waiting_may_help);
    json_set_string(object, "waiting", node->advice.waiting);
    if (node->advice.rules.count > 0)
        json_set_strings(object, "extraRules", node->advice.rules);
}

/* The tree is at most four levels deep. NOLINTNEXTLINE(misc-no-recursion) */
static void encode_node(const struct explanation_node *node, json *object)
{
    json_set_string(object, "kind", node->kind);
    json_set_nonempty(object, "id", node->id);
    json_set_nonempty(object, "detail", node->detail);
    json_set_time(object, "created", node->created);
    if (node->seen != NULL)
        encode_seen_blocker(node, json_ensure_object(object, "blocker"));
    if (node->leftover != NULL) {
        json_set_string(object, "leftover.reason", reason_name(node->leftover->verdict.reason));
        json_set_string(object, "leftover.outcome", outcome_name(node->leftover->outcome));
        json_set_nonempty(object, "leftover.message", node->leftover->verdict.message);
    }
    FOR_EACH (step, node->advice.steps) {
        json *entry = json_append_object(json_ensure_array(object, "next"));
        json_set_string(entry, "purpose", step->purpose);
        json_set_string(entry, "command", step->command);
        json_set_bool(entry, "destructive", step->is_destructive);
    }
    FOR_EACH (child, node->children)
        encode_node(*child, json_append_object(json_ensure_array(object, "children")));
}

json *explanation_encode(struct arena *arena, const struct explanation *explanation)
{
    static const char *const conclusions[] = {
        [CONCLUSION_LIVE] = "Live",       [CONCLUSION_PROGRESSING] = "Progressing",
        [CONCLUSION_BLOCKED] = "Blocked", [CONCLUSION_UNKNOWN] = "Unknown",
        [CONCLUSION_DELETED] = "Deleted",
    };
    const struct snapshot *snapshot = explanation->snapshot;
    json *object = json_new_object(arena);
    json_set_string(object, "cluster", snapshot->key);
    json_set_nonempty(object, "clusterID", explanation->target->cluster_id);
    json_set_nonempty(object, "projectID", explanation->target->project_id);
    json_set_string(object, "conclusion", conclusions[explanation->conclusion]);
    if (!snapshot->is_gone)
        json_set_string(object, "standing", standing_name(snapshot->standing));
    json_set_time(object, "since", snapshot->since);
    if (snapshot->record != NULL) {
        json_set_string(object, "record.name", snapshot->record->name);
        status_show(&snapshot->record->state, json_ensure_object(object, "record.status"));
    }
    encode_node(&explanation->root, json_ensure_object(object, "tree"));
    json_set_strings(object, "unread", explanation->unread);
    return object;
}
