#include "kubeclient/auth/kubeconfig.h"

#include <string.h>

#include "base/format/base64.h"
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
            cluster->exec_config = json_member(extension, "extension");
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

    const json *arguments = read_list(reader, body, "args");
    JSON_EACH (argument, arguments) {
        if (!json_is_string(argument))
            note(reader, argument, "args", "must hold only strings");
        VECTOR_PUSH(reader->arena, exec.arguments, json_string(argument, ""));
    }
    const json *variables = read_list(reader, body, "env");
    JSON_EACH (variable, variables) {
        const char *name = text_or(read_required(reader, variable, "name"), "");
        const char *value = text_or(read_text(reader, variable, "value"), "");
        VECTOR_PUSH(reader->arena, exec.environment,
                    text_format(reader->arena, "%s=%s", name, value));
    }
    return exec;
}

/* Ignoring these would act as somebody other than the file asks for. */
static void refuse_unsupported(struct reader *reader, const json *body)
{
    static const struct {
        const char *field, *advice;
    } unsupported[] = {
        {"auth-provider", "use an exec plugin"},
        {"username", "use a token, a client certificate or an exec plugin"},
        {"password", "use a token, a client certificate or an exec plugin"},
        {"as", "use credentials that need no impersonation"},
        {"as-uid", "use credentials that need no impersonation"},
        {"as-groups", "use credentials that need no impersonation"},
        {"as-user-extra", "use credentials that need no impersonation"},
    };
    for (size_t i = 0; i < COUNT_OF(unsupported); i++) {
        const json *member = json_member(body, unsupported[i].field);
        if (json_first(member) != NULL || !text_is_empty(json_string(member, "")))
            note(reader, member, unsupported[i].field,
                 text_format(reader->arena, "is not supported; %s", unsupported[i].advice));
    }
}

static void read_user(struct reader *reader, const json *body, struct kubeconfig_entry *entry)
{
    struct kube_user *user = &entry->user;
    refuse_unsupported(reader, body);
    user->token = text_or(text_trim(reader->arena, read_text(reader, body, "token")), NULL);
    if (text_has_control(user->token))
        note(reader, json_member(body, "token"), "token",
             "holds a line break or control character");
    user->token_file = resolve_path(reader, read_text(reader, body, "tokenFile"));
    user->certificate = read_pem(reader, body, "client-certificate");
    user->key = read_pem(reader, body, "client-key");
    if (pem_is_set(user->certificate) != pem_is_set(user->key))
        note(reader, body, "client-certificate and client-key", "must be given together");

    /* As in kubectl, a plugin runs only for a user who has no other credential. */
    const json *exec = read_mapping(reader, body, "exec");
    if (exec != NULL && user->token == NULL && user->token_file == NULL && !pem_is_set(user->key))
        user->exec = read_exec(reader, exec);
}

static void read_context(struct reader *reader, const json *body, struct kubeconfig_entry *entry)
{
    entry->context.cluster = read_required(reader, body, "cluster");
    entry->context.user = read_text(reader, body, "user");
    entry->context.namespace = read_text(reader, body, "namespace");
}

static const struct kubeconfig_entry *find_entry(struct kubeconfig_entries entries, size_t first,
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
        if (find_entry(*entries, first, entry.name) != NULL)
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

bool kubeconfig_add(struct arena *arena, struct kubeconfig *config, const char *file,
                    const char *text, struct error *err)
{
    json *root = NULL;
    if (!yaml_parse(arena, (struct yaml_source){file, text, YAML_AS_STRINGS}, &root, err))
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

/* `origin` is the place that asks for the entry. */
static const struct kubeconfig_entry *select_entry(struct kubeconfig_entries entries,
                                                   const char *kind, const char *name,
                                                   const char *origin, struct error *err)
{
    const struct kubeconfig_entry *entry = find_entry(entries, 0, name);
    if (entry != NULL && entry->problem == NULL)
        return entry;
    SCOPED_ARENA(scratch);
    if (entry == NULL)
        error_set(err, ERROR_INVALID, "%s: there is no %s \"%s\"", origin, kind,
                  text_printable(scratch, name));
    else
        error_set(err, ERROR_INVALID, "%s", entry->problem);
    return NULL;
}

bool kubeconfig_select(const struct kubeconfig *config, const char *context,
                       struct kube_access *access, struct error *err)
{
    SCOPED_ARENA(scratch);
    const char *files = strings_join(scratch, config->files, ", ");
    const char *name = text_or(context, config->current_context);
    if (name == NULL)
        return FAIL(err, ERROR_INVALID, "%s: current-context is not set", files);
    const struct kubeconfig_entry *chosen =
        select_entry(config->contexts, "context", name, files, err);
    if (chosen == NULL)
        return false;
    const struct kubeconfig_entry *cluster =
        select_entry(config->clusters, "cluster", chosen->context.cluster, chosen->origin, err);
    if (cluster == NULL)
        return false;
    *access =
        (struct kube_access){.cluster = cluster->cluster, .namespace = chosen->context.namespace};
    if (chosen->context.user == NULL)
        return true;
    const struct kubeconfig_entry *user =
        select_entry(config->users, "user", chosen->context.user, chosen->origin, err);
    if (user == NULL)
        return false;
    access->user = user->user;
    return true;
}
