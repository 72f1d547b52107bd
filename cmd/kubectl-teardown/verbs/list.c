#include <sys/param.h>

#include "cmd/kubectl-teardown/verbs.h"
#include "cmd/kubectl-teardown/view/leftovers.h"
#include "cmd/kubectl-teardown/view/output.h"
#include "inspect/listing.h"

#define WIDE_COLUMNS 3
#define WATCH_INTERVAL SECONDS(1)
/* A watch pauses this many times as long as a look took, to go easy on a large cluster. */
#define WATCH_REST_FACTOR 5

/* Only a garden knows seeds. */
struct rows_table {
    struct table *table;
    bool has_seeds;
};

static struct strings columns(struct arena *arena, bool has_seeds, const char *seed,
                              struct strings cells)
{
    struct strings all = {0};
    FOR_EACH (cell, cells) {
        VECTOR_PUSH(arena, all, *cell);
        if (has_seeds && cell == cells.items)
            VECTOR_PUSH(arena, all, seed);
    }
    return all;
}

static struct rows_table new_table(const struct invocation *invocation, struct roster rows)
{
    struct arena *arena = invocation->ctx.arena;
    struct strings headings = STRINGS("CLUSTER", "STATE", "PHASE", "AGE", "CAUSE", "CULPRIT",
                                      "CLUSTER-ID", "RECORD", "MESSAGE");
    bool has_seeds = false;
    FOR_EACH (row, rows)
        has_seeds |= row->seed != NULL;
    if (invocation->output != OUTPUT_WIDE)
        headings.count -= WIDE_COLUMNS;
    return (struct rows_table){table_new(arena, columns(arena, has_seeds, "SEED", headings)),
                               has_seeds};
}

static void add_row(struct rows_table to, const struct context *ctx, const struct entry *entry)
{
    const struct record *record = entry->record;
    const millis age = MAX(context_wall(ctx) - entry->since, 0);
    table_add(to.table,
              entry->headline.is_blocked ? COLOUR_BAD
              : entry->is_gone           ? COLOUR_DIM
                                         : COLOUR_NONE,
              columns(ctx->arena, to.has_seeds, entry->seed,
                      STRINGS(entry->short_name, listed_state(entry),
                              record != NULL ? phase_name(record->state.phase) : "",
                              entry->since != 0 ? duration_format_age(ctx->arena, age) : "",
                              entry->headline.cause, entry->headline.culprit,
                              strings_join(ctx->arena, entry->ids, ","),
                              record != NULL ? record->name : "", entry->headline.message)));
}

static bool is_table(const struct invocation *invocation)
{
    return invocation->output == OUTPUT_TEXT || invocation->output == OUTPUT_WIDE;
}

static bool list_once(const struct invocation *invocation, struct error *err)
{
    struct arena *arena = invocation->ctx.arena;
    struct kube_client *kube = NULL;
    struct listed all;
    if (!site_connect(arena, &invocation->site, &kube, err) ||
        !listing_take(&invocation->ctx, &invocation->site, kube, invocation->all, NULL, &all, err))
        return false;
    const struct roster rows = listing_changes(arena, NULL, all.rows, invocation->all);
    const struct rows_table table = new_table(invocation, rows);
    json *document = json_new_object(arena), *items = json_ensure_array(document, "items");
    FOR_EACH (row, rows) {
        SCOPED_ARENA(scratch);
        if (is_table(invocation))
            add_row(table, &invocation->ctx, row);
        else
            json_append_copy(items, listed_encode(scratch, row));
    }
    json_set_strings(document, "warnings", all.warnings);
    print_warnings(all.warnings);
    if (print_structured(invocation->output, document))
        return true;
    if (rows.count > 0)
        table_print(table.table, stdout);
    else
        print_line(stderr, COLOUR_NONE, "No clusters %s.",
                   invocation->all ? "found" : "are being deleted");
    return true;
}

/* One look of a watch, in an arena of its own. */
struct screen {
    struct arena *arena;
    struct listed listed;
};

static void print_changes(const struct invocation *invocation, struct rows_table table,
                          const struct screen *last, const struct screen *look)
{
    SCOPED_CONTEXT(ctx, &invocation->ctx);
    const struct roster changes =
        listing_changes(ctx.arena, last->arena != NULL ? &last->listed.rows : NULL,
                        look->listed.rows, invocation->all);
    FOR_EACH (warning, look->listed.warnings)
        if (!strings_contain(last->listed.warnings, *warning))
            print_warnings(STRINGS(*warning));
    FOR_EACH (row, changes) {
        if (invocation->output == OUTPUT_YAML)
            puts("---");
        if (!print_structured(invocation->output, listed_encode(ctx.arena, row)))
            add_row(table, &ctx, row);
    }
    if (is_table(invocation))
        table_flush(table.table, stdout);
}

static bool take_look(const struct invocation *invocation, struct kube_client *kube,
                      const struct screen *last, struct screen *look, struct error *err)
{
    const struct context ctx = context_with_arena(&invocation->ctx, look->arena);
    if (!listing_take(&ctx, &invocation->site, kube, true,
                      last->arena != NULL ? &last->listed : NULL, &look->listed, err))
        return false;
    return !context_is_cancelled(&invocation->ctx) || FAIL(err, ERROR_CANCELLED, "interrupted");
}

static bool watch(const struct invocation *invocation, struct error *err)
{
    const struct context *ctx = &invocation->ctx;
    struct rows_table table = {0};
    struct screen last = {0};
    bool is_failing = false;
    millis pause = 0;
    struct kube_client *kube = NULL;
    if (!site_connect(ctx->arena, &invocation->site, &kube, err))
        return false;
    while (!ferror(stdout) && context_sleep(ctx, pause)) {
        const millis began = context_monotonic(ctx);
        struct screen look = {.arena = arena_new()};
        const bool looked = take_look(invocation, kube, &last, &look, err);
        if (!looked)
            arena_unref(look.arena);
        if (!looked && last.arena == NULL)
            return context_is_cancelled(ctx);
        if (!looked && !is_failing && !context_is_cancelled(ctx))
            print_line(stderr, COLOUR_WARNING, "Warning: %s; trying again", err->message);
        is_failing = !looked;
        if (looked) {
            table = table.table != NULL ? table : new_table(invocation, look.listed.rows);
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
    if (invocation->leftovers)
        return leftovers_list(invocation, err);
    return (invocation->watch ? watch : list_once)(invocation, err) ? EXIT_FINE : EXIT_ERROR;
}

const struct verb verb_list = {
    .name = "list",
    .operands = "",
    .flag_groups =
        FLAGS_CLUSTER | FLAGS_LEASE | FLAGS_OUTPUT | FLAGS_ALL | FLAGS_WATCH | FLAGS_LEFTOVERS,
    .summary = "List the clusters being deleted, longest first, with their cause",
    .description =
        "List the clusters being deleted or migrating, longest first, with their cause. Once the "
        "teardown is due, the cause is the one that the controller last reported; `explain` reads "
        "everything afresh. In a garden it lists the Shoots being deleted, with their seeds.\n\n"
        "--all adds live clusters, and the records of deleted ones.",
    .examples =
        "# Which deletions are stuck?\nkubectl teardown list\n"
        "# Every cluster, with ids and whole messages\nkubectl teardown list --all -o wide\n"
        "# What have abandoned teardowns left?\nkubectl teardown list --leftovers\n"
        "# Follow deletions as they go\nkubectl teardown list --watch\n",
    .run = run_list,
};
