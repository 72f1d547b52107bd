/* The plan: a pure function of a target and its inventory, shared by the controller, the CLI and
 * the collector.
 *
 * While a machine of the cluster or in its network is allocated, its id is ambiguous, or a source
 * could not be read, no item has an action that writes. */
#pragma once

#include "actuator/rules/blocker.h"
#include "actuator/rules/inventory.h"
#include "actuator/rules/verdict.h"

struct plan_item {
    enum item_kind kind;
    const char *id;
    struct verdict verdict;
    const struct metal_ip *ip;               /* for ITEM_IP; points into the inventory */
    const struct inventory_network *network; /* for an ITEM_NETWORK that could be read */
};

struct plan_items {
    VECTOR_OF(struct plan_item);
};

struct plan {
    struct plan_items items; /* machines, addresses, networks */
    struct blockers blockers;
    bool is_complete; /* every source was read */
};

struct plan plan_make(struct arena *arena, const struct target *target,
                      const struct inventory *inventory);
/* How many items write to metal-api. */
size_t plan_write_count(const struct plan *plan);
/* Whether a network with the cluster's label is still to go. No finished teardown leaves one. */
bool plan_leaves_own_network(const struct target *target, const struct plan *plan);
