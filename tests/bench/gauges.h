/* Running the controller as users do, and measuring it from outside. On the benchmark's thread. */
#pragma once

#include "base/net/http.h"
#include "tests/support/controller_process.h"

/* With info logs, and the mock as the collector's metal-api; or else the command in
 * BENCH_CONTROLLER, without the flags. Waits until it is ready. */
struct controller_process *start_measured(struct world *world, const char *flags);
/* Waits until it has stopped using the processor. Returns when that was, as check_now() would. */
millis await_rest(const struct controller_process *controller);

struct usage {
    double rss, peak_rss, private_dirty; /* MiB */
    double cpu;                          /* milliseconds */
    int open_files;
};

struct usage usage_of(const struct controller_process *controller);
/* How many requests it has sent to the API server. */
double kube_requests(const struct controller_process *controller);

struct request_count {
    const char *kind; /* "LIST secrets" */
    double count;
};

struct request_counts {
    VECTOR_OF(struct request_count);
};

/* What the API server has served to anyone, itself included, less what `earlier` holds. */
struct request_counts served_since(struct world *world, struct request_counts earlier);

/* Milliseconds for `count` signed reads of `address` from the mock, one after another. */
double time_round_trips(struct world *world, const char *address, int count);
/* The same for a request to `path` and each address. */
double time_requests(struct world *world, enum http_method method, const char *path,
                     struct strings addresses);
