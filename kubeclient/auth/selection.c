#include "kubeclient/auth/selection.h"

#include "base/net/url.h"

/* `origin` is the place that asks for the entry. An empty name leaves *selected as it is. */
static bool select_entry(struct kubeconfig_entries entries, const char *kind, const char *name,
                         const char *origin, struct kubeconfig_entry *selected, struct error *err)
{
    SCOPED_ARENA(scratch);
    if (text_is_empty(name))
        return true;
    const struct kubeconfig_entry *entry = kubeconfig_find(entries, 0, name);
    if (entry == NULL)
        return FAIL(err, ERROR_INVALID, "%s: there is no %s \"%s\"", origin, kind,
                    text_printable(scratch, name));
    *selected = *entry;
    return entry->problem == NULL || FAIL(err, ERROR_INVALID, "%s", entry->problem);
}

static void override_trust(const struct kube_overrides *given, struct kube_cluster *cluster)
{
    if (given->skip_verification || !text_is_empty(given->ca_file)) {
        cluster->ca = (struct kube_pem){.file = text_or(given->ca_file, NULL)};
        cluster->skip_verification = given->skip_verification;
    }
    if (!text_is_empty(given->server_name) || !text_is_empty(given->server))
        cluster->server_name = text_or(given->server_name, NULL);
}

static bool override_credentials(struct arena *arena, const struct kube_overrides *given,
                                 struct kube_user *user, struct error *err)
{
    if (!text_is_empty(given->token)) {
        user->token = text_trim(arena, given->token);
        user->token_file = NULL;
        user->login.expires = 0;
        if (text_is_empty(user->token) || text_has_control(user->token))
            return FAIL(err, ERROR_INVALID, "--token is blank, or holds a control character");
    }
    if (!text_is_empty(given->certificate_file))
        user->certificate = (struct kube_pem){.file = given->certificate_file};
    if (!text_is_empty(given->key_file))
        user->key = (struct kube_pem){.file = given->key_file};
    const bool has_key = user->key.file != NULL || user->key.text != NULL;
    if (has_key || user->token != NULL)
        user->exec = (struct kube_exec){0};
    return has_key == (user->certificate.file != NULL || user->certificate.text != NULL) ||
           FAIL(err, ERROR_INVALID, "--client-certificate and --client-key must be given together");
}

/* A header without a value is not sent, and the request would go with our own rights. */
static bool override_identity(struct arena *arena, struct kube_identity given,
                              struct kube_user *user, struct error *err)
{
    struct kube_identity *as = &user->as;
    as->user = text_or(given.user, as->user);
    as->uid = text_or(given.uid, as->uid);
    if (given.groups.count > 0)
        as->groups = given.groups;
    if (as->user == NULL)
        return (as->uid == NULL && as->groups.count == 0 && json_first(user->as_extra) == NULL) ||
               FAIL(err, ERROR_INVALID,
                    "impersonating a group, a UID or extra fields needs a user too: give --as, or "
                    "`as` in the kubeconfig");
    return (!text_is_empty(text_trim(arena, as->user)) && !text_has_control(as->user)) ||
           FAIL(err, ERROR_INVALID,
                "the user to impersonate is blank, or holds a control character");
}

bool kube_access_override(struct arena *arena, const struct kube_client_options *options,
                          struct kube_access *access, struct error *err)
{
    const struct kube_overrides *given = &options->overrides;
    if (given->skip_verification && !text_is_empty(given->ca_file))
        return FAIL(err, ERROR_INVALID,
                    "--insecure-skip-tls-verify contradicts --certificate-authority");
    access->is_attended = options->is_attended;
    override_trust(given, &access->cluster);
    return override_credentials(arena, given, &access->user, err) &&
           override_identity(arena, options->as, &access->user, err);
}

static bool is_server_of(const struct kubeconfig *config, const struct kubeconfig_entry *context,
                         const char *server)
{
    const struct kubeconfig_entry *own =
        kubeconfig_find(config->clusters, 0, context->context.cluster);
    return own != NULL && text_equal(own->cluster.server, server);
}

bool kubeconfig_select(struct arena *arena, const struct kubeconfig *config,
                       const struct kube_client_options *options, struct kube_access *access,
                       struct error *err)
{
    const struct kube_overrides *given = &options->overrides;
    const char *files = text_or(strings_join(arena, config->files, ", "), "without a kubeconfig");
    struct kubeconfig_entry context = {.context = {0}}, cluster = {.cluster = {0}},
                            user = {.user = {0}};
    if (!select_entry(config->contexts, "context",
                      text_or(options->context, config->current_context), files, &context, err) ||
        !select_entry(config->clusters, "cluster", text_or(given->cluster, context.context.cluster),
                      text_is_empty(given->cluster) ? context.origin : files, &cluster, err))
        return false;
    if (!text_is_empty(given->server) &&
        !url_base(arena, given->server, &cluster.cluster.server, err))
        return WRAP(err, "--server");
    const char *server = cluster.cluster.server, *name = context.context.user;
    if (server == NULL)
        return context.name == NULL
                   ? FAIL(err, ERROR_INVALID, "%s: current-context is not set", files)
                   : FAIL(err, ERROR_INVALID, "%s: cluster is missing", context.origin);

    if (name != NULL && !is_server_of(config, &context, server)) {
        if (text_is_empty(given->user) && text_is_empty(given->token) &&
            text_is_empty(given->certificate_file))
            return FAIL(err, ERROR_INVALID,
                        "%s is not the server of context %s; name credentials for it with --user "
                        "%s, --token or --client-certificate",
                        server, text_printable(arena, context.name), text_printable(arena, name));
        name = NULL;
    }
    if (!select_entry(config->users, "user", text_or(given->user, name),
                      text_is_empty(given->user) ? context.origin : files, &user, err))
        return false;
    *access = (struct kube_access){
        .cluster = cluster.cluster, .user = user.user, .namespace = context.context.namespace};
    return kube_access_override(arena, options, access, err);
}
