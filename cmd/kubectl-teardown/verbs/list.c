#include <sys/param.h>

#include "cmd/kubectl-teardown/verbs.h"
#include "cmd/kubectl-teardown/view/output.h"
#include "inspect/listing.h"

#define WATCH_INTERVAL SECONDS(1)
/* A watch pauses this many times as long as a look took, to go easy on a large cluster. */
#define WATCH_REST_FACTOR 5

static bool is_wanted(const struct invocation *invocation, const struct listed *row)
{
    return invocation->all || roster_entry_is_being_deleted(&row->entry);
}

static struct table *new_table(const struct invocation *invocation)
{
    return table_new(invocation->ctx.arena,
                     invocation->output == OUTPUT_WIDE
                         ? STRINGS("CLUSTER", "STATE", "PHASE", "AGE", "CAUSE", "CULPRIT",
                                   "CLUSTER-ID", "RECORD", "MESSAGE")
                         : STRINGS("CLUSTER", "STATE", "PHASE", "AGE", "CAUSE", "CULPRIT"));
}

static void add_row(struct table *table, const struct context *ctx, const struct listed *row)
{
    const struct roster_entry *entry = &row->entry;
    const struct record *record = entry->record;
    const millis age = MAX(context_wall(ctx) - entry->since, 0);
    table_add(table,
              row->is_blocked  ? COLOUR_BAD
              : entry->is_gone ? COLOUR_DIM
                               : COLOUR_NONE,
              STRINGS(entry->name, listed_state(row),
                      record != NULL ? phase_name(record->state.phase) : "",
                      entry->since != 0 ? duration_format_age(ctx->arena, age) : "", row->cause,
                      row->culprit, strings_join(ctx->arena, entry->ids, ","),
                      record != NULL ? record->name : "", row->message));
}

static bool list_once(const struct invocation *invocation, struct error *err)
{
    struct site *site = NULL;
    if (!site_open(&invocation->ctx, &invocation->site, &site, err))
        return false;
    struct arena *arena = invocation->ctx.arena;
    const struct listing listing = listing_take(site);
    struct table *table = new_table(invocation);
    json *document = json_new_object(arena), *items = json_ensure_array(document, "items");
    FOR_EACH (row, listing)
        if (is_wanted(invocation, row)) {
            add_row(table, &invocation->ctx, row);
            json_append_copy(items, listed_encode(arena, row));
        }
    json_set_strings(document, "warnings", site->unread);
    print_warnings(site->unread);
    if (print_structured(invocation->output, document))
        return true;
    if (json_count(items) > 0)
        table_print(table, stdout);
    else
        print_line(stderr, COLOUR_NONE, "No clusters %s.",
                   invocation->all ? "found" : "are being deleted");
    return true;
}

/* One look of a watch, in an arena of its own. */
struct screen {
    struct arena *arena;
    struct listing rows;
    struct strings warnings;
};

static const struct listed *same_cluster(struct listing rows, const struct listed *wanted)
{
    const struct roster_entry *entry = &wanted->entry;
    FOR_EACH (row, rows) {
        const struct roster_entry *other = &row->entry;
        if (!text_equal(other->key, entry->key))
            continue;
        if (other->record != NULL && entry->record != NULL
                ? text_equal(other->record->name, entry->record->name)
                : !other->is_gone && !entry->is_gone)
            return row;
    }
    return NULL;
}

static void print_change(const struct invocation *invocation, struct table *table,
                         const struct listed *row)
{
    SCOPED_CONTEXT(ctx, &invocation->ctx);
    if (invocation->output == OUTPUT_YAML)
        puts("---");
    if (!print_structured(invocation->output, listed_encode(ctx.arena, row)))
        add_row(table, &ctx, row);
}

static bool has_changed(const struct listed *before, const struct listed *now)
{
    SCOPED_ARENA(arena);
    return before == NULL || !text_equal(json_print(arena, listed_encode(arena, before)),
                                         json_print(arena, listed_encode(arena, now)));
}

/* A cluster that was shown is shown once more as it leaves the list. */
static void print_changes(const struct invocation *invocation, struct table *table,
                          const struct screen *last, const struct screen *look)
{
    FOR_EACH (row, look->rows) {
        const struct listed *before = same_cluster(last->rows, row);
        const bool was_wanted = before != NULL && is_wanted(invocation, before);
        const bool came_and_went = before == NULL && last->arena != NULL && row->entry.is_gone;
        if ((was_wanted || came_and_went || is_wanted(invocation, row)) && has_changed(before, row))
            print_change(invocation, table, row);
    }
    FOR_EACH (before, last->rows) {
        const struct roster_entry *entry = &before->entry;
        if (entry->record != NULL || !is_wanted(invocation, before) ||
            same_cluster(look->rows, before) != NULL)
            continue;
        bool left_record = false;
        FOR_EACH (row, look->rows)
            left_record |= text_equal(row->entry.key, entry->key) &&
                           same_cluster(last->rows, row) == NULL && row->entry.is_gone;
        struct listed gone = {.entry = *entry};
        gone.entry.is_gone = true;
        if (!left_record)
            print_change(invocation, table, &gone);
    }
    if (invocation->output == OUTPUT_TEXT || invocation->output == OUTPUT_WIDE)
        table_flush(table, stdout);
}

/* After the first look, one that misses clusters is refused: they would seem to have gone. */
static bool take_look(const struct invocation *invocation, const struct screen *last,
                      struct screen *look, struct error *err)
{
    struct invocation scoped = *invocation;
    scoped.ctx = context_with_arena(&invocation->ctx, look->arena);
    struct site *site = NULL;
    if (!site_open(&scoped.ctx, &scoped.site, &site, err))
        return false;
    FOR_EACH (unread, site->unread)
        if (last->arena != NULL && !strings_contain(last->warnings, *unread))
            return FAIL(err, ERROR_TRANSIENT, "%s", *unread);
    look->rows = listing_take(site);
    look->warnings = site->unread;
    return !context_is_cancelled(&invocation->ctx) || FAIL(err, ERROR_CANCELLED, "interrupted");
}

static bool watch(const struct invocation *invocation, struct error *err)
{
    const struct context *ctx = &invocation->ctx;
    struct table *table = new_table(invocation);
    struct screen last = {0};
    bool is_failing = false;
    millis pause = 0;
    while (!ferror(stdout) && context_sleep(ctx, pause)) {
        const millis began = context_monotonic(ctx);
        struct screen look = {.arena = arena_new()};
        const bool looked = take_look(invocation, &last, &look, err);
        if (!looked)
            arena_unref(look.arena);
        if (!looked && last.arena == NULL)
            return context_is_cancelled(ctx);
        if (!looked && !is_failing && !context_is_cancelled(ctx))
            print_line(stderr, COLOUR_WARNING, "Warning: %s; trying again", err->message);
        is_failing = !looked;
        if (looked) {
            FOR_EACH (warning, look.warnings)
                if (!strings_contain(last.warnings, *warning))
                    print_warnings(STRINGS(*warning));
            print_changes(invocation, table, &last, &look);
            arena_unref(last.arena);
            last = look;
        }
        pause = MAX(WATCH_INTERVAL, (context_monotonic(ctx) - began) * WATCH_REST_FACTOR);
        pause = MIN(pause, SECONDS(15));
    }
    arena_unref(last.arena);
    return true;
}

static enum exit_status run_list(const struct invocation *invocation, struct error *err)
{
    return (invocation->watch ? watch : list_once)(invocation, err) ? EXIT_FINE : EXIT_ERROR;
}

const struct verb verb_list = {
    .name = "list",
    .operands = "",
    .flag_groups = FLAGS_CLUSTER | FLAGS_LEASE | FLAGS_OUTPUT | FLAGS_ALL | FLAGS_WATCH,
    .summary = "List the clusters being deleted, longest first, with their cause",
    .description = "List the clusters being deleted, longest first, with their cause. The cause is "
                   "the one that the controller last reported; `explain` looks afresh.",
    .examples =
        "# Which deletions are stuck?\nkubectl teardown list\n"
        "# Every cluster, with ids and whole messages\nkubectl teardown list --all -o wide\n"
        "# Follow deletions as they go\nkubectl teardown list --watch\n",
    .run = run_list,
};
