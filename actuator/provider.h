/* What the actuator needs from a cluster manager such as Gardener. providers/ implements it and
 * cmd/ wires it. A provider is shared by all threads. */
#pragma once

#include "actuator/target.h"
#include "base/context.h"
#include "metalclient/types.h"

struct provider {
    /* Adds the name of each cluster here, other than `target`, that is not being deleted and has
     * `network` as its node network. Fails rather than guess. */
    bool (*find_network_users)(struct provider *provider, const struct context *ctx,
                               const struct target *target, const struct metal_network *network,
                               struct strings *users, struct error *err);
};

struct providers {
    VECTOR_OF(struct provider *);
};
