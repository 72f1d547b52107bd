#include "cmd/kubectl-teardown/view/audit.h"

#include "base/format/csv.h"

static bool is_shown(const struct invocation *invocation, const struct audit_row *row)
{
    return invocation->all || row->verdict != AUDIT_LIVE;
}

static void print_csv_row(struct arena *arena, struct strings cells)
{
    SCOPED_BUFFER(line);
    struct strings printable = {0};
    FOR_EACH (cell, cells)
        VECTOR_PUSH(arena, printable, text_printable(arena, *cell));
    csv_add_row(&line, printable);
    fputs(buffer_text(&line), stdout);
}

static void print_for_programs(const struct invocation *invocation, const struct audit *audit)
{
    json *rest = json_new_object(invocation->ctx.arena);
    size_t count = 0;
    if (invocation->output == OUTPUT_CSV)
        print_csv_row(invocation->ctx.arena, audit_columns());
    FOR_EACH (row, audit->rows) {
        SCOPED_ARENA(arena);
        if (!is_shown(invocation, row))
            continue;
        if (invocation->output == OUTPUT_CSV)
            print_csv_row(arena, audit_row_cells(arena, row));
        else
            print_structured_item(invocation->output, count++, audit_row_encode(arena, row));
    }
    json_set_strings(rest, "warnings", audit->warnings);
    if (invocation->output != OUTPUT_CSV)
        print_structured_rest(invocation->output, count, rest);
}

static void print_checked(const struct audit *audit)
{
    const struct landscape *landscape = &audit->landscape;
    print_line(stdout, COLOUR_BOLD, "Checked:");
    print_line(stdout, COLOUR_NONE,
               "  metal-api %s: %zu project(s), %zu address(es), %zu network(s), %zu machine(s)",
               landscape->endpoint, landscape->projects.count, landscape->ips.count,
               landscape->networks.count, landscape->machines.count);
    FOR_EACH (site, audit->fleet.sites) {
        size_t clusters = 0, records = 0;
        FOR_EACH (entry, site->roster) {
            clusters += entry->provider != NULL;
            records += entry->record != NULL;
        }
        print_line(stdout, site->is_whole ? COLOUR_NONE : COLOUR_BAD,
                   "  site %s: %zu cluster(s), %zu record(s)%s", site->name, clusters, records,
                   site->is_whole ? "" : ", not read whole");
    }
    FOR_EACH (garden, audit->fleet.gardens)
        print_line(stdout, garden->is_listed ? COLOUR_NONE : COLOUR_BAD,
                   "  garden %s: %zu shoot(s)%s", garden->name, garden->shoots.count,
                   garden->is_listed ? "" : ", not read whole");
    if (audit->fleet.gardens.count == 0)
        print_line(stdout, COLOUR_WARNING,
                   "  no garden, so only a record can show that a cluster is gone");
}

static void add_totals(struct table *table, struct audit_rows rows)
{
    SCOPED_ARENA(arena);
    size_t counts[AUDIT_KIND_COUNT][AUDIT_VERDICT_COUNT] = {0}, totals[AUDIT_KIND_COUNT] = {0};
    FOR_EACH (row, rows) {
        counts[row->kind][row->verdict]++;
        totals[row->kind]++;
    }
    for (size_t kind = 0; kind < AUDIT_KIND_COUNT; kind++) {
        struct strings cells = strings_copy(
            arena, STRINGS(rows.items[0].project, audit_kind_name((enum audit_kind)kind)));
        for (size_t verdict = 0; verdict < AUDIT_VERDICT_COUNT; verdict++)
            VECTOR_PUSH(arena, cells, text_format(arena, "%zu", counts[kind][verdict]));
        if (totals[kind] > 0)
            table_add(table, COLOUR_NONE, cells);
    }
}

static void print_totals(struct arena *arena, struct audit_rows rows)
{
    struct table *table =
        table_new(arena, STRINGS("PROJECT", "KIND", "DEAD", "UNKNOWN", "UNCLAIMED", "LIVE"));
    struct audit_rows project = {.items = rows.items};
    FOR_EACH (row, rows) {
        project.count++;
        if (row + 1 == rows.items + rows.count || !text_equal(row[1].project, row->project)) {
            add_totals(table, project);
            project = (struct audit_rows){.items = row + 1};
        }
    }
    putchar('\n');
    table_print(table, stdout);
}

static struct strings cells_of(const struct invocation *invocation, struct arena *arena,
                               const struct audit_row *row)
{
    const bool is_wide = invocation->output == OUTPUT_WIDE;
    const millis age = context_wall(&invocation->ctx) - row->created;
    const bool evidence_says_more =
        !is_wide && row->verdict == AUDIT_UNKNOWN && row->action != AUDIT_MANUAL;
    return strings_copy(
        arena,
        STRINGS(row->project, row->cluster, audit_verdict_name(row->verdict),
                audit_kind_name(row->kind), row->id, row->name,
                row->created != 0 ? duration_format_age(arena, age > 0 ? age : 0) : "",
                audit_action_name(row->action), evidence_says_more ? row->evidence : row->reason,
                row->evidence, row->allocation, row->command));
}

static size_t print_rows(const struct invocation *invocation, struct audit_rows rows)
{
    struct strings headings = STRINGS("PROJECT", "CLUSTER", "VERDICT", "KIND", "ID", "NAME", "AGE",
                                      "ACTION", "REASON", "EVIDENCE", "ALLOCATION", "COMMAND");
    headings.count -= invocation->output == OUTPUT_WIDE ? 0 : 3;
    struct table *table = table_new(invocation->ctx.arena, headings);
    size_t shown = 0;
    FOR_EACH (row, rows) {
        SCOPED_ARENA(arena);
        if (is_shown(invocation, row)) {
            table_make_room(table, cells_of(invocation, arena, row));
            shown++;
        }
    }
    putchar('\n');
    if (shown > 0)
        table_print(table, stdout);
    FOR_EACH (row, rows) {
        SCOPED_ARENA(arena);
        if (is_shown(invocation, row))
            table_print_row(table,
                            row->action == AUDIT_KEEP          ? COLOUR_DIM
                            : audit_action_writes(row->action) ? COLOUR_NONE
                                                               : COLOUR_WARNING,
                            cells_of(invocation, arena, row), stdout);
    }
    return shown;
}

static void print_next(struct audit_rows rows)
{
    size_t writes = 0, machines = 0;
    FOR_EACH (row, rows) {
        writes += audit_action_writes(row->action);
        if (row->action != AUDIT_MANUAL ||
            (row->kind != AUDIT_MACHINE && row->kind != AUDIT_FIREWALL))
            continue;
        if (machines++ == 0) {
            putchar('\n');
            print_line(stdout, COLOUR_BOLD,
                       "Machines come first. Free them yourself; their disks are lost:");
        }
        print_line(stdout, COLOUR_NONE, "  %s", row->command);
    }
    if (writes == 0)
        return;
    putchar('\n');
    print_line(
        stdout, COLOUR_NONE,
        "%zu resource(s) can be given back: save this with -o csv, review it, and pass it to "
        "`kubectl teardown apply`.",
        writes);
}

void audit_print(const struct invocation *invocation, const struct audit *audit)
{
    if (invocation->output != OUTPUT_TEXT && invocation->output != OUTPUT_WIDE) {
        print_for_programs(invocation, audit);
        return;
    }
    print_checked(audit);
    if (audit->rows.count > 0)
        print_totals(invocation->ctx.arena, audit->rows);
    if (print_rows(invocation, audit->rows) == 0)
        print_line(stdout, COLOUR_GOOD, "Found nothing that is not live.");
    print_next(audit->rows);
}

static json *cleanup_encode(struct arena *arena, const struct cleanup *cleanup, bool is_dry_run)
{
    json *document = json_new_object(arena), *items = json_ensure_array(document, "items");
    FOR_EACH (row, cleanup->rows) {
        json *item = json_append_object(items);
        json_set_string(item, "place", row->reviewed.place);
        json_set_string(item, "project", row->reviewed.project);
        json_set_string(item, "cluster", row->reviewed.cluster);
        json_set_string(item, "id", row->reviewed.id);
        json_set_string(item, "allocation", row->reviewed.allocation);
        json_set_string(item, "action", audit_action_name(row->reviewed.action));
        json_set_string(item, "outcome", cleanup_outcome_name(row->outcome));
        json_set_string(item, "message", row->message);
    }
    for (enum cleanup_outcome outcome = 0; outcome < CLEANUP_OUTCOME_COUNT; outcome++)
        json_set_integer(json_ensure_object(document, "totals"), cleanup_outcome_name(outcome),
                         (int64_t)cleanup_count(cleanup->rows, outcome));
    json_set_bool(document, "dryRun", is_dry_run);
    json_set_strings(document, "records", cleanup->records);
    struct strings warnings = strings_copy(arena, cleanup->audit.warnings);
    FOR_EACH (warning, cleanup->warnings)
        strings_add(arena, &warnings, *warning);
    json_set_strings(document, "warnings", warnings);
    return document;
}

void cleanup_print(const struct invocation *invocation, const struct cleanup *cleanup, FILE *out)
{
    SCOPED_ARENA(arena);
    if (out == stdout &&
        print_structured(invocation->output, cleanup_encode(arena, cleanup, invocation->dry_run)))
        return;
    struct table *table = table_new(arena, STRINGS("ROW", "ACTION", "ID", "OUTCOME", "MESSAGE"));
    struct strings totals = {0};
    FOR_EACH (row, cleanup->rows)
        table_add(table, row->outcome >= CLEANUP_REFUSED ? COLOUR_BAD : COLOUR_NONE,
                  STRINGS(row->reviewed.place, audit_action_name(row->reviewed.action),
                          row->reviewed.id, cleanup_outcome_name(row->outcome), row->message));
    for (enum cleanup_outcome outcome = 0; outcome < CLEANUP_OUTCOME_COUNT; outcome++)
        if (cleanup_count(cleanup->rows, outcome) > 0)
            strings_add(arena, &totals,
                        text_format(arena, "%zu %s", cleanup_count(cleanup->rows, outcome),
                                    cleanup_outcome_name(outcome)));
    if (cleanup->rows.count == 0) {
        print_line(out, COLOUR_NONE, "No row says free, untag or release.");
        return;
    }
    table_print(table, out);
    fputc('\n', out);
    print_line(out, COLOUR_BOLD, "%s%s.", invocation->dry_run ? "Dry run: " : "",
               strings_join(arena, totals, ", "));
    FOR_EACH (record, cleanup->records)
        print_line(out, COLOUR_NONE, "Recorded in teardown/%s", *record);
}
