/* Migrate's one task. It touches nothing in metal-api. */
#pragma once

#include "actuator/cluster.h"

/* Removes machine-controller-manager's finalizer from the shoot's machine-class Secrets, which
 * would otherwise hold up the namespace. Lacking the right to is a warning Event, not a failure. */
MUST_CHECK bool migrate_unblock_secrets(const struct context *ctx, struct kube_client *kube,
                                        const struct cluster *cluster, struct error *err);
