/* An Infrastructure's status, in Gardener's terms. Other controllers write to the same status, so
 * each function patches only its own fields. Each replaces cluster->object with the answer. */
#pragma once

#include "actuator/cluster.h"
#include "providers/gardener/objects.h"

/* Leaves the answer to source_await_status(). */
void operation_start_processing(const struct context *ctx, struct kube_client *kube,
                                struct cluster *cluster, enum operation_type type);
MUST_CHECK bool operation_processing(const struct context *ctx, struct kube_client *kube,
                                     struct cluster *cluster, enum operation_type type,
                                     struct error *err);
/* Processing, with what it waits for. Writes only if that has changed. */
MUST_CHECK bool operation_waiting(const struct context *ctx, struct kube_client *kube,
                                  struct cluster *cluster, struct blockers blockers,
                                  struct error *err);
MUST_CHECK bool operation_succeeded(const struct context *ctx, struct kube_client *kube,
                                    struct cluster *cluster, enum operation_type type,
                                    struct error *err);
MUST_CHECK bool operation_blocked(const struct context *ctx, struct kube_client *kube,
                                  struct cluster *cluster, enum operation_type type,
                                  struct blockers blockers, struct error *err);

MUST_CHECK bool operation_set_network(const struct context *ctx, struct kube_client *kube,
                                      struct cluster *cluster, const char *node_cidr,
                                      struct error *err);
