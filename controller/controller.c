#include "controller/controller.h"

#include <malloc.h>
#include <time.h>

#include "base/log.h"
#include "base/metrics.h"
#include "base/net/http.h"
#include "base/text.h"
#include "controller/internal.h"
#include "controller/thread.h"

struct controller {
    const char *name;
    struct reconciler *reconciler;
    struct context parent;
    struct metric_source load_source;
    pthread_t *threads;
    int workers, started;

    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t changed;
    struct queue queue;
    bool stopping;
};

/* Workers sleep in real time, so the queue runs on the system's clock whatever the context's is. */
static millis now(void)
{
    return system_clock.monotonic(&system_clock);
}

static void wait_for_change(struct controller *controller, millis due)
{
    if (due == QUEUE_NEVER) {
        pthread_cond_wait(&controller->changed, &controller->lock);
        return;
    }
    millis delay = due - now();
    if (delay <= 0)
        return;
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    int64_t nanoseconds = until.tv_nsec + delay % 1000 * 1000000;
    until.tv_sec += delay / 1000 + nanoseconds / 1000000000;
    until.tv_nsec = nanoseconds % 1000000000;
    pthread_cond_timedwait(&controller->changed, &controller->lock, &until);
}

/* Blocks until a key is due. False when it is time to stop. */
static bool take(struct controller *controller, const struct context *ctx, struct queue_run *run)
{
    bool taken = false;
    pthread_mutex_lock(&controller->lock);
    while (!taken && !controller->stopping && !context_is_cancelled(ctx)) {
        taken = queue_take(&controller->queue, now(), run);
        if (!taken)
            wait_for_change(controller, queue_next_due(&controller->queue));
    }
    pthread_mutex_unlock(&controller->lock);
    return taken;
}

/* Returns whether another key is due. */
static bool finish(struct controller *controller, const char *key, struct queue_outcome outcome)
{
    pthread_mutex_lock(&controller->lock);
    queue_finish(&controller->queue, key, now(), outcome);
    const bool more = queue_next_due(&controller->queue) <= now();
    pthread_cond_broadcast(&controller->changed);
    pthread_mutex_unlock(&controller->lock);
    return more;
}

static struct queue_outcome reconcile(struct controller *controller, const struct context *worker,
                                      const char *key)
{
    SCOPED_CONTEXT(ctx, worker);
    struct reconciler *reconciler = controller->reconciler;
    struct queue_outcome outcome = {0};
    struct error err = {0};
    outcome.failed = !reconciler->reconcile(reconciler, &ctx, key, &outcome.again_after, &err);
    if (outcome.failed) {
        /* Shutting down and holding writes back are our own doing. */
        bool expected = error_is_interruption(&err);
        const char *retry =
            outcome.again_after > 0 ? duration_format(ctx.arena, outcome.again_after) : NULL;
        LOG_AT(expected ? LOG_LEVEL_DEBUG : LOG_LEVEL_ERROR, "reconcile failed",
               {"controller", controller->name}, {"key", key}, {"error", err.message},
               {"retryAfter", retry}, {NULL, NULL});
    }
    return outcome;
}

static void *work(void *argument)
{
    struct controller *controller = argument;
    SCOPED_ARENA(arena);
    struct context ctx = context_for_thread(&controller->parent, arena);
    struct queue_run run;
    while (take(controller, &ctx, &run)) {
        millis started = now();
        struct queue_outcome outcome = reconcile(controller, &ctx, run.key);
        instruments_count_run(controller->name, outcome, started - run.due, now() - started);
        /* glibc keeps freed pages, so RSS would otherwise stay at the largest burst so far. */
        if (!finish(controller, run.key, outcome))
            malloc_trim(0);
    }
    return NULL;
}

static void show_load(struct metric_source *source)
{
    struct controller *controller = CONTAINER_OF(source, struct controller, load_source);
    pthread_mutex_lock(&controller->lock);
    struct queue_load load = queue_measure(&controller->queue, now());
    pthread_mutex_unlock(&controller->lock);
    instruments_show_load(controller->name, load);
}

static void destroy(void *resource)
{
    struct controller *controller = resource;
    controller_stop(controller);
    metrics_remove_source(&controller->load_source);
    queue_done(&controller->queue);
    pthread_cond_destroy(&controller->changed);
    pthread_mutex_destroy(&controller->lock);
}

struct controller *controller_new(struct arena *arena, const char *name, int workers,
                                  struct reconciler *reconciler)
{
    struct controller *controller = ARENA_NEW(arena, struct controller);
    controller->name = text_copy(arena, name);
    controller->reconciler = reconciler;
    controller->workers = workers > 0 ? workers : 1;
    controller->queue.most_retries = (size_t)controller->workers - 1;
    controller->threads = arena_alloc(arena, (size_t)controller->workers, sizeof(pthread_t));
    pthread_mutex_init(&controller->lock, NULL);

    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&controller->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);

    instruments_declare(controller->name, controller->workers);
    controller->load_source.refresh = show_load;
    metrics_add_source(&controller->load_source);
    arena_adopt(arena, controller, destroy);
    return controller;
}

void controller_enqueue(struct controller *controller, const char *key)
{
    controller_enqueue_in(controller, key, LANE_FRESH);
}

void controller_enqueue_in(struct controller *controller, const char *key, enum queue_lane lane)
{
    pthread_mutex_lock(&controller->lock);
    bool added = queue_add(&controller->queue, key, now(), lane);
    /* A key that was due already may have changed to a lane that has a worker free. */
    pthread_cond_broadcast(&controller->changed);
    pthread_mutex_unlock(&controller->lock);
    if (added)
        instruments_count_add(controller->name);
}

void controller_start(struct controller *controller, const struct context *ctx)
{
    controller->parent = *ctx;
    /* Under a sanitizer the first call sets up glibc's heap, and workers must not race to that. */
    malloc_trim(0);
    for (; controller->started < controller->workers; controller->started++)
        controller->threads[controller->started] = thread_start(controller->name, work, controller);
}

void controller_stop(struct controller *controller)
{
    if (controller == NULL)
        return;
    pthread_mutex_lock(&controller->lock);
    controller->stopping = true;
    pthread_cond_broadcast(&controller->changed);
    pthread_mutex_unlock(&controller->lock);
    while (controller->started > 0)
        pthread_join(controller->threads[--controller->started], NULL);
}
