#include "kubeclient/discovery.h"

#include <string.h>
#include <strings.h>

#include "kubeclient/internal.h"

/* A document without its list is an error, so that no odd reply reads as "not installed". */
static bool fetch_list(const struct context *ctx, struct kube_client *client, const char *path,
                       const char *member, const json **list, struct error *err)
{
    struct http_exchange *exchange;
    json *reply;
    return kube_request_send(ctx, client, &(struct kube_request){.path = path}, &exchange, err) &&
           json_parse(ctx->arena, buffer_text(&exchange->reply), exchange->reply.length, &reply,
                      err) &&
           json_read_array(reply, member, JSON_REQUIRED, list, err);
}

static bool find_entry(const struct context *ctx, struct kube_client *client,
                       const char *api_version, const char *kind, const json **found,
                       struct error *err)
{
    const char *path;
    const json *entries;
    if (!kube_group_path(ctx->arena, api_version, &path, err) ||
        !fetch_list(ctx, client, path, "resources", &entries, err))
        return false;
    const char *meant = NULL;
    JSON_EACH (entry, entries) {
        const char *plural = json_string(entry, "name"), *served = json_string(entry, "kind");
        if (text_contains(plural, "/"))
            continue;
        if (text_equal(served, kind)) {
            *found = entry;
            return true;
        }
        if (strcasecmp(served, kind) == 0 || strcasecmp(plural, kind) == 0)
            meant = served;
    }
    return meant == NULL || FAIL(err, ERROR_INVALID, "the kind is spelled %s", meant);
}

/* The group's versions. An aggregated API stays listed here while its server is down. */
static bool list_versions(const struct context *ctx, struct kube_client *client,
                          const char *api_version, struct strings *versions, struct error *err)
{
    const char *slash = strchr(api_version, '/');
    if (slash == NULL) {
        strings_add(ctx->arena, versions, "v1");
        return true;
    }
    const char *name = text_slice(ctx->arena, api_version, (size_t)(slash - api_version));
    const json *groups;
    if (!fetch_list(ctx, client, "/apis", "groups", &groups, err))
        return false;
    JSON_EACH (group, groups)
        if (text_equal(json_string(group, "name"), name))
            JSON_EACH (version, json_at(group, "versions"))
                strings_add(ctx->arena, versions, json_string(version, "groupVersion"));
    return true;
}

/* Objects of a kind that moved to another version are still there, so that is no absence. */
static bool confirm_absence(const struct context *ctx, struct kube_client *client,
                            const char *api_version, const char *kind, struct strings versions,
                            struct error *err)
{
    FOR_EACH (version, versions) {
        const json *entry = NULL;
        if (text_equal(*version, api_version))
            continue;
        if (!find_entry(ctx, client, *version, kind, &entry, err))
            return false;
        if (entry != NULL)
            return FAIL(err, ERROR_INVALID, "this cluster serves it as %s", *version);
    }
    return true;
}

static bool look_up(const struct context *ctx, struct kube_client *client, const char *api_version,
                    const char *kind, const json **entry, struct error *err)
{
    struct error failure = {0};
    const bool answered = find_entry(ctx, client, api_version, kind, entry, &failure);
    if (*entry != NULL)
        return true;
    if (!answered && failure.http_status != 404) {
        *err = failure;
        return false;
    }
    struct strings versions = {0};
    if (!list_versions(ctx, client, api_version, &versions, err))
        return false;
    if (!answered && strings_contain(versions, api_version))
        return FAIL(err, ERROR_TRANSIENT, "the API is registered, but answers with HTTP 404");
    return confirm_absence(ctx, client, api_version, kind, versions, err);
}

bool kube_discover(const struct context *ctx, struct kube_client *client, const char *api_version,
                   const char *kind, const struct kube_resource **resource, struct error *err)
{
    SCOPED_CONTEXT(scratch, ctx);
    const json *entry = NULL;
    *resource = NULL;
    if (!look_up(&scratch, client, api_version, kind, &entry, err))
        return WRAP(err, "discover %s (%s)", text_printable(scratch.arena, kind),
                    text_printable(scratch.arena, api_version));
    if (entry == NULL)
        return true;
    struct kube_resource *found = ARENA_NEW(ctx->arena, struct kube_resource);
    *found = (struct kube_resource){
        .api_version = text_copy(ctx->arena, api_version),
        .kind = text_copy(ctx->arena, kind),
        .plural = text_copy(ctx->arena, json_string(entry, "name")),
        .namespaced = json_is_true(entry, "namespaced"),
    };
    *resource = found;
    return true;
}

struct strings kube_served_versions(const struct context *ctx, struct kube_client *client)
{
    struct strings versions = {0};
    const json *groups;
    strings_add(ctx->arena, &versions, "v1");
    if (fetch_list(ctx, client, "/apis", "groups", &groups, &(struct error){0}))
        JSON_EACH (group, groups)
            strings_add(ctx->arena, &versions, json_string(group, "preferredVersion.groupVersion"));
    return versions;
}

struct strings kube_served_kinds(const struct context *ctx, struct kube_client *client,
                                 const char *api_version)
{
    struct strings kinds = {0};
    const char *path;
    const json *entries;
    struct error ignored;
    if (kube_group_path(ctx->arena, api_version, &path, &ignored) &&
        fetch_list(ctx, client, path, "resources", &entries, &ignored))
        JSON_EACH (entry, entries)
            if (!text_contains(json_string(entry, "name"), "/"))
                strings_add(ctx->arena, &kinds, json_string(entry, "kind"));
    return kinds;
}
