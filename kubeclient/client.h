/* A connection to one Kubernetes API server: where it is, how to trust it, and credentials that
 * renew themselves. A client is shared by all threads and lives in the arena that opened it. */
#pragma once

#include "base/net/http.h"
#include "kubeclient/auth/options.h"

/* What is asked for. */
struct kube_resource {
    const char *api_version; /* "v1" or "group/version" */
    const char *kind;
    const char *plural;
    bool namespaced;
};

struct kube_query {
    const struct kube_resource *resource;
    const char *namespace; /* empty: all */
    const char *label_selector, *field_selector;
    bool metadata_only;
    int page_size; /* 0: the default */
};

struct kube_client;

MUST_CHECK bool kube_client_open(struct arena *arena, struct kube_client_options options,
                                 struct kube_client **client, struct error *err);
/* From kubeconfig text that somebody else wrote, so it may neither run a program nor name a file.
 * `origin` stands for it in messages. One without credentials is ERROR_TRANSIENT: they may be
 * filled in later. */
MUST_CHECK bool kube_client_open_data(struct arena *arena, const char *origin, const char *text,
                                      struct kube_client **client, struct error *err);
/* The pod's namespace or the context's, else "default". */
const char *kube_client_namespace(const struct kube_client *client);
const char *kube_client_server(const struct kube_client *client);

/* For completion: the names in the kubeconfig. Empty if it cannot be read. */
struct kube_config_names {
    struct strings contexts, clusters, users;
};
struct kube_config_names kube_config_names(struct arena *arena, const char *kubeconfig);

/* Sets the request's route and timeout, and adds the headers that say who asks, which live as long
 * as both ctx->arena and the client. May re-read a token file or run a credential plugin. */
MUST_CHECK bool kube_client_authorize(const struct context *ctx, struct kube_client *client,
                                      struct http_request *request, struct error *err);
/* For after a 401: the next request renews the credentials. Returns false if they are fixed, so
 * that trying again cannot help. */
bool kube_client_forget_credentials(struct kube_client *client);
