#include "tests/support/plugin.h"

static struct command plugin_command(struct world *world, struct plugin_options options)
{
    struct command command = {
        .path = built_program(world->arena, "kubectl-teardown"),
        .arguments = options.arguments,
        .environment = strings_copy(world->arena, options.environment),
        .input = options.input,
    };
    const char *kubeconfig = text_or(options.kubeconfig, cluster_file(world, "kubeconfig"));
    strings_add(world->arena, &command.environment, TEXT(world, "KUBECONFIG=%s", kubeconfig));
    return command;
}

struct outcome run_plugin(struct world *world, const char *arguments)
{
    return RUN_PLUGIN(world, text_split(world->arena, arguments, ' '));
}

struct outcome run_plugin_with(struct world *world, struct plugin_options options)
{
    return process_run(world->arena, plugin_command(world, options));
}

struct process *start_plugin(struct world *world, struct plugin_options options)
{
    return process_start(world->arena, plugin_command(world, options));
}

void check_status(struct outcome outcome, int status, const char *file, int line)
{
    if (outcome.status != status)
        check_fail(file, line, "exit status %d, not %d:\n%s%s", outcome.status, status,
                   outcome.output, outcome.errors);
}
