/* What a command line says about the way to an API server. Each part may be left empty. */
#pragma once

#include "base/clock.h"

/* As good as no limit, and within what libcurl takes. */
#define KUBE_NO_TIMEOUT HOURS(24 * 24)

/* Whom to act as. It suits any server. */
struct kube_identity {
    const char *user, *uid;
    struct strings groups;
};

/* Replaces parts of one context. It is for one server, and must reach no other. */
struct kube_overrides {
    const char *cluster, *user; /* names of entries */
    const char *server, *server_name, *ca_file;
    bool skip_verification;
    const char *token, *certificate_file, *key_file;
};

struct kube_client_options {
    const char *kubeconfig; /* empty: KUBECONFIG, else in-cluster, else ~/.kube/config */
    const char *context;    /* empty: the current context */
    struct kube_overrides overrides;
    struct kube_identity as;
    millis timeout; /* of each request but a watch; 0 for the default */
    /* A person runs the program, so it does as kubectl: ~/.kube/config and its namespace come
     * before the pod's, and a credential plugin has the terminal and no time limit. */
    bool is_attended;
    const char *user_agent;
};
