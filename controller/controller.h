/* A work queue and its workers. A reconciler gets a key and reads the world; it never sees events.
 *
 * A key runs on one worker at a time. One that is enqueued while it runs, runs once more
 * afterwards. Keys may be enqueued from any thread, also before the workers start. Of
 * several workers, one is never busy with a retry. */
#pragma once

#include "base/context.h"
#include "controller/queue.h"

struct reconciler {
    /* The context's arena is fresh for each call. Setting *again_after asks for another run after
     * that long, whether or not this one failed. A failure is logged here, once; without
     * *again_after it is retried with exponential backoff. */
    bool (*reconcile)(struct reconciler *reconciler, const struct context *ctx, const char *key,
                      millis *again_after, struct error *err);
};

struct controller;

/* Releasing `arena` stops the controller. */
struct controller *controller_new(struct arena *arena, const char *name, int workers,
                                  struct reconciler *reconciler);
/* In LANE_FRESH. */
void controller_enqueue(struct controller *controller, const char *key);
void controller_enqueue_in(struct controller *controller, const char *key, enum queue_lane lane);
/* Each worker derives its context from `ctx`. */
void controller_start(struct controller *controller, const struct context *ctx);
/* Joins the workers. Cancel their context first, so that running calls return. Accepts NULL. */
void controller_stop(struct controller *controller);
