/* From a MetalStackCluster to a subject, read afresh for each attempt. Results live in the
 * context's arena. */
#pragma once

#include "actuator/teardown.h"
#include "providers/clusterapi/fleet.h"

struct resolved_cluster {
    struct subject subject;
    struct metal_stack_cluster cluster;
    struct owner_cluster owner;
    struct error owner_trouble; /* for OWNER_UNKNOWN */
};

/* What goes wrong becomes an obstacle of the subject. */
struct resolved_cluster resolve_cluster(const struct context *ctx, const struct actuator *actuator,
                                        const struct fleet *fleet, const json *object);
