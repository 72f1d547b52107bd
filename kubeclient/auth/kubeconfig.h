/* Kubeconfig text as typed entries, merged by kubectl's rules. Nothing here touches a
 * file or the environment. Absent strings are NULL. */
#pragma once

#include "base/format/json.h"
#include "kubeclient/auth/options.h"

#define KUBECONFIG_MAX_ENTRIES 10000 /* of each kind, in one file */

/* PEM text, given inline or by the name of a file; never both. */
struct kube_pem {
    const char *text, *file;
};

struct kube_cluster {
    const char *server; /* without a trailing slash */
    struct kube_pem ca;
    const char *server_name, *proxy_url;
    bool skip_verification, disables_compression;
    const json *exec_config; /* for a credential plugin; may be NULL */
};

enum kube_exec_input {
    KUBE_EXEC_INPUT_IF_AVAILABLE,
    KUBE_EXEC_INPUT_NEVER,
    KUBE_EXEC_INPUT_ALWAYS,
};

struct kube_exec {
    const char *command; /* NULL if there is no plugin */
    const char *api_version, *install_hint;
    struct strings arguments;
    struct strings environment; /* "NAME=value" */
    enum kube_exec_input input;
    bool wants_cluster;
};

struct kube_user {
    const char *token, *token_file;
    struct kube_pem certificate, key;
    struct kube_exec exec;
    struct {
        millis expires;     /* wall time; 0 for never */
        const char *origin; /* "<file>:<line>" */
        bool is_refreshable;
    } login; /* if the token is an OIDC id-token */
    struct kube_identity as;
    const json *as_extra; /* lists of strings by key; may be NULL */
};

/* All that is needed to talk to one server. */
struct kube_access {
    struct kube_cluster cluster;
    struct kube_user user;
    const char *namespace;
    bool is_attended; /* as in struct kube_client_options */
};

struct kubeconfig_entry {
    const char *name;
    const char *origin; /* "<file>:<line>" */
    /* Why the entry cannot be used. It is reported only if the entry is selected, so that another
     * cluster's settings do no harm. */
    const char *problem;
    union {
        struct kube_cluster cluster;
        struct kube_user user;
        struct {
            const char *cluster, *user, *namespace;
        } context;
    };
};

struct kubeconfig_entries {
    VECTOR_OF(struct kubeconfig_entry);
};

struct kubeconfig {
    struct strings files;
    const char *current_context;
    struct kubeconfig_entries clusters, users, contexts;
};

/* As kubectl reads it: the first document only, and of a repeated key the last. */
MUST_CHECK bool kubeconfig_parse(struct arena *arena, const char *file, const char *text,
                                 json **root, struct error *err);
/* Adds one file's text to `config`, which starts zeroed. What an earlier file defined wins.
 * Relative paths are taken from the directory of `file`. */
MUST_CHECK bool kubeconfig_add(struct arena *arena, struct kubeconfig *config, const char *file,
                               const char *text, struct error *err);
/* The first of this name, from position `first` on. NULL if there is none. */
const struct kubeconfig_entry *kubeconfig_find(struct kubeconfig_entries entries, size_t first,
                                               const char *name);
