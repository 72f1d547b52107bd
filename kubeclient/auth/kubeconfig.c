#include "kubeclient/auth/kubeconfig.h"

#include <string.h>

#include "base/format/base64.h"
#include "base/format/jwt.h"
#include "base/format/yaml.h"
#include "base/net/url.h"

/* Readers note the first problem and go on with an empty value, which keeps them flat. */
struct reader {
    struct arena *arena;
    const char *file;
    const char *problem;
};

static void note(struct reader *reader, const json *node, const char *subject, const char *cause)
{
    if (reader->problem == NULL)
        reader->problem = text_format(reader->arena, "%s:%d: %s %s", reader->file, yaml_line(node),
                                      subject, cause);
}

static const json *read_member(struct reader *reader, const json *object, const char *name,
                               bool (*has_type)(const json *), const char *demand)
{
    const json *member = json_member(object, name);
    if (member == NULL || cJSON_IsNull(member))
        return NULL;
    if (has_type(member))
        return member;
    note(reader, member, name, demand);
    return NULL;
}

static const json *read_mapping(struct reader *reader, const json *object, const char *name)
{
    return read_member(reader, object, name, json_is_object, "must be a mapping");
}

static const json *read_list(struct reader *reader, const json *object, const char *name)
{
    return read_member(reader, object, name, json_is_array, "must be a list");
}

static const char *read_text(struct reader *reader, const json *object, const char *name)
{
    const json *member = read_member(reader, object, name, json_is_string, "must be a string");
    return text_is_empty(json_string(member, "")) ? NULL : json_string(member, "");
}

static const char *read_required(struct reader *reader, const json *object, const char *name)
{
    const char *text = read_text(reader, object, name);
    if (text == NULL)
        note(reader, object, name, "is missing");
    return text;
}

static bool read_switch(struct reader *reader, const json *object, const char *name)
{
    const char *text = read_text(reader, object, name);
    bool flag = false;
    if (text != NULL && !yaml_boolean(text, &flag))
        note(reader, json_member(object, name), name, "must be true or false");
    return flag;
}

static struct strings read_strings(struct reader *reader, const json *object, const char *name)
{
    struct strings texts = {0};
    const json *list = read_list(reader, object, name);
    JSON_EACH (item, list) {
        if (!json_is_string(item))
            note(reader, item, text_printable(reader->arena, name), "must hold only strings");
        VECTOR_PUSH(reader->arena, texts, json_string(item, ""));
    }
    return texts;
}

static const char *resolve_path(const struct reader *reader, const char *path)
{
    const char *slash = strrchr(reader->file, '/');
    if (path == NULL || path[0] == '/' || slash == NULL)
        return path;
    return text_format(reader->arena, "%.*s/%s", (int)(slash - reader->file), reader->file, path);
}

/* `name` names a file, and `name`-data holds the same in base64. */
static struct kube_pem read_pem(struct reader *reader, const json *object, const char *name)
{
    struct kube_pem pem = {.file = resolve_path(reader, read_text(reader, object, name))};
    const char *data_name = text_format(reader->arena, "%s-data", name);
    const char *encoded = read_text(reader, object, data_name);
    if (encoded == NULL)
        return pem;
    const json *node = json_member(object, data_name);
    struct error cause;
    if (pem.file != NULL)
        note(reader, node, data_name, text_format(reader->arena, "and %s are both set", name));
    else if (!base64_decode(reader->arena, encoded, &pem.text, &cause) ||
             !text_contains(pem.text, "-----BEGIN "))
        note(reader, node, data_name, "must be PEM text encoded in base64");
    return pem;
}

static bool pem_is_set(struct kube_pem pem)
{
    return pem.text != NULL || pem.file != NULL;
}

static void read_cluster(struct reader *reader, const json *body, struct kubeconfig_entry *entry)
{
    struct kube_cluster *cluster = &entry->cluster;
    const char *server = read_required(reader, body, "server");
    struct error cause;
    if (server != NULL &&
        !url_base(reader->arena, text_trim(reader->arena, server), &cluster->server, &cause))
        note(reader, json_member(body, "server"), "server:", cause.message);
    cluster->ca = read_pem(reader, body, "certificate-authority");
    cluster->server_name = read_text(reader, body, "tls-server-name");
    cluster->disables_compression = read_switch(reader, body, "disable-compression");
    cluster->skip_verification = read_switch(reader, body, "insecure-skip-tls-verify");
    if (cluster->skip_verification && pem_is_set(cluster->ca))
        note(reader, json_member(body, "insecure-skip-tls-verify"), "insecure-skip-tls-verify",
             "contradicts the certificate authority; remove one of them");

    const char *proxy = cluster->proxy_url = read_text(reader, body, "proxy-url");
    if (proxy != NULL && !text_has_prefix(proxy, "http://") &&
        !text_has_prefix(proxy, "https://") && !text_has_prefix(proxy, "socks5://"))
        note(reader, json_member(body, "proxy-url"), "proxy-url",
             "must start with http://, https:// or socks5://");
    const json *extensions = read_list(reader, body, "extensions");
    JSON_EACH (extension, extensions)
        if (text_equal(json_string(extension, "name"), "client.authentication.k8s.io/exec"))
            cluster->exec_config =
                yaml_with_types(reader->arena, json_member(extension, "extension"));
}

static struct kube_exec read_exec(struct reader *reader, const json *body)
{
    struct kube_exec exec = {.command = read_required(reader, body, "command")};
    if (text_contains(exec.command, "/"))
        exec.command = resolve_path(reader, exec.command);
    exec.install_hint = read_text(reader, body, "installHint");
    exec.wants_cluster = read_switch(reader, body, "provideClusterInfo");
    exec.api_version = read_required(reader, body, "apiVersion");
    if (!text_equal(exec.api_version, "client.authentication.k8s.io/v1") &&
        !text_equal(exec.api_version, "client.authentication.k8s.io/v1beta1"))
        note(reader, json_member(body, "apiVersion"), "apiVersion",
             "must be client.authentication.k8s.io/v1 or client.authentication.k8s.io/v1beta1");

    static const char *const modes[] = {
        [KUBE_EXEC_INPUT_IF_AVAILABLE] = "IfAvailable",
        [KUBE_EXEC_INPUT_NEVER] = "Never",
        [KUBE_EXEC_INPUT_ALWAYS] = "Always",
    };
    int mode = names_index(modes, COUNT_OF(modes),
                           text_or(read_text(reader, body, "interactiveMode"), "IfAvailable"), -1);
    if (mode < 0)
        note(reader, json_member(body, "interactiveMode"), "interactiveMode",
             "must be Never, IfAvailable or Always");
    else
        exec.input = (enum kube_exec_input)mode;

    exec.arguments = read_strings(reader, body, "args");
    const json *variables = read_list(reader, body, "env");
    JSON_EACH (variable, variables) {
        const char *name = text_or(read_required(reader, variable, "name"), "");
        const char *value = text_or(read_text(reader, variable, "value"), "");
        VECTOR_PUSH(reader->arena, exec.environment,
                    text_format(reader->arena, "%s=%s", name, value));
    }
    return exec;
}

static const char *read_token(struct reader *reader, const json *object, const char *name)
{
    const char *token = text_or(text_trim(reader->arena, read_text(reader, object, name)), NULL);
    if (text_has_control(token))
        note(reader, json_member(object, name), name, "holds a line break or control character");
    return token;
}

/* Refreshing would mean writing the file, since an issuer may take a refresh-token only once. */
static void read_login(struct reader *reader, const json *provider, struct kube_user *user)
{
    if (!text_equal(read_text(reader, provider, "name"), "oidc"))
        note(reader, provider, "auth-provider",
             "is not supported, except oidc; use an exec plugin");
    if (user->token != NULL || user->token_file != NULL)
        return;
    const json *config = read_mapping(reader, provider, "config");
    user->token = read_token(reader, config, "id-token");
    if (user->token == NULL)
        note(reader, provider, "auth-provider", "has no id-token; log in again");
    user->login.expires = jwt_expiry(user->token);
    user->login.origin = text_format(reader->arena, "%s:%d", reader->file, yaml_line(provider));
    user->login.is_refreshable = read_text(reader, config, "refresh-token") != NULL;
}

static void read_identity(struct reader *reader, const json *body, struct kube_user *user)
{
    user->as =
        (struct kube_identity){read_text(reader, body, "as"), read_text(reader, body, "as-uid"),
                               read_strings(reader, body, "as-groups")};
    user->as_extra = read_mapping(reader, body, "as-user-extra");
    JSON_EACH (values, user->as_extra)
        (void)read_strings(reader, user->as_extra, json_name(values));
}

static void read_user(struct reader *reader, const json *body, struct kubeconfig_entry *entry)
{
    struct kube_user *user = &entry->user;
    /* Ignoring these would act as somebody other than the file asks for. */
    const struct strings basic = STRINGS("username", "password");
    FOR_EACH (name, basic)
        if (read_text(reader, body, *name) != NULL)
            note(reader, json_member(body, *name), *name,
                 "is not supported; use a token, a client certificate or an exec plugin");
    read_identity(reader, body, user);
    user->token = read_token(reader, body, "token");
    user->token_file = resolve_path(reader, read_text(reader, body, "tokenFile"));
    user->certificate = read_pem(reader, body, "client-certificate");
    user->key = read_pem(reader, body, "client-key");
    if (pem_is_set(user->certificate) != pem_is_set(user->key))
        note(reader, body, "client-certificate and client-key", "must be given together");

    const json *exec = read_mapping(reader, body, "exec");
    const json *provider = read_mapping(reader, body, "auth-provider");
    if (json_first(provider) != NULL && exec != NULL)
        note(reader, provider, "auth-provider", "and exec are both set");
    if (json_first(provider) != NULL)
        read_login(reader, provider, user);
    /* As in kubectl, a plugin runs only for a user who has no other credential. */
    if (exec != NULL && user->token == NULL && user->token_file == NULL && !pem_is_set(user->key))
        user->exec = read_exec(reader, exec);
}

static void read_context(struct reader *reader, const json *body, struct kubeconfig_entry *entry)
{
    entry->context.cluster = read_text(reader, body, "cluster");
    entry->context.user = read_text(reader, body, "user");
    entry->context.namespace = read_text(reader, body, "namespace");
}

const struct kubeconfig_entry *kubeconfig_find(struct kubeconfig_entries entries, size_t first,
                                               const char *name)
{
    for (size_t i = first; i < entries.count; i++)
        if (text_equal(entries.items[i].name, name))
            return &entries.items[i];
    return NULL;
}

/* Appends the list "<kind>s". Lookups take the first match, so earlier files win. */
static void read_entries(struct reader *reader, const json *root, const char *kind,
                         void (*read_body)(struct reader *, const json *,
                                           struct kubeconfig_entry *),
                         struct kubeconfig_entries *entries)
{
    size_t first = entries->count;
    const char *list_name = text_format(reader->arena, "%ss", kind);
    const json *list = read_list(reader, root, list_name);
    JSON_EACH (item, list) {
        if (entries->count - first == KUBECONFIG_MAX_ENTRIES)
            note(reader, item, list_name, "has too many entries");
        if (!json_is_object(item))
            note(reader, item, list_name, "must hold only mappings");
        struct kubeconfig_entry entry = {
            .name = read_text(reader, item, "name"),
            .origin = text_format(reader->arena, "%s:%d", reader->file, yaml_line(item)),
        };
        if (kubeconfig_find(*entries, first, entry.name) != NULL)
            note(reader, item, list_name, "has a second entry of this name");
        if (reader->problem != NULL)
            return;

        struct reader body_reader = {reader->arena, reader->file, NULL};
        if (cJSON_GetObjectItemCaseSensitive(item, kind) == NULL)
            note(&body_reader, item, kind, "is missing");
        const json *body = read_mapping(&body_reader, item, kind);
        /* An empty stand-in for a null body, so that a message about it has a line. */
        const json empty = {.type = cJSON_Object, .valueint = yaml_line(item)};
        read_body(&body_reader, body != NULL ? body : &empty, &entry);
        entry.problem = body_reader.problem;
        VECTOR_PUSH(reader->arena, *entries, entry);
    }
}

bool kubeconfig_parse(struct arena *arena, const char *file, const char *text, json **root,
                      struct error *err)
{
    return yaml_parse_first(arena, (struct yaml_source){file, text, YAML_LAST_WINS}, root, err);
}

bool kubeconfig_add(struct arena *arena, struct kubeconfig *config, const char *file,
                    const char *text, struct error *err)
{
    json *root = NULL;
    if (!kubeconfig_parse(arena, file, text, &root, err))
        return false;
    struct reader reader = {arena, text_copy(arena, file), NULL};
    if (root != NULL && !json_is_object(root))
        note(&reader, root, "a kubeconfig", "must be a mapping; is this one still in base64?");
    if (!text_equal(text_or(read_text(&reader, root, "kind"), "Config"), "Config"))
        note(&reader, json_member(root, "kind"), "kind", "must be Config in a kubeconfig");

    strings_add(arena, &config->files, reader.file);
    config->current_context =
        text_or(config->current_context, read_text(&reader, root, "current-context"));
    read_entries(&reader, root, "cluster", read_cluster, &config->clusters);
    read_entries(&reader, root, "user", read_user, &config->users);
    read_entries(&reader, root, "context", read_context, &config->contexts);
    return reader.problem == NULL || FAIL(err, ERROR_INVALID, "%s", reader.problem);
}
