/* A connection to one Kubernetes API server: where it is, how to trust it, and credentials that
 * renew themselves. A client is shared by all threads and lives in the arena that opened it. */
#pragma once

#include "base/context.h"

struct kube_client;

struct kube_client_options {
    const char *kubeconfig; /* empty: KUBECONFIG, else in-cluster, else ~/.kube/config */
    const char *context;    /* empty: the current context */
    const char *user_agent;
};

MUST_CHECK bool kube_client_open(struct arena *arena, struct kube_client_options options,
                                 struct kube_client **client, struct error *err);
/* The pod's namespace, else the context's, else "default". */
const char *kube_client_namespace(const struct kube_client *client);
const char *kube_client_server(const struct kube_client *client);
