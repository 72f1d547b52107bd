#include "base/log.h"
#include "base/net/http.h"
#include "base/signals.h"
#include "cmd/kubectl-teardown/command_line.h"
#include "cmd/kubectl-teardown/view/output.h"

static enum exit_status run(const struct context *ctx, struct strings arguments,
                            struct command_line *line, struct error *err)
{
    if (arguments.count > 0 && text_equal(arguments.items[0], COMPLETE_REQUEST)) {
        completion_answer(
            ctx, (struct strings){.items = arguments.items + 1, .count = arguments.count - 1});
        return EXIT_FINE;
    }
    if (!command_line_parse(ctx->arena, arguments, line, err))
        return EXIT_USAGE;
    if (line->version) {
        puts("kubectl-teardown " METAL_TEARDOWN_VERSION);
        return EXIT_FINE;
    }
    if (line->help || line->verb == NULL) {
        help_print(line->verb);
        return EXIT_FINE;
    }
    line->invocation.ctx = *ctx;
    line->invocation.site.clients = site_clients_new(ctx->arena);
    return line->verb->run(&line->invocation, err);
}

int main(int argc, char **argv)
{
    /* Keeps progress timely and in order with standard error, also in a pipe. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    /* The controller's code logs as it works; here the verbs say what matters. */
    log_configure(LOG_LEVEL_OFF, LOG_FORMAT_TEXT);
    http_global_init();
    SCOPED_ARENA(arena);
    struct context ctx = context_new(arena);
    ctx.cancellation = cancellation_on_signals(arena);

    struct command_line line = {0};
    struct error err = {0};
    enum exit_status status = run(&ctx, flags_arguments(arena, argc, argv), &line, &err);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status != EXIT_ERROR) {
        error_set(&err, ERROR_INVALID, "could not write all of the output");
        status = EXIT_ERROR;
    }
    if (status == EXIT_ERROR || status == EXIT_USAGE)
        print_line(stderr, COLOUR_BAD, "error: %s", err.message);
    if (status == EXIT_USAGE)
        print_line(stderr, COLOUR_NONE, "Run 'kubectl teardown %s%s--help' for usage.",
                   line.verb != NULL ? line.verb->name : "", line.verb != NULL ? " " : "");
    return (int)status;
}
