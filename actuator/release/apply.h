/* Carries out the writes of one plan, on the calling thread.
 *
 * - A write is sent once, and only within a second of a look that found its resource as planned.
 * - In each network the frees of the whole process go one at a time, because parallel ones collide
 *   in IPAM. Those of one plan go in its order. Everything else runs side by side.
 * - After a failed free no other leaves for that endpoint until a look has shown that it was merely
 *   refused. If not, they all pause. So an outage strands at most the frees that were in flight.
 * - A teardown that cannot get its turn gives its worker back. */
#pragma once

#include "actuator/release/locks.h"
#include "actuator/release/look.h"

enum applied_outcome {
    APPLIED_NOT_TRIED,
    APPLIED_WRITTEN,
    APPLIED_GONE,        /* it had already gone */
    APPLIED_CHANGED,     /* it was no longer as planned, so nothing was written */
    APPLIED_FAILED,      /* and no address is in doubt for it */
    APPLIED_UNCONFIRMED, /* a free failed, and may have taken effect or do so yet */
    APPLIED_STRANDED,    /* a free failed, and the address has no row any more */
};

struct applied {
    const struct plan_item *item;
    enum applied_outcome outcome;
    struct strings former_tags; /* as read just before the write */
    struct blocker failure;     /* for the last three outcomes */
};

/* Told of each item once, as soon as its outcome is known. */
struct apply_listener {
    void (*finished)(struct apply_listener *listener, const struct applied *result);
};

struct application {
    struct look_basis basis;
    struct resource_locks *locks;
    struct plan_items items; /* each with an action that writes to metal-api */
    struct apply_listener *listener;
};

/* Returns false if it stopped early, and then nothing more may be written in this attempt. */
MUST_CHECK bool apply_run(const struct context *ctx, const struct application *application);
