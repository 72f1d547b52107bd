/* What provider.c puts into Gardener's table. Private to this folder. */
#pragma once

#include "actuator/provider.h"
#include "providers/diagnose.h"
#include "providers/gardener/resolve.h"

extern const struct advice_template gardener_advice[CAUSE_COUNT];

/* What holds a shoot's deletion up in the parts of gardenlet's flow that are not ours. */
void diagnose_shoot(const struct diagnosis *diagnosis, const struct entry *entry);
/* For these two, see describe_rival and read_remains in struct provider_type. */
struct blocker diagnose_stock(const struct context *ctx, const struct cluster *cluster,
                              const char *pod);
MUST_CHECK bool remains_read(struct provider *provider, const struct context *ctx, const char *key,
                             struct cluster **cluster, struct error *err);

/* Renews the Lease by which gardenlet knows that an extension lives, on a new thread, until the
 * context is cancelled. gardenlet may ask us rather than the stock extension, and marks shoot
 * conditions Unknown if it is stale. Cancel before stopping it or releasing `arena`. */
struct heartbeat *heartbeat_start(struct arena *arena, const struct context *ctx,
                                  struct kube_client *client, const char *namespace);
/* Accepts NULL. */
void heartbeat_stop(struct heartbeat *heartbeat);

/* Gardener's Create, Reconcile and Restore, and Migrate up to the finalizer. */
MUST_CHECK bool operations_tend(struct provider *provider, const struct context *ctx,
                                struct cluster *cluster, millis *again_after, struct error *err);
MUST_CHECK bool operations_publish(struct provider *provider, const struct context *ctx,
                                   struct cluster *cluster, enum milestone milestone,
                                   struct blockers blockers, struct error *err);
