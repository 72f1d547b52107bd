/* One attempt at the metal release: inventory, plan and apply, until a fresh inventory gives a
 * plan with nothing left to write or a pass makes no progress. It needs no Kubernetes. */
#pragma once

#include "actuator/state.h"

/* Stores the state before each pass that writes. If that fails, nothing is written. */
struct checkpoint {
    bool (*save)(struct checkpoint *checkpoint, const struct context *ctx,
                 const struct teardown_state *state, struct error *err);
};

struct release {
    struct inventory_sources sources; /* `project_ips` serves the first pass only */
    struct resource_locks *locks;
    struct checkpoint *checkpoint; /* may be NULL */
    const struct target *target;
};

/* Returns what stands in the way: nothing once the release is complete. Results and additions to
 * `state` live in the context's arena. */
struct blockers release_attempt(const struct context *ctx, const struct release *release,
                                struct teardown_state *state);

/* Logs and counts a resource that was given back. */
void release_announce(const struct target *target, enum item_kind kind, const char *id,
                      struct verdict verdict);
/* Exposes those counts at 0, so that increase() sees the first resource. */
void release_declare_metrics(void);
