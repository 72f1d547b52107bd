#include "cmd/kubectl-teardown/view/outlook.h"

static const char *causes_of(struct arena *arena, struct blockers blockers)
{
    struct strings causes = {0};
    FOR_EACH (blocker, blockers)
        strings_add(arena, &causes, cause_name(blocker->cause));
    return strings_join(arena, causes, ",");
}

static const char *effects_of(struct arena *arena, const struct stock_comparison *stock)
{
    struct strings effects = {0};
    if (stock->state != STOCK_COMPARED)
        return stock->state == STOCK_NOT_COMPARED ? "unknown" : "";
    FOR_EACH (difference, stock->differences)
        strings_add(arena, &effects, stock_effect_name(difference->effect));
    return text_or(strings_join(arena, effects, ","), "same");
}

static void print_rows(struct outlooks outlooks, bool with_stock, bool is_wide)
{
    static const enum colour colours[PROSPECT_COUNT] = {[PROSPECT_BLOCKED] = COLOUR_BAD,
                                                        [PROSPECT_UNKNOWN] = COLOUR_WARNING,
                                                        [PROSPECT_NONE] = COLOUR_DIM};
    SCOPED_ARENA(arena);
    struct strings headings =
        strings_copy(arena, STRINGS("CLUSTER", "STATE", "OUTLOOK", "WRITES", "BLOCKERS"));
    strings_add(arena, &headings, with_stock ? "STOCK" : "");
    strings_add(arena, &headings, is_wide ? "CLUSTER-ID" : "");
    struct table *table = table_new(arena, headings);
    FOR_EACH (row, outlooks)
        table_add(table, colours[row->prospect],
                  STRINGS(row->short_name, standing_name(row->standing),
                          prospect_name(row->prospect), text_format(arena, "%zu", row->writes),
                          causes_of(arena, row->blockers),
                          with_stock ? effects_of(arena, &row->stock) : row->cluster_id,
                          row->cluster_id));
    table_print(table, stdout);
}

static void print_blockers(const struct outlook *outlook, bool is_wide)
{
    FOR_EACH (blocker, outlook->blockers) {
        if (!is_wide && blocker != outlook->blockers.items) {
            print_line(stdout, COLOUR_DIM, "  and %zu more, which -o wide shows",
                       outlook->blockers.count - 1);
            return;
        }
        print_line(stdout, COLOUR_BAD, "  %s: %s", cause_name(blocker->cause), blocker->message);
    }
}

static void print_differences(struct stock_differences differences)
{
    FOR_EACH (difference, differences)
        print_line(stdout, COLOUR_WARNING, "  stock %s %s: %s",
                   stock_effect_name(difference->effect), difference->id, difference->message);
}

void outlooks_print(struct outlooks outlooks, bool with_stock, bool is_wide)
{
    size_t differing = 0, compared = 0;
    if (outlooks.count == 0) {
        print_line(stderr, COLOUR_NONE, "No clusters found.");
        return;
    }
    print_rows(outlooks, with_stock, is_wide);
    FOR_EACH (outlook, outlooks) {
        const bool differs = with_stock && outlook->stock.differences.count > 0;
        differing += differs;
        compared += outlook->stock.state == STOCK_COMPARED;
        if (outlook->blockers.count == 0 && !differs)
            continue;
        putchar('\n');
        print_line(stdout, COLOUR_BOLD, "%s:", outlook->short_name);
        print_blockers(outlook, is_wide);
        if (differs)
            print_differences(outlook->stock.differences);
    }
    putchar('\n');
    print_line(stdout, COLOUR_BOLD, "%zu clean, %zu blocked, %zu unknown, %zu with nothing to do.",
               outlooks_count(outlooks, PROSPECT_CLEAN), outlooks_count(outlooks, PROSPECT_BLOCKED),
               outlooks_count(outlooks, PROSPECT_UNKNOWN), outlooks_count(outlooks, PROSPECT_NONE));
    if (with_stock)
        print_line(stdout, COLOUR_BOLD,
                   "The stock controller would differ for %zu of %zu compared.", differing,
                   compared);
}

void stock_comparison_print(const struct stock_comparison *comparison)
{
    const char *heading =
        comparison->differences.count > 0 ? "would differ:" : "would do the same.";
    if (comparison->state == STOCK_NOT_INVOLVED)
        heading = "has no part in this.";
    if (comparison->state == STOCK_NOT_COMPARED)
        heading = "cannot be compared, because the plan is incomplete.";
    putchar('\n');
    print_line(stdout, COLOUR_BOLD, "The stock controller %s", heading);
    print_differences(comparison->differences);
}
