/* Which key runs next. A plain data structure: it has no lock and no clock, and the caller passes
 * monotonic time in. A zeroed queue is empty.
 *
 * A key is scheduled at most once, at the earliest time and in the first lane asked for. In a lane,
 * keys that are due together run in the order they came. Lanes take turns, so that a long one
 * holds no other up, and none starves. A running key is not handed out again before queue_finish().
 * A key that neither waits nor runs takes no memory. */
#pragma once

#include "base/clock.h"
#include "base/map.h"

#define QUEUE_NEVER INT64_MAX

enum queue_lane {
    LANE_FRESH,   /* something has just changed */
    LANE_BACKLOG, /* work that a first list found, or that goes on after a wait */
    LANE_RETRY,   /* its last run failed */
    LANE_COUNT,
};

struct queue_line {
    struct queue_item **heap; /* soonest first */
    size_t waiting, capacity, running;
    uint64_t last_turn;
};

struct queue {
    size_t most_retries; /* that run at once; 0 for any number */

    /* Private. */
    struct map items; /* waiting and running, by key */
    struct queue_line lines[LANE_COUNT];
    uint64_t arrivals, turns;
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
bool queue_add(struct queue *queue, const char *key, millis due, enum queue_lane lane);
/* False if no key may run now. */
bool queue_take(struct queue *queue, millis now, struct queue_run *run);
void queue_finish(struct queue *queue, const char *key, millis now, struct queue_outcome outcome);
/* QUEUE_NEVER if no key waits, or only for a running retry to finish. */
millis queue_next_due(const struct queue *queue);
struct queue_load queue_measure(const struct queue *queue, millis now);
void queue_done(struct queue *queue);
