/* From a kubeconfig's entries and a command line to the way to one server. Pure. */
#pragma once

#include "kubeclient/auth/kubeconfig.h"

/* The context that `options` names, or the current one, as the options change it. Unlike kubectl,
 * it never gives a context's user to another server unless the options name that user. */
MUST_CHECK bool kubeconfig_select(struct arena *arena, const struct kubeconfig *config,
                                  const struct kube_client_options *options,
                                  struct kube_access *access, struct error *err);
/* The last step of that: all of the options but the names of entries and the server. */
MUST_CHECK bool kube_access_override(struct arena *arena, const struct kube_client_options *options,
                                     struct kube_access *access, struct error *err);
