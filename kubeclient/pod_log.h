/* The end of a container's log, as the API server relays it from the kubelet. */
#pragma once

#include "kubeclient/rest.h"

/* The last few lines, cut at the front to `limit` bytes and safe to print. They live in the
 * context's arena. */
MUST_CHECK bool kube_log_tail(const struct context *ctx, struct kube_client *client,
                              const json *pod, const char *container, size_t limit,
                              const char **tail, struct error *err);
