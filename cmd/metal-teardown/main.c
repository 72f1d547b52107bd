#include <malloc.h>

#include "base/flags.h"
#include "base/net/http.h"
#include "base/signals.h"
#include "cmd/metal-teardown/internal.h"

enum exit_status {
    EXIT_FINE,
    EXIT_ERROR,
    EXIT_USAGE,
};

int main(int argc, char **argv)
{
    SCOPED_ARENA(arena);
    struct options options;
    struct error err;
    if (!options_parse(arena, flags_arguments(arena, argc, argv), &options, &err)) {
        fprintf(stderr, "metal-teardown: %s\nRun 'metal-teardown --help' for usage.\n",
                err.message);
        return EXIT_USAGE;
    }
    if (options.help || options.version) {
        if (options.help)
            options_print_help(stdout);
        else
            puts("metal-teardown " METAL_TEARDOWN_VERSION);
        return EXIT_FINE;
    }
    /* One heap for all threads: malloc_trim() cannot shrink the top of any other. */
    mallopt(M_ARENA_MAX, 1);
    log_configure(options.log_level, options.log_format);
    http_global_init();
    struct context ctx = context_new(arena);
    ctx.cancellation = cancellation_on_signals(arena);
    if (manager_run(&ctx, &options, &err))
        return EXIT_FINE;
    LOG_ERROR("cannot run", {"error", err.message});
    return EXIT_ERROR;
}
