#include "kubeclient/auth/internal.h"

#include <stdlib.h>
#include <unistd.h>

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

/* Missing files are skipped, but one must exist. */
static bool load_files(struct arena *arena, struct strings paths, const char *context,
                       struct kube_access *access, struct error *err)
{
    struct kubeconfig config = {0};
    FOR_EACH (path, paths) {
        if (strings_contain(config.files, *path))
            continue;
        SCOPED_ARENA(scratch);
        const char *text = NULL;
        if (file_read(scratch, *path, YAML_MAX_BYTES, &text, err)) {
            if (!kubeconfig_add(arena, &config, *path, text, err))
                return false;
        } else if (err->kind != ERROR_NOT_FOUND) {
            return false;
        }
    }
    if (config.files.count == 0)
        return FAIL(err, ERROR_INVALID, "there is no kubeconfig at %s",
                    strings_join(arena, paths, " or "));
    return kubeconfig_select(&config, context, access, err);
}

static bool load_first_source(struct arena *arena, const char *kubeconfig, const char *context,
                              struct kube_access *found, struct error *err)
{
    if (!text_is_empty(kubeconfig))
        return load_files(arena, STRINGS(kubeconfig), context, found, err);
    struct strings listed = text_split(arena, getenv("KUBECONFIG"), ':');
    if (listed.count > 0)
        return load_files(arena, listed, context, found, err) || WRAP(err, "KUBECONFIG");

    /* Whoever names a context does not mean the cluster that they happen to run in. */
    const char *host = getenv("KUBERNETES_SERVICE_HOST"), *port = getenv("KUBERNETES_SERVICE_PORT");
    if (!text_is_empty(host) && !text_is_empty(port) && text_is_empty(context))
        return load_in_cluster(arena, host, port, found, err);

    const char *path = text_format(arena, "%s/.kube/config", text_or(getenv("HOME"), "~"));
    if (access(path, F_OK) != 0)
        return FAIL(err, ERROR_INVALID,
                    "there is no kubeconfig at %s; pass --kubeconfig or set KUBECONFIG", path);
    return load_files(arena, STRINGS(path), context, found, err);
}

bool kube_access_load(struct arena *arena, const char *kubeconfig, const char *context,
                      struct kube_access *access, struct error *err)
{
    if (!load_first_source(arena, kubeconfig, context, access, err))
        return false;
    access->namespace = text_or(pod_namespace(arena), text_or(access->namespace, "default"));
    return true;
}
