#include "inspect/orphans.h"

#include "actuator/rules/ownership.h"
#include "base/map.h"

static struct claim_group *group_of(struct arena *arena, struct claim_groups *groups,
                                    const struct claimant *claimant)
{
    FOR_EACH (group, *groups)
        if (text_equal(group->claimant->id, claimant->id))
            return group;
    VECTOR_PUSH(arena, *groups, (struct claim_group){.claimant = claimant});
    return &groups->items[groups->count - 1];
}

static void add_resource(struct arena *arena, struct claim_group *group, const struct match *match)
{
    const struct claimed claimed =
        match->ip != NULL
            ? (struct claimed){ITEM_IP, match->ip->address, match->ip->created}
            : (struct claimed){ITEM_NETWORK, match->network->id, match->network->created};
    VECTOR_PUSH(arena, group->resources, claimed);
    group->ips += claimed.kind == ITEM_IP;
    group->oldest = time_earliest(group->oldest, claimed.created);
}

/* By the ownership rules, and not by a claim: under another of its ids, or in its own network. */
static bool release_would_touch(struct arena *arena, const struct claimant *claimant,
                                const struct match *match, const struct metal_network *home)
{
    struct inventory_network entry = {.network = home != NULL ? *home : (struct metal_network){0}};
    const struct inventory inventory = {.networks = {.items = &entry, .count = home != NULL}};
    const struct target target = {
        .cluster_id = claimant->id,
        .aliases = claimant->entry != NULL ? claimant->entry->ids : (struct strings){0},
        .project_id = match->ip != NULL ? match->ip->project_id : match->network->project_id,
        .partition_id = entry.network.partition_id};
    FOR_EACH (one, match->claimants)
        if (text_equal(one->id, claimant->id))
            return false;
    return match->ip != NULL
               ? action_writes_metal(ip_verdict(arena, &target, &inventory, match->ip).action)
               : network_has_our_label(&target, match->network);
}

struct claim_groups orphans_group(struct arena *arena, const struct lookup *lookup,
                                  const struct garden *garden)
{
    struct claim_groups groups = {0};
    CLEANUP(map_done) struct map networks = {0};
    FOR_EACH (match, lookup->matches) {
        if (match->ip == NULL)
            map_put(&networks, match->network->id, match);
        FOR_EACH (claimant, match->claimants)
            add_resource(arena, group_of(arena, &groups, claimant), match);
    }
    FOR_EACH (match, lookup->matches) {
        const struct match *home =
            match->ip != NULL ? map_get(&networks, match->ip->network_id) : NULL;
        FOR_EACH (group, groups) {
            const struct entry *entry = group->claimant->entry;
            const bool has_aliases = entry != NULL && entry->ids.count > 1;
            if ((entry == NULL || entry->is_gone) &&
                (has_aliases || (home != NULL && match->claimants.count == 0)) &&
                release_would_touch(arena, group->claimant, match,
                                    home != NULL ? home->network : NULL))
                add_resource(arena, group, match);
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
