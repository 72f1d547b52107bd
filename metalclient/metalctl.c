#include "metalclient/metalctl.h"

#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/format/base64.h"
#include "base/format/jwt.h"
#include "base/format/yaml.h"
#include "base/net/url.h"

/* Absent parts are empty. */
struct settings {
    const char *url, *hmac, *hmac_type, *token, *ca, *kubeconfig;
};

struct config {
    const char *path; /* NULL if there is no file */
    const json *root;
    const char *current;
    struct settings top, context;
};

static bool read_yaml(struct arena *arena, const char *path, enum yaml_scalars scalars,
                      const json **document, struct error *err)
{
    struct yaml_source source = {.file = path, .scalars = scalars};
    json *root = NULL;
    if (!file_read(arena, path, YAML_MAX_BYTES, &source.text, err) ||
        !yaml_parse_first(arena, source, &root, err))
        return false;
    *document = root;
    return root == NULL || json_is_object(root) ||
           FAIL(err, ERROR_INVALID, "%s:%d: it must be a mapping", path, yaml_line(root));
}

static const char *in_home(struct arena *arena, const char *path)
{
    return text_format(arena, "%s/%s", text_or(getenv("HOME"), "/nonexistent"), path);
}

/* metalctl reads its top-level settings in any case. */
static const json *top_member(const json *root, const char *name)
{
    JSON_EACH (member, root)
        if (strcasecmp(json_name(member), name) == 0)
            return member;
    return NULL;
}

/* A config.* in the current directory may be another program's, or a kubeconfig. One that does not
 * parse is taken, and so reported, only if it is named as YAML. */
static bool is_metalctls(struct arena *arena, const char *path, const char *ending)
{
    struct yaml_source source = {.file = path, .scalars = YAML_AS_STRINGS};
    struct error ignored;
    json *root = NULL;
    if (!file_read(arena, path, YAML_MAX_BYTES, &source.text, &ignored) ||
        !yaml_parse_first(arena, source, &root, &ignored))
        return text_has_prefix(ending, ".y");
    return json_is_object(root) &&
           (json_member(root, "current") != NULL || json_is_object(json_member(root, "contexts")) ||
            top_member(root, "api-url") != NULL || top_member(root, "hmac") != NULL ||
            top_member(root, "api-token") != NULL);
}

/* metalctl tries these names in this order, and reads each as YAML. */
static const char *find_file(struct arena *arena)
{
    const struct strings folders = STRINGS("/etc/metalctl", in_home(arena, ".metalctl"), ".");
    const struct strings endings =
        STRINGS(".json", ".toml", ".yaml", ".yml", ".properties", ".props", ".prop", ".hcl",
                ".tfvars", ".dotenv", ".env", ".ini", "");
    FOR_EACH (folder, folders)
        FOR_EACH (ending, endings) {
            const char *path = text_format(arena, "%s/config%s", *folder, *ending);
            struct stat status;
            if (stat(path, &status) == 0 && !S_ISDIR(status.st_mode) &&
                (!text_equal(*folder, ".") || is_metalctls(arena, path, *ending)))
                return path;
        }
    return NULL;
}

static bool check_type(const struct config *config, const json *member,
                       bool (*has_type)(const json *), struct error *err)
{
    SCOPED_ARENA(scratch);
    return member == NULL || cJSON_IsNull(member) || has_type(member) ||
           FAIL(err, ERROR_INVALID, "%s:%d: %s must be a %s", config->path, yaml_line(member),
                text_printable(scratch, json_name(member)),
                has_type == json_is_string ? "string" : "mapping");
}

static bool read_settings(struct config *config, struct error *err)
{
    const json *root = config->root, *contexts = json_member(root, "contexts");
    const json *context = json_member(contexts, json_string(root, "current"));
    const struct {
        const json *member;
        const char **text;
    } fields[] = {
        {json_member(root, "current"), &config->current},
        {top_member(root, "api-url"), &config->top.url},
        {top_member(root, "hmac"), &config->top.hmac},
        {top_member(root, "hmac-auth-type"), &config->top.hmac_type},
        {top_member(root, "api-token"), &config->top.token},
        {top_member(root, "certificate-authority-data"), &config->top.ca},
        {top_member(root, "kubeconfig"), &config->top.kubeconfig},
        {json_member(context, "url"), &config->context.url},
        {json_member(context, "hmac"), &config->context.hmac},
        {json_member(context, "hmac_auth_type"), &config->context.hmac_type},
        {json_member(context, "certificate_authority_data"), &config->context.ca},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (!check_type(config, fields[i].member, json_is_string, err))
            return false;
        *fields[i].text = json_string(fields[i].member, "");
    }
    return check_type(config, contexts, json_is_object, err) &&
           check_type(config, context, json_is_object, err);
}

/* metalctl would go on with localhost. A file that says nothing on the matter is no mistake. */
static bool explain_missing_url(struct arena *arena, const struct config *config, bool is_named,
                                struct error *err)
{
    const json *contexts = json_member(config->root, "contexts");
    if (!text_is_empty(config->current))
        return FAIL(err, ERROR_INVALID,
                    json_member(contexts, config->current) == NULL
                        ? "%s:%d: there is no context \"%s\""
                        : "%s:%d: context \"%s\" has no url",
                    config->path, yaml_line(json_member(config->root, "current")),
                    text_printable(arena, config->current));
    if (json_first(contexts) != NULL)
        return FAIL(err, ERROR_INVALID, "%s: current is not set; run `metalctl context NAME`",
                    config->path);
    return (!is_named && text_is_empty(text_or(config->top.hmac, config->top.token))) ||
           FAIL(err, ERROR_INVALID, "%s: it has neither api-url nor a context", config->path);
}

static const json *entry_named(const json *kubeconfig, const char *list, const char *name)
{
    JSON_EACH (entry, json_at(kubeconfig, list))
        if (text_equal(json_string(entry, "name"), name))
            return entry;
    return NULL;
}

/* `metalctl login` keeps its OIDC token in a kubeconfig. */
static bool read_login(struct arena *arena, const struct config *config, millis now,
                       const char **token, struct error *err)
{
    const char *context =
        text_format(arena, "cloudctl%s%s", text_is_empty(config->current) ? "" : "-",
                    text_or(config->current, ""));
    const char *list = text_or(text_or(getenv("METALCTL_KUBECONFIG"), config->top.kubeconfig),
                               text_or(getenv("KUBECONFIG"), in_home(arena, ".kube/config")));
    const struct strings paths = text_split(arena, list, ':');
    struct error flaw = {0};
    FOR_EACH (path, paths) {
        const json *kubeconfig = NULL;
        if (!read_yaml(arena, *path, YAML_LAST_WINS, &kubeconfig, err) &&
            err->kind != ERROR_NOT_FOUND)
            flaw = *err;
        const json *found = entry_named(kubeconfig, "contexts", context);
        *token = json_string(entry_named(kubeconfig, "users", json_string(found, "context.user")),
                             "user.auth-provider.config.id-token");
        if (found == NULL || text_is_empty(*token))
            continue;
        const millis expires = jwt_expiry(*token);
        return expires == 0 || now < expires ||
               FAIL(err, ERROR_UNAUTHENTICATED,
                    "the OIDC id-token in %s expired at %s; log in again with `metalctl login`",
                    *path, time_format(arena, expires));
    }
    if (flaw.kind != ERROR_NONE)
        return FAIL(err, ERROR_INVALID, "looking for its login: %s", flaw.message);
    return FAIL(
        err, ERROR_INVALID,
        "there is neither an HMAC key nor a token, and %s has no login in a context %s; run "
        "`metalctl login`",
        list, text_printable(arena, context));
}

/* Whether credentials that were written down for `own`, if for any URL, may go to `url`. */
static bool may_go_to(struct arena *arena, const char *own, const char *url)
{
    own = text_trim(arena, own);
    return text_is_empty(own) ||
           (strcasecmp(url_authority(arena, own), url_authority(arena, url)) == 0 &&
            (text_has_prefix(url, "https://") || !text_has_prefix(own, "https://")));
}

/* A variable beats a top-level key, which beats the context. */
static bool choose(struct arena *arena, const struct config *config, millis now,
                   struct metal_access *access, struct error *err)
{
    const char *top_url = text_or(config->top.url, config->context.url);
    const char *context_url = text_or(config->context.url, config->top.url);
    if (!url_base(arena, access->endpoint, &access->endpoint, err))
        return WRAP(err, "metal-api endpoint");
    const bool suits_context = may_go_to(arena, context_url, access->endpoint);
    const struct settings none = {0}, *context = suits_context ? &config->context : &none,
                          *top = may_go_to(arena, top_url, access->endpoint) ? &config->top : &none;
    access->hmac_key = text_or(getenv("METALCTL_HMAC"), text_or(top->hmac, context->hmac));
    access->hmac_type =
        text_or(getenv("METALCTL_HMAC_AUTH_TYPE"), text_or(top->hmac_type, context->hmac_type));
    access->token = text_or(getenv("METALCTL_API_TOKEN"), top->token);
    const bool has_none = text_is_empty(access->hmac_key) && text_is_empty(access->token);
    if (has_none && !suits_context)
        return FAIL(
            err, ERROR_INVALID,
            "there is neither an HMAC key nor a token for %s; those here are for another URL",
            access->endpoint);
    if (has_none && !read_login(arena, config, now, &access->token, err))
        return false;
    const char *ca =
        text_or(getenv("METALCTL_CERTIFICATE_AUTHORITY_DATA"), text_or(top->ca, context->ca));
    if (!base64_decode(arena, ca, &access->ca_pem, err))
        return WRAP(err, "certificate_authority_data");
    return metal_access_check(arena, access, err);
}

static bool metalctl_access(struct arena *arena, const char *named, millis now,
                            struct metal_access *access, struct error *err)
{
    named = text_or(named, getenv("METALCTL_CONFIG"));
    const bool is_named = !text_is_empty(named);
    struct config config = {.path = is_named ? named : find_file(arena)};
    if (config.path != NULL &&
        (!read_yaml(arena, config.path, YAML_AS_STRINGS, &config.root, err) ||
         !read_settings(&config, err)))
        return false;
    const char *url =
        text_or(getenv("METALCTL_API_URL"), text_or(config.top.url, config.context.url));
    if (text_is_empty(url))
        return explain_missing_url(arena, &config, is_named, err);
    access->endpoint = url;
    return choose(arena, &config, now, access, err) ||
           (config.path != NULL && WRAP(err, "%s", config.path));
}

bool operator_access_find(struct arena *arena, const char *config, millis now,
                          struct metal_access *access, struct error *err)
{
    struct metal_access found = {0};
    if (!metal_access_from_environment(arena, &found, err))
        return false;
    if (text_is_empty(found.endpoint) && !metalctl_access(arena, config, now, &found, err))
        return WRAP(err, "metalctl's configuration");
    *access = found;
    return true;
}
