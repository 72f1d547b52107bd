/* What provider.c puts into Cluster API's table. Private to this folder. */
#pragma once

#include "actuator/advice.h"
#include "providers/clusterapi/cache.h"
#include "providers/diagnose.h"

/* Advice that holds only for this provider's clusters. */
extern const struct advice_template clusterapi_advice[CAUSE_COUNT];

/* What holds a Cluster API cluster's deletion up besides our own part. It only reads. */
void clusterapi_diagnose(const struct diagnosis *diagnosis, const struct clusterapi_cache *cache,
                         const struct entry *entry);
/* Its part about the metal-stack provider: what that has yet to do for the MetalStackCluster
 * `object`, and what stops it for good. */
void diagnose_provider(const struct diagnosis *diagnosis, const struct clusterapi_cache *cache,
                       const json *object, const struct owner_cluster *owner);
