/* The last look at one resource before it is written: is it the same allocation with the same
 * verdict, and, before a free, does IPAM answer? It serves one thread, and never waits. */
#pragma once

#include "actuator/release/read.h"
#include "actuator/rules/plan.h"

/* A read of a network, which goes through IPAM. The looks at its addresses share a young one. */
struct ipam_read;

struct look {
    const struct plan_item *item;
    int late;           /* looks before this one that were too old by the time of the write */
    struct metal_ip ip; /* as read */

    /* Private. */
    struct metal_call *read, *late_read;
    struct ipam_read *ipam;
};

/* What a look is compared with. */
struct look_basis {
    const struct inventory_sources *sources;
    const struct target *target;
    const struct inventory *inventory;
};

enum look_result {
    LOOK_AS_PLANNED,
    LOOK_CHANGED,
    LOOK_GONE,
    LOOK_FAILED,
    LOOK_IPAM_FAILED, /* the resource is there */
};

/* *shared is the latest read of IPAM for this network, or NULL, and is replaced unless it serves.
 */
void look_start(struct look *look, struct metal_client *metal, struct ipam_read **shared);
/* Returns whether the look has ended. */
bool look_advance(struct look *look, struct metal_client *metal);
/* Once, when it has ended. Fills `err` for the two failures. */
enum look_result look_judge(struct look *look, const struct context *ctx,
                            const struct look_basis *basis, struct error *err);
/* Until when the write may leave. */
millis look_good_until(const struct look *look);
/* Whether a free anywhere on the endpoint has had trouble since the look asked IPAM. */
bool look_predates_trouble(const struct look *look, struct endpoint_frees frees);
