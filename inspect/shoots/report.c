#include "inspect/shoots/report.h"

#include <string.h>

#include "inspect/garden.h"
#include "inspect/typed_name.h"
#include "kubeclient/discovery.h"
#include "kubeclient/names.h"
#include "kubeclient/object.h"

/* A project's members can write parts of a Shoot. */
#define TEXT_LIMIT 2048

static const char *text_at(struct arena *arena, const json *object, const char *path)
{
    return text_shorten(arena, json_string(object, path), TEXT_LIMIT);
}

static struct shoot_report report_decode(struct arena *arena, const json *object)
{
    struct shoot_report shoot = {
        .namespace = text_copy(arena, kube_namespace(object)),
        .name = text_copy(arena, kube_name(object)),
        .key = kube_key(arena, object),
        .uid = text_copy(arena, kube_uid(object)),
        /* During a migration the spec already names the next seed. */
        .seed = text_or(text_at(arena, object, "status.seedName"),
                        text_at(arena, object, "spec.seedName")),
        .technical_id = text_at(arena, object, "status.technicalID"),
        .deleted_at = time_or_zero(json_string(object, "metadata.deletionTimestamp")),
        .operation = text_at(arena, object, "status.lastOperation.type"),
        .state = text_at(arena, object, "status.lastOperation.state"),
        .description = text_at(arena, object, "status.lastOperation.description"),
        .progress = json_integer(object, "status.lastOperation.progress"),
        .is_elsewhere =
            !text_equal(text_or(json_string(object, "spec.provider.type"), "metal"), "metal"),
    };
    JSON_EACH (error, json_at(object, "status.lastErrors")) {
        const char *codes = strings_join(arena, json_strings(arena, error, "codes"), ", ");
        const char *text = text_at(arena, error, "description");
        strings_add(arena, &shoot.errors,
                    text_is_empty(codes) ? text : text_format(arena, "%s (%s)", text, codes));
    }
    return shoot;
}

bool is_garden(const struct context *ctx, struct kube_client *kube)
{
    const struct kube_resource *served = NULL;
    return kube_discover(ctx, kube, garden_shoots.api_version, garden_shoots.kind, &served,
                         &(struct error){0}) &&
           served != NULL;
}

static bool list_once(const struct context *ctx, struct kube_client *kube, struct kube_query query,
                      struct shoot_reports *shoots, struct error *err)
{
    query.resource = &garden_shoots;
    struct kube_listing *listing = kube_list(ctx, kube, query);
    for (const json *object; (object = kube_list_next(listing)) != NULL;)
        VECTOR_PUSH(ctx->arena, *shoots, report_decode(ctx->arena, object));
    return kube_list_finish(listing, err);
}

static bool list_permitted(const struct context *ctx, struct kube_client *kube,
                           struct kube_query query, struct shoot_reports *shoots,
                           struct strings *unread, struct error *err)
{
    if (list_once(ctx, kube, query, shoots, err))
        return true;
    if (err->kind != ERROR_FORBIDDEN || !text_is_empty(query.namespace))
        return false;
    query.namespace = kube_client_namespace(kube);
    if (!list_once(ctx, kube, query, shoots, &(struct error){0}))
        return WRAP(err, "name a project with -n garden-PROJECT");
    strings_add(ctx->arena, unread,
                text_format(ctx->arena, "you may not list all Shoots, so these are those in %s",
                            query.namespace));
    return true;
}

bool shoots_list(const struct context *ctx, struct kube_client *kube, const char *namespace,
                 struct shoot_reports *shoots, struct strings *unread, struct error *err)
{
    return list_permitted(ctx, kube, (struct kube_query){.namespace = namespace}, shoots, unread,
                          err);
}

static bool find_by_name(const struct context *ctx, struct kube_client *kube, const char *name,
                         struct shoot_report *shoot, struct error *err)
{
    const struct kube_query query = {.field_selector =
                                         text_format(ctx->arena, "metadata.name=%s", name)};
    struct shoot_reports found = {0};
    struct strings keys = {0};
    if (!list_permitted(ctx, kube, query, &found, &(struct strings){0}, err))
        return false;
    FOR_EACH (one, found) {
        *shoot = *one;
        strings_add(ctx->arena, &keys, one->key);
    }
    if (keys.count == 0)
        return FAIL(err, ERROR_NOT_FOUND, "the garden has no Shoot called \"%s\"", name);
    return keys.count == 1 ||
           FAIL(err, ERROR_INVALID, "\"%s\" fits several Shoots; name one of: %s", name,
                strings_join(ctx->arena, keys, ", "));
}

bool shoots_find(const struct context *ctx, struct kube_client *kube, const char *namespace,
                 const char *name, struct shoot_report *shoot, struct error *err)
{
    /* A project's namespace starts with "garden", so it never reads as this type. */
    name = text_or(name_after_type(name, &garden_shoots), name);
    const char *slash = strchr(name, '/');
    const char *home =
        slash != NULL ? text_slice(ctx->arena, name, (size_t)(slash - name)) : namespace;
    const char *bare = slash != NULL ? slash + 1 : name;
    const json *object = NULL;
    if (!text_is_empty(namespace) && !text_equal(namespace, home))
        return FAIL(err, ERROR_NOT_FOUND, "%s is not in namespace %s", name, namespace);
    if (!name_is_dns_subdomain(bare) || (!text_is_empty(home) && !name_is_dns_label(home)))
        return FAIL(err, ERROR_NOT_FOUND, "no Shoot can be called \"%s\"", name);
    if (text_is_empty(home))
        return find_by_name(ctx, kube, bare, shoot, err);
    if (!kube_find(ctx, kube, KUBE_REF(&garden_shoots, home, bare), &object, err))
        return false;
    if (object == NULL)
        return FAIL(err, ERROR_NOT_FOUND, "the garden has no Shoot %s/%s", home, bare);
    *shoot = report_decode(ctx->arena, object);
    return true;
}

bool shoot_is_blocked(const struct shoot_report *shoot)
{
    return shoot->deleted_at != 0 &&
           (shoot->errors.count > 0 || text_equal(shoot->state, "Failed") ||
            text_equal(shoot->state, "Error"));
}

struct entry shoot_as_entry(struct arena *arena, const struct shoot_report *shoot)
{
    struct entry entry = {.namespace = shoot->namespace,
                          .name = shoot->name,
                          .key = shoot->key,
                          .short_name = shoot->key,
                          .garden_key = shoot->key,
                          .seed = shoot->seed,
                          .since = shoot->deleted_at};
    strings_add(arena, &entry.ids, shoot->uid);
    if (shoot->deleted_at == 0)
        return entry;
    entry.standing = STANDING_DELETING;
    entry.headline.is_blocked = shoot_is_blocked(shoot);
    entry.headline.cause = entry.headline.is_blocked ? "ShootError" : "InProgress";
    if (text_equal(shoot->state, "Failed"))
        entry.headline.cause = cause_name(CAUSE_SHOOT_FAILED);
    entry.headline.message = text_or(strings_join(arena, shoot->errors, "; "), shoot->description);
    return entry;
}
