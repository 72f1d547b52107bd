/* One attempt at the metal release: inventory, plan and apply, until a fresh inventory gives a
 * plan with nothing left to write or a pass makes no progress. It needs no Kubernetes. */
#pragma once

#include "actuator/release/ledger.h"

/* Stores the ledger before each batch of writes, which is not sent if that fails, and as soon as a
 * free leaves a doubt. */
struct checkpoint {
    bool (*save)(struct checkpoint *checkpoint, const struct context *ctx, struct error *err);
};

struct release {
    struct inventory_sources sources; /* `project_ips` serves the first pass only */
    struct resource_locks *locks;
    struct checkpoint *checkpoint; /* may be NULL */
    const struct target *target;
};

/* Returns what stands in the way: nothing once the release is complete. Results and additions to
 * `ledger` live in the context's arena. */
struct blockers release_attempt(const struct context *ctx, const struct release *release,
                                struct ledger *ledger);

/* The two halves of a pass, for a caller that chooses the writes itself. The first takes an
 * inventory and settles the ledger's doubts by it. Note the plan in the ledger before the second,
 * which returns what failed. */
struct plan release_plan(const struct context *ctx, const struct release *release,
                         struct ledger *ledger, const struct inventory **inventory);
struct blockers release_write(const struct context *ctx, const struct release *release,
                              const struct inventory *inventory, struct plan_items items,
                              struct ledger *ledger);

/* Logs and counts a resource that was given back. */
void release_announce(const struct target *target, enum item_kind kind, const char *id,
                      struct verdict verdict);
/* Exposes those counts at 0, so that increase() sees the first resource. */
void release_declare_metrics(void);
