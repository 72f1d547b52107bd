#include "inspect/audit/row.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const action_names[AUDIT_ACTION_COUNT] = {
    [AUDIT_KEEP] = "keep", [AUDIT_MANUAL] = "manual", [AUDIT_REVIEW] = "review",
    [AUDIT_FREE] = "free", [AUDIT_UNTAG] = "untag",   [AUDIT_RELEASE] = "release",
};

const char *audit_verdict_name(enum audit_verdict verdict)
{
    static const char *const names[] = {[AUDIT_DEAD] = "Dead",
                                        [AUDIT_UNKNOWN] = "Unknown",
                                        [AUDIT_UNCLAIMED] = "Unclaimed",
                                        [AUDIT_LIVE] = "Live"};
    return names[verdict];
}

const char *audit_kind_name(enum audit_kind kind)
{
    static const char *const names[] = {[AUDIT_MACHINE] = "machine",
                                        [AUDIT_FIREWALL] = "firewall",
                                        [AUDIT_IP] = "ip",
                                        [AUDIT_NETWORK] = "network",
                                        [AUDIT_STRANDED] = "stranded"};
    return names[kind];
}

const char *audit_action_name(enum audit_action action)
{
    return action_names[action];
}

enum audit_action audit_action_from_name(const char *name)
{
    size_t action = 0;
    while (action < AUDIT_ACTION_COUNT && strcasecmp(action_names[action], name) != 0)
        action++;
    return (enum audit_action)action;
}

bool audit_action_writes(enum audit_action action)
{
    return action >= AUDIT_FREE;
}

enum audit_action audit_action_of(enum action action)
{
    return action == ACTION_FREE      ? AUDIT_FREE
           : action == ACTION_UNTAG   ? AUDIT_UNTAG
           : action == ACTION_RELEASE ? AUDIT_RELEASE
                                      : AUDIT_KEEP;
}

struct strings audit_columns(void)
{
    static const char *names[] = {"project", "cluster",    "verdict",  "kind",
                                  "id",      "allocation", "name",     "created",
                                  "action",  "reason",     "evidence", "command"};
    return (struct strings){.items = names, .count = COUNT_OF(names)};
}

struct strings audit_row_cells(struct arena *arena, const struct audit_row *row)
{
    return strings_copy(
        arena, STRINGS(row->project, row->cluster, audit_verdict_name(row->verdict),
                       audit_kind_name(row->kind), row->id, row->allocation, row->name,
                       row->created != 0 ? time_format(arena, row->created) : "",
                       audit_action_name(row->action), row->reason, row->evidence, row->command));
}

json *audit_row_encode(struct arena *arena, const struct audit_row *row)
{
    const struct strings columns = audit_columns(), cells = audit_row_cells(arena, row);
    json *object = json_new_object(arena);
    for (size_t i = 0; i < columns.count; i++)
        json_put_string(object, columns.items[i], cells.items[i]);
    return object;
}

static int compare_rows(const void *left, const void *right)
{
    const struct audit_row *one = left, *other = right;
    int order = strcmp(one->project, other->project);
    order = order != 0 ? order : (int)one->verdict - (int)other->verdict;
    order = order != 0 ? order : strcmp(text_or(one->cluster, ""), text_or(other->cluster, ""));
    order = order != 0 ? order : (int)one->kind - (int)other->kind;
    /* Shorter first, so that addresses of one network come in their order. */
    order = order != 0 ? order : (int)strlen(one->id) - (int)strlen(other->id);
    return order != 0 ? order : strcmp(one->id, other->id);
}

void audit_rows_sort(struct audit_rows rows)
{
    if (rows.count > 1)
        qsort(rows.items, rows.count, sizeof(struct audit_row), compare_rows);
}
