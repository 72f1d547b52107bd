/* The built kubectl-teardown, running against a world. */
#pragma once

#include "tests/support/world.h"

struct plugin_options {
    struct strings arguments;
    const char *input;          /* standard input; NULL for none */
    struct strings environment; /* "NAME=value" */
    const char *kubeconfig;     /* passed as KUBECONFIG; default: the admin's */
};

/* As the admin. `arguments` are separated by spaces. */
struct outcome run_plugin(struct world *world, const char *arguments);

struct outcome run_plugin_with(struct world *world, struct plugin_options options);
/* RUN_PLUGIN(world, STRINGS("release", "alpha"), .input = "yes\n") */
#define RUN_PLUGIN(world, ...) \
    run_plugin_with((world), (struct plugin_options){.arguments = __VA_ARGS__})

/* In the background; see process.h. It is killed at the end of the test. */
struct process *start_plugin(struct world *world, struct plugin_options options);
#define START_PLUGIN(world, ...) \
    start_plugin((world), (struct plugin_options){.arguments = __VA_ARGS__})

/* Shows all that the program printed if its exit status is another. */
void check_status(struct outcome outcome, int status, const char *file, int line);
#define assert_status(outcome, status) check_status((outcome), (status), __FILE__, __LINE__)
