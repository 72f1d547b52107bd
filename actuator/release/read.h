/* Reading a target's inventory from metal-api, and asking who else uses what it holds. */
#pragma once

#include "actuator/rules/inventory.h"
#include "metalclient/api.h"

/* A resource that another cluster may use although no tag says so. One of the two is set. */
struct usable {
    const struct metal_network *network;
    const struct metal_ip *ip;
};

/* The other clusters here. */
struct neighbours {
    /* Adds the name of each, other than `target`, that needs the resource. It asks only caches, and
     * fails unless they are current. */
    bool (*find_users)(const struct neighbours *neighbours, const struct context *ctx,
                       const struct target *target, struct usable resource, struct strings *users,
                       struct error *err);
};

/* Where an inventory is read from. */
struct inventory_sources {
    struct metal_client *metal;
    const struct neighbours *neighbours; /* NULL if there are none */
    const struct metal_ips *project_ips; /* if set, used in place of listing the project again */
};

/* Never fails as a whole: what could not be read is in `errors`. The result lives in the
 * context's arena. */
struct inventory *inventory_take(const struct context *ctx, const struct inventory_sources *sources,
                                 const struct target *target);
/* A copy that says who uses its networks now, and `ip` unless that is NULL. It asks only caches. */
struct inventory inventory_ask_neighbours(const struct context *ctx,
                                          const struct inventory_sources *sources,
                                          const struct target *target,
                                          const struct inventory *inventory,
                                          const struct metal_ip *ip);
