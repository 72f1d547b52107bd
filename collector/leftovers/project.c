#include "collector/leftovers/project.h"

#include <string.h>

#include "actuator/rules/tags.h"

static void destroy(void *resource)
{
    struct project_addresses *project = resource;
    map_done(&project->networks);
    map_done(&project->incomplete);
}

static bool wants(struct metal_ip_filter *filter, const struct metal_ip *ip)
{
    struct project_addresses *project = CONTAINER_OF(filter, struct project_addresses, filter);
    const char *network = text_or(ip->network_id, "");
    if (map_get(&project->networks, network) != NULL || ip_marks_of(&project->owners, ip).ours)
        return true;
    if (map_get(&project->incomplete, network) == NULL)
        map_put(&project->incomplete, text_copy(project->arena, network), project);
    return false;
}

bool project_list(struct arena *arena, struct metal_client *metal, struct notes notes,
                  const struct project_addresses **project, struct error *err)
{
    struct project_addresses *listed = ARENA_NEW(arena, struct project_addresses);
    *listed = (struct project_addresses){
        .filter = {wants}, .arena = arena, .owners.cluster_id = notes.items[0]->cluster_id};
    arena_adopt(arena, listed, destroy);
    FOR_EACH (note, notes) {
        VECTOR_PUSH(arena, listed->owners.aliases, (*note)->cluster_id);
        FOR_EACH (alias, (*note)->extras->aliases)
            VECTOR_PUSH(arena, listed->owners.aliases, *alias);
        FOR_EACH (network, (*note)->extras->networks)
            map_put(&listed->networks, *network, listed);
    }
    *project = listed;
    return metal_read_ips(FIND_IPS(metal, .project = notes.items[0]->project_id), arena,
                          &listed->filter, &listed->ips, err);
}

bool project_covers(const struct project_addresses *project, const struct target *target,
                    const struct inventory *inventory)
{
    SCOPED_ARENA(arena);
    const struct strings ids = target_ids(arena, target);
    FOR_EACH (id, ids)
        if (!target_has_id(&project->owners, *id, strlen(*id)))
            return false;
    FOR_EACH (entry, inventory->networks)
        if (map_get(&project->incomplete, entry->network.id) != NULL)
            return false;
    return true;
}
