/* What holds a Cluster API cluster's deletion up besides our own part. It only reads. */
#pragma once

#include "actuator/provider.h"

/* As struct provider's function; `provider` is that of a struct clusterapi. */
void clusterapi_diagnose(struct provider *provider, const struct context *ctx,
                         const struct entry *entry, struct blockers *outside_blockers,
                         struct strings *unread);
