#include "inspect/orphans.h"

static struct claim_group *group_of(struct arena *arena, struct claim_groups *groups,
                                    const struct claimant *claimant)
{
    FOR_EACH (group, *groups)
        if (text_equal(group->claimant->id, claimant->id))
            return group;
    VECTOR_PUSH(arena, *groups, (struct claim_group){.claimant = claimant});
    return &groups->items[groups->count - 1];
}

struct claim_groups orphans_group(struct arena *arena, const struct lookup *lookup,
                                  const struct garden *garden)
{
    struct claim_groups groups = {0};
    FOR_EACH (match, lookup->matches) {
        const struct claimed claimed =
            match->ip != NULL
                ? (struct claimed){ITEM_IP, match->ip->address, match->ip->created}
                : (struct claimed){ITEM_NETWORK, match->network->id, match->network->created};
        FOR_EACH (claimant, match->claimants) {
            struct claim_group *group = group_of(arena, &groups, claimant);
            VECTOR_PUSH(arena, group->resources, claimed);
            group->ips += claimed.kind == ITEM_IP;
            if (claimed.created != 0 && (group->oldest == 0 || claimed.created < group->oldest))
                group->oldest = claimed.created;
        }
    }
    FOR_EACH (group, groups)
        group->garden =
            garden != NULL ? garden_answer_name(garden_ask(garden, group->claimant->id)) : NULL;
    return groups;
}

json *orphans_encode(const struct site *site, const char *project, struct claim_groups groups)
{
    struct arena *arena = site->ctx->arena;
    json *document = json_new_object(arena);
    json_set_string(document, "projectID", project);
    json *clusters = json_ensure_array(document, "clusters");
    FOR_EACH (group, groups) {
        const struct entry *entry = group->claimant->entry;
        json *cluster = json_append_object(clusters);
        json_set_string(cluster, "clusterID", group->claimant->id);
        json_set_nonempty(cluster, "cluster", entry != NULL ? entry->key : "");
        json_set_string(cluster, "verdict", claimant_state(entry));
        json_set_nonempty(cluster, "garden", text_or(group->garden, ""));
        json_set_time(cluster, "created", group->oldest);
        json *resources = json_ensure_array(cluster, "resources");
        FOR_EACH (claimed, group->resources) {
            json *resource = json_append_object(resources);
            json_set_string(resource, "kind", item_kind_name(claimed->kind));
            json_set_string(resource, "id", claimed->id);
            json_set_time(resource, "created", claimed->created);
        }
    }
    json_set_strings(document, "warnings", site->unread);
    return document;
}
