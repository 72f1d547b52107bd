/* One attempt on one MetalStackCluster. Its status is the provider's, so we report through Events
 * and the record. */
#pragma once

#include "providers/clusterapi/resolve.h"

/* As struct reconciler's function. */
MUST_CHECK bool cluster_reconcile(const struct actuator *actuator,
                                  const struct clusterapi_cache *cache, const struct context *ctx,
                                  const char *key, millis *again_after, struct error *err);
