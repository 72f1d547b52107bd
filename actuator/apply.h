/* Carries out the writes of one plan, on the calling thread.
 *
 * Each resource is read again just before it is written, and written only if it is the same
 * allocation with the same verdict. A write is sent once. Frees go one at a time in each network,
 * because parallel ones collide in IPAM and can strand an address; everything else runs side by
 * side. One failure stops no other resource. */
#pragma once

#include "actuator/locks.h"
#include "actuator/plan.h"

enum applied_outcome {
    APPLIED_NOT_TRIED,
    APPLIED_WRITTEN,
    APPLIED_GONE,    /* it had already gone */
    APPLIED_CHANGED, /* it was no longer as planned, so nothing was written */
    APPLIED_FAILED,
};

struct applied {
    const struct plan_item *item;
    enum applied_outcome outcome;
    bool write_was_sent;        /* if it failed, it may still have taken effect */
    struct strings former_tags; /* as read just before the write */
    struct blocker failure;
};

struct applied_list {
    VECTOR_OF(struct applied);
};

struct application {
    struct metal_client *metal;
    struct resource_locks *locks;
    const struct target *target;
    const struct inventory *inventory;
    struct plan_items items; /* each with an action that writes to metal-api */
};

/* One result an item, in the context's arena. Sets *gave_up if it stopped early because metal-api
 * went silent or writes were no longer allowed. */
struct applied_list apply_run(const struct context *ctx, const struct application *application,
                              bool *gave_up);
