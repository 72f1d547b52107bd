/* Finds the way to the API server, in kubeconfig files or in the pod's service account. Reads the
 * environment, so call it before any thread might change that. */
#pragma once

#include "kubeclient/auth/kubeconfig.h"
#include "kubeclient/client.h"

/* Always sets access->namespace. METAL_TEARDOWN_SERVICE_ACCOUNT_DIR overrides the directory of the
 * service account. */
MUST_CHECK bool kube_access_load(struct arena *arena, struct kube_client_options options,
                                 struct kube_access *access, struct error *err);
