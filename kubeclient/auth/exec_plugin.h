/* The ExecCredential protocol: asks a kubeconfig's plugin for a token or a client certificate.
 * What the plugin prints never reaches a message. Any thread may call. */
#pragma once

#include "kubeclient/auth/credentials.h"

/* The result lives in ctx->arena. */
MUST_CHECK bool kube_exec_plugin_run(const struct context *ctx, const struct kube_access *access,
                                     struct kube_credential *credential, struct error *err);
