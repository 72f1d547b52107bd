/* Private to kubeclient/client.c and this folder. */
#pragma once

#include "base/context.h"
#include "kubeclient/auth/selection.h"

/* access.c: Finds the way to the API server, in kubeconfig files or in the pod's service account.
 * Reads the environment, so call it before any thread might change that. */

/* Always sets access->namespace. METAL_TEARDOWN_SERVICE_ACCOUNT_DIR overrides the directory of the
 * service account. */
MUST_CHECK bool kube_access_load(struct arena *arena, const struct kube_client_options *options,
                                 struct kube_access *access, struct error *err);
/* The named file, else those in KUBECONFIG, else ~/.kube/config, which alone may be missing. */
MUST_CHECK bool kubeconfig_load(struct arena *arena, const char *named, struct kubeconfig *config,
                                struct error *err);

/* credentials.c: A user's current credentials: fixed, re-read from files, or renewed by a plugin.
 *
 * Shared by all threads. One thread renews at a time, outside the lock; the others wait for it. */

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

/* exec_plugin.c: The ExecCredential protocol: asks a kubeconfig's plugin for a token or a client
 * certificate. What the plugin prints never reaches a message. Any thread may call. */

/* The result lives in ctx->arena. */
MUST_CHECK bool kube_exec_plugin_run(const struct context *ctx, const struct kube_access *access,
                                     struct kube_credential *credential, struct error *err);

/* subprocess.c: Runs a program without a shell and collects what it prints. It shares our standard
 * error, where credential plugins prompt. It is always reaped before the call returns. Any thread
 * may call. */

struct subprocess {
    const char *program; /* looked up in PATH unless it holds a slash */
    struct strings arguments;
    struct strings environment; /* "NAME=value", on top of ours; the last of a name wins */
    bool interactive;           /* may read our standard input */
    bool has_terminal;          /* may open it, and gets its Ctrl-C */
    millis timeout;             /* 0 for none; the context's deadline applies as well */
};

/* Fails unless the program exits with status 0: ERROR_NOT_FOUND if there is no such program, and
 * ERROR_UNREACHABLE if time ran out. The output lives in ctx->arena. */
MUST_CHECK bool subprocess_run(const struct context *ctx, const struct subprocess *command,
                               const char **output, struct error *err);
