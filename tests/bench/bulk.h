/* Kubernetes objects by the ten thousand, and what the plugin costs among them. */
#pragma once

#include "kubeclient/rest.h"
#include "tests/support/world.h"

/* Runs on several threads at once, so it must not fail the test or use the world's arena. */
typedef bool bulk_creator(const struct world *world, const struct context *ctx, int number,
                          struct error *err);

/* For each number from `first` up to, but without, `end`. */
void create_in_bulk(struct world *world, int first, int end, bulk_creator *create);

struct plugin_cost {
    double seconds, mebibytes; /* of CPU; at the peak */
    size_t lines;              /* printed */
};

/* The median of three runs, which must succeed. `arguments` are separated by spaces. */
struct plugin_cost measure_plugin(struct world *world, const char *arguments);
