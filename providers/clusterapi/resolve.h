/* From a MetalStackCluster to a cluster, read afresh for each attempt. Results live in the
 * context's arena. */
#pragma once

#include "actuator/actuator.h"
#include "providers/clusterapi/cache.h"

struct resolved_cluster {
    struct cluster cluster;
    struct metal_stack_cluster source;
    struct owner_cluster owner;
    struct error owner_trouble; /* for OWNER_UNKNOWN */
    bool waits_for_owner; /* which could not be read; it might be paused, so nothing is written */
    bool needs_finalizer;
};

/* Reads the Cluster of the MetalStackCluster `object`. *owner is NULL if it has none. */
MUST_CHECK bool find_owner(const struct context *ctx, struct kube_client *kube,
                           const struct clusterapi_cache *cache, const json *object,
                           const json **owner, struct error *err);
/* The blocker for a Cluster that is paused. */
struct blocker owner_pause(struct arena *arena, const char *owner_name);
/* What goes wrong becomes a blocker of the cluster. */
struct resolved_cluster resolve_cluster(const struct context *ctx, const struct actuator *actuator,
                                        const struct clusterapi_cache *cache, const json *object);
