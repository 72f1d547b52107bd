#include "actuator/rules/tags.h"
#include "inspect/audit/internal.h"

void row_describe_ip(struct audit_row *row, const struct metal_ip *ip)
{
    *row = (struct audit_row){.project = ip->project_id,
                              .kind = AUDIT_IP,
                              .id = ip->address,
                              .allocation = ip->allocation_uuid,
                              .name = ip->name,
                              .created = ip->created};
}

void row_describe_network(struct audit_row *row, const struct metal_network *network)
{
    *row = (struct audit_row){.project = network->project_id,
                              .kind = AUDIT_NETWORK,
                              .id = network->id,
                              .name = network->name,
                              .created = network->created};
}

const char *owners_ids(struct arena *arena, struct owners owners)
{
    if (owners.count == 1)
        return owners.items[0]->id;
    struct strings ids = {0};
    FOR_EACH (owner, owners)
        strings_add(arena, &ids, (*owner)->id);
    return strings_join(arena, ids, ",");
}

struct owner *holdings_owner(const struct holdings *holdings, const char *project, const char *id)
{
    SCOPED_ARENA(arena);
    return map_get(&holdings->by_owner, text_format(arena, "%s/%s", project, id));
}

static struct owner *ensure_owner(struct holdings *holdings, const char *project, const char *id)
{
    struct arena *arena = holdings->ctx->arena;
    struct owner *owner = holdings_owner(holdings, project, id);
    if (owner != NULL)
        return owner;
    owner = ARENA_NEW(arena, struct owner);
    *owner = (struct owner){.id = text_copy(arena, id), .project_id = project};
    map_put(&holdings->by_owner, text_format(arena, "%s/%s", project, id), owner);
    VECTOR_PUSH(arena, holdings->owners, owner);
    return owner;
}

static struct audit_row *next_row(struct holdings *holdings)
{
    return &holdings->rows.items[holdings->rows.count++];
}

/* A half-freed network reads as healthy again once a newer one has been given its lost prefix. */
static void index_prefix(struct holdings *holdings, struct held_network *held, const char *prefix)
{
    struct held_networks *others = map_get(&holdings->by_prefix, prefix);
    if (others == NULL) {
        others = ARENA_NEW(holdings->ctx->arena, struct held_networks);
        map_put(&holdings->by_prefix, prefix, others);
    }
    FOR_EACH (other, *others) {
        const struct metal_network *one = held->network, *rival = (*other)->network;
        if (text_is_empty(one->parent_id) || !text_equal(one->parent_id, rival->parent_id))
            continue;
        if (one->created > rival->created)
            (*other)->successor = one->id;
        else if (one->created < rival->created)
            held->successor = rival->id;
    }
    VECTOR_PUSH(holdings->ctx->arena, *others, held);
}

static void index_network(struct holdings *holdings, const struct metal_network *network)
{
    struct arena *arena = holdings->ctx->arena;
    const char *label = metal_network_label(network, CLUSTER_ID_KEY);
    struct held_network *held = ARENA_NEW(arena, struct held_network);
    *held = (struct held_network){.network = network, .row = next_row(holdings)};
    if (!text_is_empty(label)) {
        held->owner = ensure_owner(holdings, network->project_id, label);
        VECTOR_PUSH(arena, held->owner->networks, held);
    }
    FOR_EACH (prefix, network->prefixes)
        index_prefix(holdings, held, *prefix);
    map_put(&holdings->by_network, network->id, held);
    VECTOR_PUSH(arena, holdings->networks, held);
}

/* A machine that names only its node network is the cluster's whose label that has. It is never
 * a shoot's: Cluster API may have been given a network that a shoot has left. */
static struct strings machine_ids(const struct holdings *holdings, struct arena *arena,
                                  const struct metal_machine *machine)
{
    struct strings ids = machine_claimants(arena, machine);
    const struct strings named =
        ids.count == 0 ? tags_claimants(arena, machine->tags) : (struct strings){0};
    FOR_EACH (id, named) {
        const struct held_network *home = map_get(&holdings->by_network, *id);
        const struct owner *owner = home != NULL ? home->owner : NULL;
        strings_add(arena, &ids, owner != NULL && !is_shoot_uid(owner->id) ? owner->id : *id);
    }
    return ids;
}

static void index_machine(struct holdings *holdings, const struct metal_machine *machine)
{
    SCOPED_ARENA(scratch);
    struct arena *arena = holdings->ctx->arena;
    const struct strings ids = machine_ids(holdings, scratch, machine);
    struct held_machine *held = ARENA_NEW(arena, struct held_machine);
    *held = (struct held_machine){.machine = machine, .row = next_row(holdings)};
    FOR_EACH (id, ids) {
        struct owner *owner = ensure_owner(holdings, machine->project_id, *id);
        VECTOR_PUSH(arena, held->owners, owner);
        VECTOR_PUSH(arena, owner->machines, held);
    }
    FOR_EACH (id, machine->network_ids) {
        struct held_network *home = map_get(&holdings->by_network, *id);
        if (home != NULL)
            VECTOR_PUSH(arena, home->machines, held);
    }
    map_put(&holdings->by_machine, machine->id, held);
    VECTOR_PUSH(arena, holdings->machines, held);
}

static void index_ips(struct holdings *holdings, struct metal_ips ips, bool are_audited)
{
    struct arena *arena = holdings->ctx->arena;
    struct held_ip *held = arena_alloc(arena, ips.count, sizeof(struct held_ip));
    FOR_EACH (ip, ips) {
        SCOPED_ARENA(scratch);
        const struct strings ids =
            are_audited ? tags_claimants(scratch, ip->tags) : (struct strings){0};
        struct held_network *home = map_get(&holdings->by_network, ip->network_id);
        *held = (struct held_ip){.ip = ip, .row = next_row(holdings)};
        FOR_EACH (id, ids) {
            struct owner *owner = ensure_owner(holdings, ip->project_id, *id);
            VECTOR_PUSH(arena, held->owners, owner);
            VECTOR_PUSH(arena, owner->ips, held);
        }
        if (home != NULL)
            VECTOR_PUSH(arena, home->ips, held);
        if (are_audited)
            VECTOR_PUSH(arena, holdings->ips, held);
        held++;
    }
}

static void note_age(millis *newest, millis created)
{
    const millis time = created != 0 ? created : CREATED_UNKNOWN;
    *newest = time > *newest ? time : *newest;
}

static void note_sighting(const struct holdings *holdings, const struct owner *owner,
                          struct sighting *sighting)
{
    sighting->is_network_id |= map_get(&holdings->by_network, owner->id) != NULL;
    FOR_EACH (held, owner->ips)
        note_age(&sighting->newest, (*held)->ip->created);
    FOR_EACH (held, owner->networks)
        note_age(&sighting->newest, (*held)->network->created);
    FOR_EACH (held, owner->machines) {
        note_age(&sighting->newest, (*held)->machine->created);
        note_age(&sighting->newest_machine, (*held)->machine->created);
    }
}

static void judge_owners(const struct holdings *holdings)
{
    SCOPED_ARENA(arena);
    CLEANUP(map_done) struct map sightings = {0};
    FOR_EACH (owner, holdings->owners) {
        if (map_get(&sightings, (*owner)->id) == NULL)
            map_put(&sightings, (*owner)->id, ARENA_NEW(arena, struct sighting));
        note_sighting(holdings, *owner, map_get(&sightings, (*owner)->id));
    }
    /* That network may be another project's, or unreadable. */
    FOR_EACH (held, holdings->machines)
        FOR_EACH (id, (*held)->machine->network_ids) {
            struct sighting *sighting = map_get(&sightings, *id);
            if (sighting != NULL)
                sighting->is_network_id = true;
        }
    FOR_EACH (owner, holdings->owners) {
        struct sighting sighting = *(struct sighting *)map_get(&sightings, (*owner)->id);
        sighting.id = (*owner)->id;
        sighting.project_id = (*owner)->project_id;
        sighting.newest = sighting.newest != 0 ? sighting.newest : CREATED_UNKNOWN;
        (*owner)->fate = census_judge(holdings->census, sighting);
    }
}

/* A record may be all that ties a network to its cluster, by a node CIDR. */
static void add_recorded_owner(struct holdings *holdings, const struct target *recorded)
{
    FOR_EACH (cidr, recorded->node_cidrs)
        if (map_get(&holdings->by_prefix, *cidr) != NULL && !text_is_empty(recorded->cluster_id))
            ensure_owner(holdings, recorded->project_id, recorded->cluster_id);
}

void holdings_index(struct holdings *holdings, struct records records)
{
    const struct landscape *landscape = holdings->landscape;
    holdings->rows.capacity = landscape->ips.count + landscape->lodgers.count +
                              landscape->networks.count + landscape->machines.count +
                              landscape->broken.count + landscape->strandings.count;
    holdings->rows.items =
        arena_alloc(holdings->ctx->arena, holdings->rows.capacity, sizeof(struct audit_row));
    FOR_EACH (network, landscape->networks)
        index_network(holdings, network);
    FOR_EACH (machine, landscape->machines)
        index_machine(holdings, machine);
    index_ips(holdings, landscape->ips, true);
    index_ips(holdings, landscape->lodgers, false);
    FOR_EACH (broken, landscape->broken)
        if (broken->cluster_id != NULL)
            ensure_owner(holdings, broken->project_id, broken->cluster_id);
    FOR_EACH (record, records)
        add_recorded_owner(holdings, &record->target);
    judge_owners(holdings);
}

void holdings_done(struct holdings *holdings)
{
    map_done(&holdings->by_owner);
    map_done(&holdings->by_network);
    map_done(&holdings->by_machine);
    map_done(&holdings->by_prefix);
}
