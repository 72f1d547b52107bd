#include "inspect/garden.h"

#include <string.h>

#include "kubeclient/list.h"

static const struct kube_resource shoots = {"core.gardener.cloud/v1beta1", "Shoot", "shoots", true};

/* The wrong garden, or a view of only a part of it, would call every shoot absent. */
static bool check_is_ours(const struct garden *garden, struct roster roster, struct error *err)
{
    FOR_EACH (entry, roster)
        FOR_EACH (id, entry->ids)
            if (!entry->is_gone && standing_is_live(entry->standing) && is_shoot_uid(*id) &&
                !strings_contain(garden->uids, *id))
                return FAIL(err, ERROR_INVALID,
                            "it lacks the shoot of %s, which is live here; is it the right garden?",
                            entry->short_name);
    return garden->uids.count > 0 ||
           FAIL(err, ERROR_INVALID, "it has no Shoot at all; is it the right garden?");
}

bool garden_list(const struct site *site, struct roster roster, struct garden *garden,
                 struct error *err)
{
    struct arena *arena = site->ctx->arena;
    *garden = (struct garden){0};
    if (site->options.garden_kubeconfig == NULL)
        return true;
    const struct site_options options = {.kubeconfig = site->options.garden_kubeconfig};
    struct kube_client *client = NULL;
    if (!site_connect(arena, &options, &client, err))
        return WRAP(err, "cannot check the garden");
    struct kube_listing *listing = kube_list(
        site->ctx, client, (struct kube_query){.resource = &shoots, .metadata_only = true});
    for (const json *shoot; (shoot = kube_list_next(listing)) != NULL;)
        VECTOR_PUSH(arena, garden->uids, text_copy(arena, json_string(shoot, "metadata.uid")));
    garden->is_listed = kube_list_finish(listing, err) && check_is_ours(garden, roster, err);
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
    if (strings_contain(garden->uids, cluster_id))
        return GARDEN_PRESENT;
    return is_shoot_uid(cluster_id) ? GARDEN_ABSENT : GARDEN_NOT_A_SHOOT_UID;
}

const char *garden_answer_name(enum garden_answer answer)
{
    static const char *const names[] = {"Unchecked", "Present", "Absent", "NotAShootUID"};
    return names[answer];
}
