/* Gardener's operations on an Infrastructure, and their place in its status. Both functions are
 * those of struct provider_type. */
#pragma once

#include "actuator/provider.h"
#include "providers/gardener/resolve.h"

/* Create, Reconcile and Restore, and Migrate up to the finalizer. */
MUST_CHECK bool operations_tend(struct provider *provider, const struct context *ctx,
                                struct cluster *cluster, millis *again_after, struct error *err);
MUST_CHECK bool operations_publish(struct provider *provider, const struct context *ctx,
                                   struct cluster *cluster, enum milestone milestone,
                                   struct blockers blockers, struct error *err);
