#include "metalclient/metalctl.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/format/base64.h"
#include "base/format/yaml.h"
#include "base/net/url.h"

static bool read_yaml(struct arena *arena, const char *path, json **document, struct error *err)
{
    struct yaml_source source = {.file = path, .scalars = YAML_AS_STRINGS};
    return file_read(arena, path, YAML_MAX_BYTES, &source.text, err) &&
           yaml_parse(arena, source, document, err);
}

static const char *in_home(struct arena *arena, const char *path)
{
    return text_format(arena, "%s/%s", text_or(getenv("HOME"), "/nonexistent"), path);
}

static bool read_config(struct arena *arena, const char *named, json **config, struct error *err)
{
    named = text_or(named, getenv("METALCTL_CONFIG"));
    if (!text_is_empty(named))
        return read_yaml(arena, named, config, err);
    const struct strings places = STRINGS("/etc/metalctl/config.yaml",
                                          in_home(arena, ".metalctl/config.yaml"), "config.yaml");
    FOR_EACH (path, places) {
        if (read_yaml(arena, *path, config, err))
            return true;
        if (err->kind != ERROR_NOT_FOUND)
            return false;
    }
    return true;
}

static const json *entry_named(const json *kubeconfig, const char *list, const char *name)
{
    JSON_EACH (entry, json_at(kubeconfig, list))
        if (text_equal(json_string(entry, "name"), name))
            return entry;
    return NULL;
}

/* `metalctl login` keeps its OIDC token in a kubeconfig. */
static const char *login_token(struct arena *arena, const char *current)
{
    const char *context =
        text_format(arena, "cloudctl%s%s", text_is_empty(current) ? "" : "-", current);
    const char *list = text_or(getenv("METALCTL_KUBECONFIG"), getenv("KUBECONFIG"));
    const struct strings paths =
        text_split(arena, text_or(list, in_home(arena, ".kube/config")), ':');
    FOR_EACH (path, paths) {
        json *kubeconfig = NULL;
        struct error unreadable;
        if (!read_yaml(arena, *path, &kubeconfig, &unreadable))
            continue;
        const json *found = entry_named(kubeconfig, "contexts", context);
        if (found != NULL)
            return json_string(entry_named(kubeconfig, "users", json_string(found, "context.user")),
                               "user.auth-provider.config.id-token");
    }
    return "";
}

static bool metalctl_access(struct arena *arena, const char *path, struct metal_access *access,
                            struct error *err)
{
    json *config = NULL;
    if (!read_config(arena, path, &config, err))
        return false;
    const char *current = json_string(config, "current");
    const json *context = json_member(json_at(config, "contexts"), current);
    const char *url = text_or(getenv("METALCTL_API_URL"), json_string(context, "url"));
    /* A context's credentials are for its own server. */
    const bool elsewhere =
        context != NULL &&
        !text_equal(url_authority(arena, url), url_authority(arena, json_string(context, "url")));
    if (elsewhere)
        context = NULL;
    *access = (struct metal_access){
        .endpoint = url,
        .hmac_key = text_or(getenv("METALCTL_HMAC"), json_string(context, "hmac")),
        .hmac_type =
            text_or(getenv("METALCTL_HMAC_AUTH_TYPE"), json_string(context, "hmac_auth_type")),
        .token = getenv("METALCTL_API_TOKEN"),
    };
    if (text_is_empty(access->endpoint))
        return true;
    if (!elsewhere && text_is_empty(access->hmac_key) && text_is_empty(access->token))
        access->token = login_token(arena, current);
    const char *ca = text_or(getenv("METALCTL_CERTIFICATE_AUTHORITY_DATA"),
                             json_string(context, "certificate_authority_data"));
    if (!base64_decode(arena, ca, &access->ca_pem, err))
        return WRAP(err, "certificate_authority_data");
    return metal_access_check(arena, access, err);
}

bool operator_access_find(struct arena *arena, const char *config, struct metal_access *access,
                          struct error *err)
{
    struct metal_access found = {0};
    if (!metal_access_from_environment(arena, &found, err))
        return false;
    if (text_is_empty(found.endpoint) && !metalctl_access(arena, config, &found, err))
        return WRAP(err, "metalctl's configuration");
    *access = found;
    return true;
}
