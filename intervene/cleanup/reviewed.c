#include "intervene/cleanup/reviewed.h"

#include <string.h>
#include <strings.h>

#include "base/format/csv.h"
#include "base/net/ip_address.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum column {
    COLUMN_PROJECT,
    COLUMN_ID,
    COLUMN_ALLOCATION,
    COLUMN_ACTION,
    COLUMN_CLUSTER, /* from here on they may be missing */
    COLUMN_KIND,
    COLUMN_VERDICT,
};

static const char *column_names[] = {"project", "id",   "allocation", "action",
                                     "cluster", "kind", "verdict"};
static const struct strings columns = {.items = column_names, .count = COUNT_OF(column_names)};

/* An error value such as #NAME?, or a number such as 2,03E+11. */
static bool is_mangled(const char *cell)
{
    const char *rest = cell + strspn(cell, "0123456789.,");
    return cell[0] == '#' || (rest != cell && strncasecmp(rest, "e+", 2) == 0);
}

static bool add_row(struct arena *arena, const char *place, const char *const *cell,
                    struct reviewed_rows *rows, struct error *err)
{
    struct reviewed_row row = {place,
                               cell[COLUMN_PROJECT],
                               cell[COLUMN_ID],
                               cell[COLUMN_ALLOCATION],
                               cell[COLUMN_CLUSTER],
                               cell[COLUMN_VERDICT],
                               audit_action_from_name(cell[COLUMN_ACTION])};
    const char *address = address_normalize(arena, row.id);
    const bool is_address = strcasecmp(cell[COLUMN_KIND], "ip") == 0 ||
                            (text_is_empty(cell[COLUMN_KIND]) &&
                             (row.action == AUDIT_FREE || row.action == AUDIT_UNTAG));
    if (row.action == AUDIT_ACTION_COUNT)
        return FAIL(
            err, ERROR_INVALID,
            "%s: the action \"%s\" is none of free, untag, release, keep, manual and review", place,
            cell[COLUMN_ACTION]);
    /* A tag's value can be anything, so the cluster is checked only where it matters. */
    const size_t last = audit_action_writes(row.action) ? COLUMN_CLUSTER : COLUMN_ALLOCATION;
    for (size_t i = COLUMN_PROJECT; i <= last; i++)
        if (is_mangled(cell[i]) || (i == COLUMN_ID && is_address && address == NULL))
            return FAIL(err, ERROR_INVALID,
                        "%s: \"%s\" cannot be the %s; if a spreadsheet changed it, import the "
                        "columns as text",
                        place, cell[i], i == COLUMN_ID && is_address ? "address" : column_names[i]);
    if (text_is_empty(row.id))
        return FAIL(err, ERROR_INVALID, "%s: the id is empty", place);
    row.id = text_or(address, row.id);
    VECTOR_PUSH(arena, *rows, row);
    return true;
}

static bool parse_csv(struct arena *arena, const char *text, struct reviewed_rows *rows,
                      struct error *err)
{
    struct csv_rows lines = {0};
    if (!csv_read(arena, text, columns, COLUMN_CLUSTER, &lines, err))
        return false;
    FOR_EACH (line, lines)
        if (!add_row(arena, text_format(arena, "line %d", line->line), line->cells.items, rows,
                     err))
            return false;
    return true;
}

static bool parse_json(struct arena *arena, const char *text, struct reviewed_rows *rows,
                       struct error *err)
{
    SCOPED_ARENA(scratch);
    json *document = NULL;
    if (!json_parse(scratch, text, strlen(text), &document, err))
        return false;
    /* jq leaves a bare list. */
    const json *items = document;
    if (!json_is_array(document) && !json_read_array(document, "items", JSON_REQUIRED, &items, err))
        return false;
    JSON_EACH (item, items) {
        const char *place = text_format(arena, "item %zu", rows->count + 1);
        const char *cells[COUNT_OF(column_names)];
        for (size_t i = 0; i < COUNT_OF(cells); i++) {
            if (!json_read_string(item, column_names[i], JSON_OPTIONAL, &cells[i], err))
                return WRAP(err, "%s", place);
            cells[i] = text_trim(arena, cells[i]);
        }
        if (!add_row(arena, place, cells, rows, err))
            return false;
    }
    return true;
}

bool reviewed_parse(struct arena *arena, const char *text, struct reviewed_rows *rows,
                    struct error *err)
{
    text += text_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    /* A title may start with a bracket too. */
    const char *start = text + strspn(text, " \t\r\n");
    const char second = start[0] != '\0' ? start[1 + strspn(start + 1, " \t\r\n")] : '\0';
    const bool is_json = start[0] == '{' || (start[0] == '[' && (second == '{' || second == ']'));
    return (is_json ? parse_json : parse_csv)(arena, text, rows, err);
}

struct strings reviewed_projects(struct arena *arena, struct reviewed_rows rows)
{
    struct strings projects = {0};
    FOR_EACH (row, rows)
        if (audit_action_writes(row->action))
            strings_add(arena, &projects, row->project);
    return projects;
}
