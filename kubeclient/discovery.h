/* From apiVersion and kind to a resource, by asking the API server. */
#pragma once

#include "kubeclient/rest.h"

/* If the API server itself says that it serves no such kind, succeeds with *resource NULL. The
 * result lives in the context's arena. */
MUST_CHECK bool kube_discover(const struct context *ctx, struct kube_client *client,
                              const char *api_version, const char *kind,
                              const struct kube_resource **resource, struct error *err);

/* For suggestions, so what cannot be read is left out. Each group's preferred apiVersion, and the
 * kinds of one. */
struct strings kube_served_versions(const struct context *ctx, struct kube_client *client);
struct strings kube_served_kinds(const struct context *ctx, struct kube_client *client,
                                 const char *api_version);
