#include "kubeclient/client.h"

#include "base/format/yaml.h"
#include "base/net/url.h"
#include "kubeclient/auth/internal.h"

struct kube_client {
    struct kube_access access;
    struct kube_credentials *credentials;
    struct strings headers; /* of every request */
    millis timeout;
};

static bool check_route(const struct kube_access *access, struct error *err)
{
    SCOPED_ARENA(scratch);
    const struct kube_cluster *cluster = &access->cluster;
    const struct kube_user *user = &access->user;
    bool sends_token =
        user->token != NULL || user->token_file != NULL || user->exec.command != NULL;
    bool stays_local =
        cluster->proxy_url == NULL && url_host_is_loopback(url_authority(scratch, cluster->server));
    if (sends_token && !stays_local && !text_has_prefix(cluster->server, "https://"))
        return FAIL(err, ERROR_INVALID, "%s would get credentials unencrypted; use https",
                    cluster->server);
    const char *ca = NULL;
    return kube_pem_read(scratch, cluster->ca, &ca, err) ||
           WRAP(err, "reading the certificate authority");
}

static void add_header(struct arena *arena, struct kube_client *client, const char *name,
                       const char *value)
{
    if (value != NULL)
        VECTOR_PUSH(arena, client->headers, text_format(arena, "%s: %s", name, value));
}

static bool finish_opening(struct arena *arena, struct kube_client *opened, const char *user_agent,
                           struct error *err)
{
    const struct kube_user *user = &opened->access.user;
    add_header(arena, opened, "User-Agent",
               text_or(user_agent, "metal-teardown/" METAL_TEARDOWN_VERSION));
    add_header(arena, opened, "Impersonate-User", user->as.user);
    add_header(arena, opened, "Impersonate-Uid", user->as.uid);
    FOR_EACH (group, user->as.groups)
        add_header(arena, opened, "Impersonate-Group", *group);
    JSON_EACH (values, user->as_extra)
        JSON_EACH (value, values)
            add_header(
                arena, opened,
                text_format(arena, "Impersonate-Extra-%s", url_escape(arena, json_name(values))),
                json_string(value, ""));
    return check_route(&opened->access, err) &&
           kube_credentials_open(arena, &opened->access, &opened->credentials, err);
}

bool kube_client_open(struct arena *arena, struct kube_client_options options,
                      struct kube_client **client, struct error *err)
{
    struct kube_client *opened = ARENA_NEW(arena, struct kube_client);
    opened->timeout = options.timeout;
    if (!kube_access_load(arena, &options, &opened->access, err) ||
        !finish_opening(arena, opened, options.user_agent, err)) {
        err->kind = ERROR_INVALID; /* also for a missing file: a person must correct it */
        return false;
    }
    *client = opened;
    return true;
}

/* Looks at the text, not at the selected entries, so that what would go unused is refused too. */
static bool check_is_data(const char *origin, const char *text, struct error *err)
{
    static const struct {
        const char *list, *path, *what;
    } refused[] = {
        {"users", "user.exec", "an exec plugin"},
        {"users", "user.tokenFile", "a file path"},
        {"users", "user.client-certificate", "a file path"},
        {"users", "user.client-key", "a file path"},
        {"clusters", "cluster.certificate-authority", "a file path"},
    };
    SCOPED_ARENA(scratch);
    json *root = NULL;
    if (!kubeconfig_parse(scratch, origin, text, &root, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        JSON_EACH (entry, json_at(root, refused[i].list)) {
            const json *field = json_at(entry, refused[i].path);
            if (json_is_object(field) || !text_is_empty(json_string(field, "")))
                return FAIL(err, ERROR_INVALID,
                            "%s:%d: %s is %s, which is refused here; give the data inline", origin,
                            yaml_line(field), refused[i].path, refused[i].what);
        }
    return true;
}

bool kube_client_open_data(struct arena *arena, const char *origin, const char *text,
                           struct kube_client **client, struct error *err)
{
    struct kube_client *opened = ARENA_NEW(arena, struct kube_client);
    struct kubeconfig config = {0};
    if (!check_is_data(origin, text, err) || !kubeconfig_add(arena, &config, origin, text, err) ||
        !kubeconfig_select(arena, &config, &(struct kube_client_options){0}, &opened->access, err))
        return false;
    if (opened->access.user.token == NULL && opened->access.user.key.text == NULL)
        return FAIL(err, ERROR_TRANSIENT, "%s: there is no token or client certificate yet",
                    origin);
    opened->access.namespace = text_or(opened->access.namespace, "default");
    if (!finish_opening(arena, opened, NULL, err))
        return WRAP(err, "%s", origin);
    *client = opened;
    return true;
}

const char *kube_client_namespace(const struct kube_client *client)
{
    return client->access.namespace;
}

const char *kube_client_server(const struct kube_client *client)
{
    return client->access.cluster.server;
}

static struct strings names_of(struct arena *arena, struct kubeconfig_entries entries)
{
    struct strings names = {0};
    FOR_EACH (entry, entries)
        strings_add(arena, &names, entry->name);
    return names;
}

struct kube_config_names kube_config_names(struct arena *arena, const char *kubeconfig)
{
    struct kubeconfig config = {0};
    if (!kubeconfig_load(arena, kubeconfig, &config, &(struct error){0}))
        return (struct kube_config_names){0};
    return (struct kube_config_names){names_of(arena, config.contexts),
                                      names_of(arena, config.clusters),
                                      names_of(arena, config.users)};
}

/* A kubeconfig's socks5 lets the proxy resolve names, which libcurl calls socks5h. */
static const char *proxy_for_curl(struct arena *arena, const char *url)
{
    return text_has_prefix(url, "socks5://") ? text_replace(arena, url, "socks5://", "socks5h://")
                                             : url;
}

bool kube_client_authorize(const struct context *ctx, struct kube_client *client,
                           struct http_request *request, struct error *err)
{
    struct kube_credential credential;
    if (!kube_credentials_get(ctx, client->credentials, &credential, err))
        return false;
    const struct kube_cluster *cluster = &client->access.cluster;
    request->route = (struct http_route){
        .ca_file = cluster->ca.file,
        .ca_pem = cluster->ca.text,
        .client_certificate_pem = credential.certificate_pem,
        .client_key_pem = credential.key_pem,
        .server_name = cluster->server_name,
        .proxy_url = proxy_for_curl(ctx->arena, cluster->proxy_url),
        .skip_verification = cluster->skip_verification,
    };
    if (!request->streams || request->timeout == 0)
        request->timeout = time_earliest(request->timeout, client->timeout);

    /* A new list: the caller's may be on its stack, or be authorized again after a 401. */
    struct strings headers = {0};
    FOR_EACH (header, request->headers)
        if (!text_has_prefix(*header, "Authorization:") &&
            !strings_contain(client->headers, *header))
            VECTOR_PUSH(ctx->arena, headers, *header);
    FOR_EACH (header, client->headers)
        VECTOR_PUSH(ctx->arena, headers, *header);
    if (credential.token != NULL)
        VECTOR_PUSH(ctx->arena, headers,
                    text_format(ctx->arena, "Authorization: Bearer %s", credential.token));
    request->headers = headers;
    return true;
}

bool kube_client_forget_credentials(struct kube_client *client)
{
    return kube_credentials_forget(client->credentials);
}
