/* The work of Gardener's operations other than Delete. */
#pragma once

#include "actuator/actuator.h"
#include "providers/gardener/resolve.h"

/* Create, Reconcile and Restore: the node network, the egress tags and the maintenance trigger.
 * Returns what stands in the way: nothing once it has succeeded. The finalizer must be stored. */
struct blockers provision_run(const struct actuator *actuator, const struct context *ctx,
                              struct shoot_infrastructure *resolved, enum operation_type type);

/* Migrate's one task. It touches nothing in metal-api. Removes machine-controller-manager's
 * finalizer from the shoot's machine-class Secrets, which would otherwise hold up the namespace. */
MUST_CHECK bool migrate_unblock_secrets(const struct context *ctx, struct kube_client *kube,
                                        const struct cluster *cluster, struct error *err);
