/* Prometheus metrics. A module defines each of its metrics as a static struct; it is exposed from
 * its first use. Label values must come from a bounded set. Safe from any thread.
 *
 *     static struct metric adds = {.name = "adds_total", .help = "...", .labels = {"name"}};
 *     metric_add(&adds, LABELS(queue_name), 1); */
#pragma once

#include "base/buffer.h"

#define METRIC_MAX_LABELS 4

enum metric_type {
    METRIC_COUNTER,
    METRIC_GAUGE,
    METRIC_HISTOGRAM,
};

struct metric {
    const char *name, *help;
    enum metric_type type;
    const char *labels[METRIC_MAX_LABELS];
    const double *bounds; /* a histogram's rising upper bounds, without +Inf */
    size_t bound_count;

    /* Private. */
    struct metric_series *series;
    struct arena *storage; /* of its series; NULL until it is exposed */
    struct metric *next;
};

struct label_values {
    const char *values[METRIC_MAX_LABELS];
};
#define LABELS(...) ((struct label_values){{__VA_ARGS__}})
#define NO_LABELS LABELS(NULL)

/* Adding 0 makes a series of any type appear before its first event. */
void metric_add(struct metric *metric, struct label_values labels, double amount);
void metric_set(struct metric *metric, struct label_values labels, double value);
void metric_observe(struct metric *metric, struct label_values labels, double value);
/* Drops all its series, for a gauge of things that come and go. */
void metric_clear(struct metric *metric);

/* Sets gauges that depend on the time, just before each exposition. */
struct metric_source {
    void (*refresh)(struct metric_source *source);
    struct metric_source *next; /* private */
};
void metrics_add_source(struct metric_source *source);
void metrics_remove_source(struct metric_source *source);

/* Appends the text exposition format. */
void metrics_render(struct buffer *out);
