#include "cmd/kubectl-teardown/view/shoot.h"

#include <inttypes.h>
#include <sys/param.h>

#include "cmd/kubectl-teardown/view/output.h"

void location_print(const struct context *ctx, const struct site_options *options,
                    const struct location *location)
{
    const struct shoot_report *shoot = location->shoot;
    const char *command = location_command(ctx->arena, options, location);
    if (shoot->deleted_at == 0)
        print_line(stdout, COLOUR_BOLD, "Shoot %s is not being deleted.", shoot->key);
    else
        print_line(stdout, shoot_is_blocked(shoot) ? COLOUR_BAD : COLOUR_BOLD,
                   "Shoot %s has been deleting for %s.", shoot->key,
                   duration_format_age(ctx->arena, MAX(context_wall(ctx) - shoot->deleted_at, 0)));
    print_line(stdout, COLOUR_NONE, "  cluster id: %s", shoot->uid);
    print_line(stdout, COLOUR_NONE, "  seed: %s", text_or(shoot->seed, "none yet"));
    if (!text_is_empty(shoot->operation))
        print_line(stdout, COLOUR_NONE, "  last operation: %s %s, %" PRId64 "%%%s%s",
                   shoot->operation, shoot->state, shoot->progress,
                   text_is_empty(shoot->description) ? "" : ": ", shoot->description);
    FOR_EACH (error, shoot->errors)
        print_line(stdout, COLOUR_BAD, "  error: %s", *error);
    if (shoot->is_elsewhere)
        print_line(stdout, COLOUR_WARNING, "It does not run on metal-stack.");
    if (command == NULL)
        return;
    putchar('\n');
    print_line(stdout, COLOUR_NONE, "Its seed knows more, and was not reached:");
    FOR_EACH (miss, location->misses)
        print_line(stdout, COLOUR_DIM, "  %s", *miss);
    print_line(stdout, COLOUR_NONE,
               "Next, with the name that your kubeconfig has for seed %s:", shoot->seed);
    print_line(stdout, COLOUR_BOLD, "  %s", command);
}
