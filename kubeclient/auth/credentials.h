/* A user's current credentials: fixed, re-read from files, or renewed by a plugin.
 *
 * Shared by all threads. One thread renews at a time, outside the lock; the others wait for it. */
#pragma once

#include "base/context.h"
#include "kubeclient/auth/kubeconfig.h"

/* Absent parts are NULL. */
struct kube_credential {
    const char *token;
    const char *certificate_pem, *key_pem;
    millis expires; /* wall time; 0 for never */
};

struct kube_credentials;

/* Reads the user's files once, so that a wrong path shows at start-up. A plugin first runs when it
 * is needed. `access` must live as long as `arena`. */
MUST_CHECK bool kube_credentials_open(struct arena *arena, const struct kube_access *access,
                                      struct kube_credentials **credentials, struct error *err);
/* The result lives in ctx->arena. */
MUST_CHECK bool kube_credentials_get(const struct context *ctx,
                                     struct kube_credentials *credentials,
                                     struct kube_credential *credential, struct error *err);
/* Makes the next call renew. Returns false if there is nothing to renew. */
bool kube_credentials_forget(struct kube_credentials *credentials);

/* The inline text, or the file's. NULL if there is neither. */
MUST_CHECK bool kube_pem_read(struct arena *arena, struct kube_pem pem, const char **text,
                              struct error *err);
