/* Reaching a workload cluster through a kubeconfig in a Secret. That kubeconfig is data: exec
 * plugins and file paths in it are refused. */
#pragma once

#include "kubeclient/client.h"

struct workload_secret {
    const char *namespace, *name, *key;
};

/* Reads the Secret afresh. Without one, it succeeds with *workload NULL. The client lives in the
 * context's arena. */
MUST_CHECK bool workload_open(const struct context *ctx, struct kube_client *management,
                              struct workload_secret secret, struct kube_client **workload,
                              struct error *err);
