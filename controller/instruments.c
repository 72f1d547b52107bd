#include "controller/internal.h"

#include "base/metrics.h"

static const double bounds[] = {0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1,
                                2.5,   5,    10,    30,   60,  300,  1000};

#define RUNTIME_METRIC(suffix, kind, text) \
    .name = "controller_runtime_" suffix, .type = (kind), .help = (text), .labels = {"controller"}
#define QUEUE_METRIC(suffix, kind, text) \
    .name = "workqueue_" suffix, .type = (kind), .help = (text), .labels = {"name", "controller"}
#define BUCKETS .bounds = bounds, .bound_count = COUNT_OF(bounds)

static struct metric reconciles = {
    .name = "controller_runtime_reconcile_total",
    .help = "Reconciles, by result.",
    .labels = {"controller", "result"},
};
static struct metric errors = {
    RUNTIME_METRIC("reconcile_errors_total", METRIC_COUNTER, "Reconciles that failed.")};
static struct metric terminal_errors = {RUNTIME_METRIC(
    "terminal_reconcile_errors_total", METRIC_COUNTER, "Always 0: every failure is retried.")};
static struct metric panics = {RUNTIME_METRIC("reconcile_panics_total", METRIC_COUNTER,
                                              "Always 0: a crash ends the process.")};
static struct metric timeouts = {RUNTIME_METRIC("reconcile_timeouts_total", METRIC_COUNTER,
                                                "Always 0: only single requests time out.")};
static struct metric reconcile_time = {
    RUNTIME_METRIC("reconcile_time_seconds", METRIC_HISTOGRAM, "Time a reconcile took."), BUCKETS};
static struct metric max_workers = {
    RUNTIME_METRIC("max_concurrent_reconciles", METRIC_GAUGE, "Number of workers.")};
static struct metric active_workers = {
    RUNTIME_METRIC("active_workers", METRIC_GAUGE, "Workers that are reconciling.")};

static struct metric depth = {
    .name = "workqueue_depth",
    .help = "Keys that are due and wait for a worker.",
    .type = METRIC_GAUGE,
    .labels = {"name", "controller", "priority"},
};
static struct metric adds = {
    QUEUE_METRIC("adds_total", METRIC_COUNTER, "Keys added to the queue.")};
static struct metric retries = {
    QUEUE_METRIC("retries_total", METRIC_COUNTER, "Keys put back after a reconcile.")};
static struct metric queue_time = {
    QUEUE_METRIC("queue_duration_seconds", METRIC_HISTOGRAM, "Time a due key waited for a worker."),
    BUCKETS};
static struct metric work_time = {
    QUEUE_METRIC("work_duration_seconds", METRIC_HISTOGRAM, "Time a worker spent on a key."),
    BUCKETS};
static struct metric unfinished_work = {
    QUEUE_METRIC("unfinished_work_seconds", METRIC_GAUGE, "Summed age of the running reconciles.")};
static struct metric longest_running = {QUEUE_METRIC(
    "longest_running_processor_seconds", METRIC_GAUGE, "Age of the oldest running reconcile.")};

static double seconds(millis duration)
{
    return (double)duration / 1000;
}

void instruments_declare(const char *controller, int workers)
{
    static const char *const results[] = {"success", "error", "requeue", "requeue_after"};
    struct metric *runtime[] = {&errors, &terminal_errors, &panics, &timeouts, &reconcile_time};
    struct metric *queue[] = {&adds, &retries, &queue_time, &work_time};
    for (size_t i = 0; i < COUNT_OF(results); i++)
        metric_add(&reconciles, LABELS(controller, results[i]), 0);
    for (size_t i = 0; i < COUNT_OF(runtime); i++)
        metric_add(runtime[i], LABELS(controller), 0);
    for (size_t i = 0; i < COUNT_OF(queue); i++)
        metric_add(queue[i], LABELS(controller, controller), 0);
    metric_set(&max_workers, LABELS(controller), workers);
}

void instruments_count_add(const char *controller)
{
    metric_add(&adds, LABELS(controller, controller), 1);
}

void instruments_count_run(const char *controller, struct queue_outcome outcome, millis waited,
                           millis worked)
{
    const char *result = outcome.again_after > 0 ? "requeue_after" : "success";
    metric_add(&reconciles, LABELS(controller, outcome.failed ? "error" : result), 1);
    if (outcome.failed)
        metric_add(&errors, LABELS(controller), 1);
    if (outcome.failed || outcome.again_after > 0) {
        metric_add(&retries, LABELS(controller, controller), 1);
        instruments_count_add(controller);
    }
    metric_observe(&reconcile_time, LABELS(controller), seconds(worked));
    metric_observe(&work_time, LABELS(controller, controller), seconds(worked));
    metric_observe(&queue_time, LABELS(controller, controller), seconds(waited));
}

void instruments_show_load(const char *controller, struct queue_load load)
{
    metric_set(&active_workers, LABELS(controller), (double)load.running);
    metric_set(&depth, LABELS(controller, controller, "0"), (double)load.due);
    metric_set(&unfinished_work, LABELS(controller, controller), seconds(load.running_total));
    metric_set(&longest_running, LABELS(controller, controller), seconds(load.running_longest));
}
