/* Which key runs next. A plain data structure: it has no lock and no clock, and the caller passes
 * monotonic time in. A zeroed queue is empty.
 *
 * A key is scheduled at most once, at the earliest time asked for, and keys that are due together
 * run in the order they came. A running key is not handed out again before queue_finish(). A key
 * that neither waits nor runs takes no memory. */
#pragma once

#include "base/clock.h"
#include "base/map.h"

#define QUEUE_NEVER INT64_MAX

struct queue {
    struct map items;         /* waiting and running, by key */
    struct queue_item **heap; /* waiting, soonest first */
    size_t waiting, heap_capacity;
    uint64_t arrivals;
};

struct queue_run {
    const char *key; /* valid until queue_finish() */
    millis due;
};

struct queue_outcome {
    bool failed;
    millis again_after; /* 0: with backoff after a failure, else not at all */
};

struct queue_load {
    size_t due, running;
    millis running_total, running_longest;
};

/* False if the key was already due by then. */
bool queue_add(struct queue *queue, const char *key, millis due);
/* False if no key is due. */
bool queue_take(struct queue *queue, millis now, struct queue_run *run);
void queue_finish(struct queue *queue, const char *key, millis now, struct queue_outcome outcome);
/* QUEUE_NEVER if no key waits. */
millis queue_next_due(const struct queue *queue);
struct queue_load queue_measure(const struct queue *queue, millis now);
void queue_done(struct queue *queue);
