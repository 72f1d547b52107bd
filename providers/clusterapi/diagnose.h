/* What holds a Cluster API cluster's deletion up besides our own part. It only reads. */
#pragma once

#include "providers/clusterapi/cache.h"
#include "providers/diagnose.h"

void clusterapi_diagnose(const struct diagnosis *diagnosis, const struct clusterapi_cache *cache,
                         const struct entry *entry);
