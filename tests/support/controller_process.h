/* The built metal-teardown, running against a world. */
#pragma once

#include "tests/support/chart.h"
#include "tests/support/process.h"
#include "tests/support/world.h"

/* For a test that waits for a second attempt. */
#define QUICK_RETRY "--requeue-after=200ms"

struct controller_process {
    struct world *world;
    struct process *process;
    const char *health_address, *metrics_address;
    bool ended; /* by the test; any other end fails it */
};

/* `flags` are separated by spaces. They follow the defaults and so override them: the chart's
 * ServiceAccount and CHART_NAMESPACE, no leader election, debug logs, and probes and metrics on
 * loopback. */
struct controller_process *launch_controller(struct world *world, const char *flags,
                                             struct strings environment);
void await_ready(struct controller_process *controller);
/* Launches it and waits until it is ready. */
struct controller_process *start_controller(struct world *world, const char *flags);

/* Sends SIGTERM and expects exit status 0. */
void stop_controller(struct controller_process *controller);
/* For an end that the test brought about in another way. Returns as process_wait() does. */
int await_exit(struct controller_process *controller);

const char *controller_log(const struct controller_process *controller);
/* The HTTP status of "/healthz" or "/readyz", or 0 if nothing answers. */
int probe(const struct controller_process *controller, const char *path);
/* The body of /metrics. */
const char *controller_metrics(const struct controller_process *controller);
/* The value at the end of a line of metrics. */
double sample_value(const char *line);
/* The sum of the controller's series that start with `prefix`. */
double metric_sum(const struct controller_process *controller, const char *prefix);

/* Proof that the controller looked, to wait for before asserting that it did not act. `queue` is
 * the label "controller" of its metrics, such as "infrastructure" or "dependents". */

/* Until a run that began after this call has ended. The queue must have one key, which repeats. */
void await_fresh_run(const struct controller_process *controller, const char *queue);
/* Until the queue has run something, and no key is running or due. */
void await_empty_queue(const struct controller_process *controller, const char *queue);
