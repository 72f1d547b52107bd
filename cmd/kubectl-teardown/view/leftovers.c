#include "cmd/kubectl-teardown/view/leftovers.h"

#include <sys/param.h>

#include "cmd/kubectl-teardown/view/output.h"
#include "inspect/leftovers.h"

#define MOST_SHOWN 10 /* leftovers of one record, unless the output is wide */

static void print_next(const char *margin, struct suggestions next)
{
    FOR_EACH (step, next) {
        print_line(stdout, step->is_destructive ? COLOUR_WARNING : COLOUR_DIM, "%s%-6s%s", margin,
                   step == next.items ? "Next:" : "", step->purpose);
        print_line(stdout, COLOUR_NONE, "%s        %s", margin, step->command);
    }
}

static void print_follow_up(const struct invocation *invocation, const struct follow_up *one)
{
    const millis age = MAX(context_wall(&invocation->ctx) - one->since, 0);
    const size_t count = one->leftovers.count;
    const size_t shown = invocation->output == OUTPUT_WIDE ? count : MIN(count, MOST_SHOWN);
    print_line(stdout, COLOUR_BOLD, "%s: Abandoned %s ago, record %s", one->cluster,
               duration_format_age(invocation->ctx.arena, age), one->record->name);
    print_line(stdout, COLOUR_NONE, "  Why:  %s", one->why);
    for (size_t i = 0; i < shown; i++) {
        const struct leftover *leftover = &one->leftovers.items[i];
        print_line(stdout, COLOUR_BAD, "  Left: %s %s (%s)", item_kind_name(leftover->entry->kind),
                   leftover->entry->id, leftover->why);
        print_next("        ", leftover->next);
    }
    if (shown < count)
        print_line(stdout, COLOUR_NONE, "  Left: %zu more, which -o wide shows", count - shown);
    print_next("  ", one->next);
}

enum exit_status leftovers_list(const struct invocation *invocation, struct error *err)
{
    struct arena *arena = invocation->ctx.arena;
    struct kube_client *kube = NULL;
    struct records records = {0};
    if (invocation->watch || invocation->all) {
        error_set(err, ERROR_INVALID, "--leftovers goes with neither --watch nor --all");
        return EXIT_USAGE;
    }
    if (!site_connect(arena, &invocation->site, &kube, err) ||
        !records_list(&invocation->ctx, kube, NULL, &records, err))
        return EXIT_ERROR;
    const struct follow_ups all = follow_ups_of(arena, &invocation->site, records);
    json *document = json_new_object(arena);
    follow_ups_encode(all, document);
    json_ensure_array(document, "warnings");
    if (print_structured(invocation->output, document))
        return EXIT_FINE;
    FOR_EACH (one, all) {
        if (one != all.items)
            putchar('\n');
        print_follow_up(invocation, one);
    }
    if (all.count == 0)
        print_line(stderr, COLOUR_NONE, "No Abandoned record is open.");
    return EXIT_FINE;
}
