/* What every outside call takes: clock, cancellation, transport, and a gate on writes. Dry runs,
 * lost leadership, allow-lists and fault injection all hang here.
 *
 * A context is a small value that owns nothing; derive one by copying. It belongs to one thread,
 * because its transport and arena do. Cancellations and gates are shared between threads. */
#pragma once

#include "base/clock.h"

struct http_request;
struct transport;

/* A one-way switch that wakes every wait on it at once. */
struct cancellation;
struct cancellation *cancellation_new(struct arena *arena);
void cancellation_trigger(struct cancellation *cancellation);
/* Both accept NULL, which is never triggered and has descriptor -1. */
bool cancellation_is_triggered(const struct cancellation *cancellation);
int cancellation_descriptor(const struct cancellation *cancellation);

/* Asked when a write starts, and again just before it leaves. It must not use the transport. */
struct write_gate {
    bool (*permits)(struct write_gate *gate, const struct http_request *request, struct error *err);
    /* The gate for one named part of the work, if that has rules of its own. May be NULL. */
    struct write_gate *(*for_part)(struct write_gate *gate, const char *part);
};

struct context {
    struct arena *arena; /* holds the results of calls */
    const struct clock *clock;
    struct transport *transport;
    struct cancellation *cancellation; /* may be NULL */
    struct write_gate *gate;           /* NULL lets every write pass */
    millis deadline;                   /* monotonic; 0 for none */
};

struct context context_with_arena(const struct context *parent, struct arena *arena);
/* Never later than the parent's deadline. */
struct context context_with_timeout(const struct context *parent, millis timeout);
/* `parent`, or if that is cancelled, two more seconds: for saving what must not be forgotten. */
struct context context_for_closing(const struct context *parent);

millis context_monotonic(const struct context *ctx);
millis context_wall(const struct context *ctx);
bool context_is_cancelled(const struct context *ctx);
/* Real time. Returns false if cancelled before or meanwhile. A worker that has to wait for more
 * than a few seconds requeues instead. */
bool context_sleep(const struct context *ctx, millis duration);

/* `name` is `parent` with an arena that goes at the end of the block. */
#define SCOPED_CONTEXT(name, parent) \
    SCOPED_ARENA(name##_arena);      \
    const struct context name = context_with_arena((parent), name##_arena)
