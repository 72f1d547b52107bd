#include "kubeclient/auth/internal.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/format/yaml.h"
#include "base/net/url.h"

#define NAMESPACE_FILE_LIMIT 1024

static const char *service_account_file(struct arena *arena, const char *name)
{
    const char *directory = text_or(getenv("METAL_TEARDOWN_SERVICE_ACCOUNT_DIR"),
                                    "/var/run/secrets/kubernetes.io/serviceaccount");
    return text_format(arena, "%s/%s", directory, name);
}

/* NULL outside a pod. */
static const char *pod_namespace(struct arena *arena)
{
    const char *text = NULL;
    struct error ignored;
    if (!file_read(arena, service_account_file(arena, "namespace"), NAMESPACE_FILE_LIMIT, &text,
                   &ignored))
        return NULL;
    return text_trim(arena, text);
}

static bool load_in_cluster(struct arena *arena, const char *host, const char *port,
                            struct kube_access *access, struct error *err)
{
    *access = (struct kube_access){
        .cluster.ca.file = service_account_file(arena, "ca.crt"),
        .user.token_file = service_account_file(arena, "token"),
    };
    const char *url = text_contains(host, ":") ? text_format(arena, "https://[%s]:%s", host, port)
                                               : text_format(arena, "https://%s:%s", host, port);
    return url_base(arena, url, &access->cluster.server, err) ||
           WRAP(err, "KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT");
}

/* Missing files are skipped. */
static bool add_files(struct arena *arena, struct strings paths, bool needs_one,
                      struct kubeconfig *config, struct error *err)
{
    FOR_EACH (path, paths) {
        if (strings_contain(config->files, *path))
            continue;
        SCOPED_ARENA(scratch);
        const char *text = NULL;
        if (file_read(scratch, *path, YAML_MAX_BYTES, &text, err)) {
            if (!kubeconfig_add(arena, config, *path, text, err))
                return false;
        } else if (err->kind != ERROR_NOT_FOUND) {
            return false;
        }
    }
    return config->files.count > 0 || !needs_one ||
           FAIL(err, ERROR_INVALID, "there is no kubeconfig at %s",
                strings_join(arena, paths, " or "));
}

static const char *home_file(struct arena *arena)
{
    return text_format(arena, "%s/.kube/config", text_or(getenv("HOME"), "~"));
}

static struct strings listed_files(struct arena *arena)
{
    return text_split(arena, getenv("KUBECONFIG"), ':');
}

bool kubeconfig_load(struct arena *arena, const char *named, struct kubeconfig *config,
                     struct error *err)
{
    if (!text_is_empty(named))
        return add_files(arena, STRINGS(named), true, config, err);
    const struct strings listed = listed_files(arena);
    if (listed.count > 0)
        return add_files(arena, listed, true, config, err) || WRAP(err, "KUBECONFIG");
    return add_files(arena, STRINGS(home_file(arena)), false, config, err);
}

/* Whoever names a file, an entry or a server does not mean the cluster that they happen to run in.
 */
static bool names_a_source(struct arena *arena, const struct kube_client_options *options)
{
    const struct kube_overrides *given = &options->overrides;
    return !text_is_empty(options->kubeconfig) || listed_files(arena).count > 0 ||
           !text_is_empty(options->context) || !text_is_empty(given->cluster) ||
           !text_is_empty(given->user) || !text_is_empty(given->server);
}

static bool load_first_source(struct arena *arena, const struct kube_client_options *options,
                              struct kube_access *access, struct error *err)
{
    const char *host = getenv("KUBERNETES_SERVICE_HOST"), *port = getenv("KUBERNETES_SERVICE_PORT");
    const bool may_use_pod =
        !text_is_empty(host) && !text_is_empty(port) && !names_a_source(arena, options);
    struct kubeconfig config = {0};
    if ((options->is_attended || !may_use_pod) &&
        !kubeconfig_load(arena, options->kubeconfig, &config, err))
        return false;
    /* A context may give only a namespace, and a file only a login. */
    const struct kubeconfig_entry *current =
        kubeconfig_find(config.contexts, 0, config.current_context);
    const bool has_no_cluster = current != NULL
                                    ? current->problem == NULL && current->context.cluster == NULL
                                    : config.current_context == NULL;
    if (may_use_pod && has_no_cluster) {
        if (!load_in_cluster(arena, host, port, access, err))
            return false;
        access->namespace = current != NULL ? current->context.namespace : NULL;
        return kube_access_override(arena, options, access, err);
    }
    if (config.files.count == 0 && text_is_empty(options->overrides.server))
        return FAIL(err, ERROR_INVALID,
                    "there is no kubeconfig at %s; pass --kubeconfig or set KUBECONFIG",
                    home_file(arena));
    return kubeconfig_select(arena, &config, options, access, err);
}

bool kube_access_load(struct arena *arena, const struct kube_client_options *options,
                      struct kube_access *access, struct error *err)
{
    if (!load_first_source(arena, options, access, err))
        return false;
    const char *pods = pod_namespace(arena), *contexts = access->namespace;
    access->namespace = text_or(
        options->is_attended ? text_or(contexts, pods) : text_or(pods, contexts), "default");
    return true;
}
