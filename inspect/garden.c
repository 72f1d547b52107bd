#include "inspect/garden.h"

#include <string.h>

#include "kubeclient/list.h"
#include "kubeclient/object.h"

const struct kube_resource garden_shoots = {"core.gardener.cloud/v1beta1", "Shoot", "shoots", true};

static struct garden_shoot shoot_decode(struct arena *arena, const json *object)
{
    const json *config = json_at(object, "spec.provider.infrastructureConfig");
    struct garden_shoot shoot = {
        .uid = text_copy(arena, kube_uid(object)),
        .key = kube_key(arena, object),
        .is_deleting = kube_is_deleting(object),
        .project_id = text_copy(arena, json_string(config, "projectID")),
        .partition_id = text_copy(arena, json_string(config, "partitionID")),
        .node_cidrs = json_strings(arena, object, "status.networking.nodes"),
    };
    strings_add(arena, &shoot.node_cidrs,
                text_copy(arena, json_string(object, "spec.networking.nodes")));
    return shoot;
}

bool garden_read(const struct context *ctx, const struct site_options *where, struct garden *garden,
                 struct error *err)
{
    struct kube_client *client = NULL;
    *garden = (struct garden){.name = text_or(where->context, where->kubeconfig)};
    if (!site_connect(ctx->arena, where, &client, err))
        return false;
    struct kube_listing *listing =
        kube_list(ctx, client, (struct kube_query){.resource = &garden_shoots});
    for (const json *object; (object = kube_list_next(listing)) != NULL;)
        VECTOR_PUSH(ctx->arena, garden->shoots, shoot_decode(ctx->arena, object));
    garden->is_listed = kube_list_finish(listing, err);
    return garden->is_listed;
}

static bool has_shoot(const struct garden *garden, const char *uid)
{
    FOR_EACH (shoot, garden->shoots)
        if (text_equal(shoot->uid, uid))
            return true;
    return false;
}

/* The wrong garden, or a view of only a part of it, would call every shoot absent. */
static bool check_is_ours(const struct garden *garden, struct roster roster, struct error *err)
{
    FOR_EACH (entry, roster)
        FOR_EACH (id, entry->ids)
            if (!entry->is_gone && standing_is_live(entry->standing) && is_shoot_uid(*id) &&
                !has_shoot(garden, *id))
                return FAIL(err, ERROR_INVALID,
                            "it lacks the shoot of %s, which is live here; is it the right garden?",
                            entry->short_name);
    return garden->shoots.count > 0 ||
           FAIL(err, ERROR_INVALID, "it has no Shoot at all; is it the right garden?");
}

bool garden_list(const struct site *site, struct roster roster, struct garden *garden,
                 struct error *err)
{
    const struct site_options where =
        site_options_at(&site->options, site->options.garden_kubeconfig, NULL);
    *garden = (struct garden){0};
    if (where.kubeconfig == NULL)
        return true;
    garden->is_listed =
        garden_read(site->ctx, &where, garden, err) && check_is_ours(garden, roster, err);
    return garden->is_listed || WRAP(err, "cannot check the garden");
}

bool is_shoot_uid(const char *id)
{
    static const char shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    if (strlen(id) != strlen(shape))
        return false;
    for (size_t i = 0; shape[i] != '\0'; i++)
        if (strchr(shape[i] == '-' ? "-" : "0123456789abcdef", id[i]) == NULL)
            return false;
    return true;
}

enum garden_answer garden_ask(const struct garden *garden, const char *cluster_id)
{
    if (!garden->is_listed)
        return GARDEN_UNCHECKED;
    if (has_shoot(garden, cluster_id))
        return GARDEN_PRESENT;
    return is_shoot_uid(cluster_id) ? GARDEN_ABSENT : GARDEN_NOT_A_SHOOT_UID;
}

const char *garden_answer_name(enum garden_answer answer)
{
    static const char *const names[] = {"Unchecked", "Present", "Absent", "NotAShootUID"};
    return names[answer];
}
