#include "cmd/kubectl-teardown/help.h"

#include "cmd/kubectl-teardown/command_line.h"
#include "cmd/kubectl-teardown/verbs.h"

const struct overview help_overview = {
    .summary = "Find out why a cluster's deletion is stuck on metal-stack, and finish it.",
    .description =
        "The plugin talks to the management cluster in which metal-teardown runs, and uses the "
        "controller's own planner. Flags may stand before or after the verb.\n\n"
        "CLUSTER is a shoot's namespace, namespace/name, a cluster id, a record's name, or a "
        "unique name. A shoot also answers to its name in the garden: garden-PROJECT/NAME, or "
        "NAME with -n garden-PROJECT. TYPE/NAME works too, as kubectl get -o name prints it.",
    .examples = "# Which deletions are stuck?\nkubectl teardown list\n"
                "# Why this one, and what next?\nkubectl teardown explain shoot--team--web\n",
    .exit_status = "0 fine, 1 error, 2 usage, 3 blocked.",
};

static void print_prose(struct arena *arena, const char *text)
{
    puts(strings_join(arena, text_wrap(arena, text, HELP_WIDTH), "\n"));
}

static void print_examples(struct arena *arena, const char *examples)
{
    const struct strings lines = text_split(arena, examples, '\n');
    puts("\nExamples:");
    FOR_EACH (line, lines) {
        const bool starts_next = line != lines.items && line[0][0] == '#' && line[-1][0] != '#';
        printf("%s  %s\n", starts_next ? "\n" : "", *line);
    }
}

static void print_flags(struct arena *arena, unsigned groups)
{
    struct command_line defaults;
    puts("\nFlags:");
    flags_print(stdout, command_line_flags(arena, &defaults, groups));
}

static void print_overview(struct arena *arena)
{
    const struct verbs verbs = verbs_all();
    print_prose(arena, help_overview.summary);
    puts("\nUsage:\n  kubectl teardown VERB [flags]\n\nVerbs:");
    FOR_EACH (verb, verbs)
        printf("  %-12s%s\n", (*verb)->name, (*verb)->summary);
    print_examples(arena, help_overview.examples);
    print_flags(arena, FLAGS_CLUSTER);
    print_prose(arena,
                text_format(arena,
                            "\n%s\n\nExit status: %s\n\n"
                            "Run 'kubectl teardown VERB --help' for a verb's flags and examples.",
                            help_overview.description, help_overview.exit_status));
}

void help_print(const struct verb *verb)
{
    SCOPED_ARENA(arena);
    if (verb == NULL) {
        print_overview(arena);
        return;
    }
    print_prose(arena, verb->description);
    printf("\nUsage:\n  kubectl teardown %s%s%s [flags]\n", verb->name,
           text_is_empty(verb->operands) ? "" : " ", text_or(verb->operands, ""));
    print_examples(arena, verb->examples);
    print_flags(arena, verb->flag_groups);
}

static enum exit_status run_help(const struct invocation *invocation, struct error *err)
{
    const struct verb *verb = NULL;
    if (invocation->operands.count > 0 &&
        !verbs_find(invocation->ctx.arena, invocation->operands.items[0], &verb, err))
        return EXIT_USAGE;
    help_print(verb);
    return EXIT_FINE;
}

const struct verb verb_help = {
    .name = "help",
    .operands = "[VERB]",
    .most_operands = 1,
    .summary = "Show a verb's flags and examples",
    .description = "Show the verbs, or one verb's flags and examples.",
    .examples = "# What does explain take?\nkubectl teardown help explain\n",
    .run = run_help,
};
