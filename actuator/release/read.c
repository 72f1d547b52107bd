#include "actuator/release/read.h"

#include "actuator/rules/ownership.h"
#include "metalclient/project_list.h"

#define MOST_TAGGED_MACHINES 16

struct calls {
    VECTOR_OF(struct metal_call *);
};

struct reading {
    const struct context *ctx;
    const struct inventory_sources *sources;
    const struct target *target;
    struct inventory *inventory;
    struct metal_ip_filter concerns_us;
    struct metal_networks seen; /* every network of any reply, ours or not */
};

static void note_error(struct inventory *inventory, enum inventory_source source,
                       const struct error *err)
{
    if (inventory->errors[source].kind == ERROR_NONE)
        inventory->errors[source] = *err;
}

static bool has_machine(const struct inventory *inventory, const char *id)
{
    FOR_EACH (machine, inventory->machines)
        if (text_equal(machine->id, id))
            return true;
    return false;
}

/* Returns all that the reply held. */
static struct metal_machines read_machines(const struct reading *reading, struct metal_call *call)
{
    struct metal_machines found = {0};
    struct error err;
    if (!metal_read_machines(call, reading->ctx->arena, &found, &err))
        note_error(reading->inventory, SOURCE_MACHINES, &err);
    FOR_EACH (machine, found)
        if (machine_is_ours(reading->target, machine) &&
            !has_machine(reading->inventory, machine->id))
            VECTOR_PUSH(reading->ctx->arena, reading->inventory->machines, *machine);
    return found;
}

static void read_networks(struct reading *reading, struct metal_call *call, bool by_label)
{
    struct arena *arena = reading->ctx->arena;
    struct inventory *inventory = reading->inventory;
    struct metal_networks found = {0};
    struct error err;
    if (!metal_read_networks(call, arena, &found, &err)) {
        const char *lost = metal_lost_prefix(arena, &err);
        if (lost == NULL)
            note_error(inventory, SOURCE_NETWORKS, &err);
        /* Once we know that ours are labelled, a broken one that only shares a CIDR is not ours. */
        else if (by_label || !(inventory->saw_own_network || reading->target->saw_own_network))
            strings_add(arena, &inventory->lost_prefixes, lost);
        /* An error has no label to check: a server that ignores the filter fails on anyone's. */
        inventory->may_have_own_network |= by_label && lost != NULL;
    }
    FOR_EACH (network, found) {
        VECTOR_PUSH(arena, reading->seen, *network);
        if (!network_concerns(reading->target, network) ||
            inventory_network(inventory, network->id) != NULL)
            continue;
        inventory->saw_own_network |= network_has_our_label(reading->target, network);
        VECTOR_PUSH(arena, inventory->networks, (struct inventory_network){.network = *network});
    }
}

/* A half-freed network reads as healthy again once IPAM has given its lost prefix to another, and
 * releasing it would then take that prefix from its new owner. */
static void find_successor(struct reading *reading, struct inventory_network *entry)
{
    const struct metal_network *network = &entry->network;
    struct error err;
    FOR_EACH (prefix, network->prefixes) {
        if (!strings_contain(reading->target->node_cidrs, *prefix) &&
            !metal_read_networks(FIND_NETWORKS(reading->sources->metal, .prefix = *prefix),
                                 reading->ctx->arena, &reading->seen, &err) &&
            metal_lost_prefix(reading->ctx->arena, &err) == NULL)
            note_error(reading->inventory, SOURCE_NETWORKS, &err);
        FOR_EACH (other, reading->seen)
            if (strings_contain(other->prefixes, *prefix) && other->created > network->created &&
                text_equal(other->parent_id, network->parent_id))
                entry->successor = other->id;
    }
}

static bool concerns_us(struct metal_ip_filter *filter, const struct metal_ip *ip)
{
    const struct reading *reading = CONTAINER_OF(filter, struct reading, concerns_us);
    return inventory_network(reading->inventory, ip->network_id) != NULL ||
           (text_equal(ip->project_id, reading->target->project_id) &&
            ip_marks_of(reading->target, ip).ours);
}

static void read_project_ips(struct reading *reading, struct project_list *list)
{
    struct arena *arena = reading->ctx->arena;
    struct error err;
    if (reading->sources->project_ips != NULL) {
        FOR_EACH (ip, *reading->sources->project_ips)
            if (concerns_us(&reading->concerns_us, ip))
                VECTOR_PUSH(arena, reading->inventory->ips, *ip);
    } else if (!project_list_read(list, arena, &reading->concerns_us, &reading->inventory->ips,
                                  &err)) {
        note_error(reading->inventory, SOURCE_IPS, &err);
    }
}

/* Other projects' addresses can fill a network too. Ask only if ours do not explain its count. */
static void read_holders(const struct reading *reading, const struct metal_network *network)
{
    struct inventory *inventory = reading->inventory;
    int64_t in_use = 0, known = 0;
    FOR_EACH (ip, inventory->ips)
        known += text_equal(ip->network_id, network->id);
    if (metal_network_addresses_in_use(network, &in_use) && in_use == known)
        return;
    struct metal_ips found = {0};
    struct error err;
    if (!metal_read_ips(FIND_IPS(reading->sources->metal, .network = network->id),
                        reading->ctx->arena, NULL, &found, &err))
        note_error(inventory, SOURCE_IPS, &err);
    FOR_EACH (ip, found)
        if (text_equal(ip->network_id, network->id) && inventory_ip(inventory, ip->address) == NULL)
            VECTOR_PUSH(reading->ctx->arena, inventory->ips, *ip);
}

/* `call` is NULL where they do not matter. */
static void read_network_machines(const struct reading *reading, struct inventory_network *entry,
                                  struct metal_call *call)
{
    if (call == NULL)
        return;
    const struct metal_machines found = read_machines(reading, call);
    FOR_EACH (machine, found) {
        if (!strings_contain(machine->network_ids, entry->network.id))
            continue;
        strings_add(reading->ctx->arena, &entry->machine_ids, machine->id);
        if (!machine_is_ours(reading->target, machine))
            VECTOR_PUSH(reading->ctx->arena, entry->strangers, *machine);
    }
}

/* A machine keeps its id from one allocation to the next, so a stale tag may name a busy one. */
static void read_tagged_machines(const struct reading *reading)
{
    struct arena *arena = reading->ctx->arena;
    struct inventory *inventory = reading->inventory;
    struct strings ids = {0};
    FOR_EACH (ip, inventory->ips) {
        const struct inventory_network *entry = inventory_network(inventory, ip->network_id);
        const char *id = ip_marks_of(reading->target, ip).machine_id;
        if (entry != NULL && id != NULL && !has_machine(inventory, id) &&
            !strings_contain(entry->machine_ids, id) &&
            network_is_doomed(reading->target, inventory, entry))
            strings_add(arena, &ids, id);
    }
    struct calls calls = {0};
    for (size_t i = 0; i < ids.count && i < MOST_TAGGED_MACHINES; i++)
        VECTOR_PUSH(arena, calls, metal_get_machine(reading->sources->metal, ids.items[i]));
    for (size_t i = 0; i < ids.count; i++) {
        struct metal_machine machine;
        struct error err = {0};
        if (i < calls.count && metal_read_machine(calls.items[i], arena, &machine, &err)) {
            if (!text_is_empty(machine.project_id))
                VECTOR_PUSH(arena, inventory->allocated_elsewhere, machine);
        } else if (err.kind != ERROR_NOT_FOUND) {
            strings_add(arena, &inventory->unread_machines, ids.items[i]);
        }
    }
}

static struct strings read_users(const struct reading *reading, struct usable resource)
{
    const struct neighbours *neighbours = reading->sources->neighbours;
    struct strings users = {0};
    struct error err;
    if (neighbours != NULL &&
        !neighbours->find_users(neighbours, reading->ctx, reading->target, resource, &users, &err))
        note_error(reading->inventory, SOURCE_NEIGHBOURS, &err);
    return users;
}

static void read_address_users(const struct reading *reading, const struct metal_ip *ip)
{
    const struct named_address named = {ip->address,
                                        read_users(reading, (struct usable){.ip = ip})};
    if (named.users.count > 0)
        VECTOR_PUSH(reading->ctx->arena, reading->inventory->named, named);
}

static void look_closer(struct reading *reading, struct inventory_network *entry)
{
    if (reading->inventory->errors[SOURCE_IPS].kind != ERROR_NONE ||
        !network_is_doomed(reading->target, reading->inventory, entry))
        return;
    find_successor(reading, entry);
    read_holders(reading, &entry->network);
}

struct inventory inventory_ask_neighbours(const struct context *ctx,
                                          const struct inventory_sources *sources,
                                          const struct target *target,
                                          const struct inventory *inventory,
                                          const struct metal_ip *ip)
{
    struct inventory now = *inventory;
    const struct reading reading = {ctx, sources, target, &now, {0}, {0}};
    now.networks = (struct inventory_networks){0};
    now.named = (struct named_addresses){0};
    FOR_EACH (entry, inventory->networks) {
        struct inventory_network fresh = *entry;
        fresh.users = read_users(&reading, (struct usable){.network = &entry->network});
        VECTOR_PUSH(ctx->arena, now.networks, fresh);
    }
    if (ip != NULL)
        read_address_users(&reading, ip);
    return now;
}

struct inventory *inventory_take(const struct context *ctx, const struct inventory_sources *sources,
                                 const struct target *target)
{
    struct arena *arena = ctx->arena;
    struct metal_client *metal = sources->metal;
    struct inventory *inventory = ARENA_NEW(arena, struct inventory);
    struct reading reading = {ctx, sources, target, inventory, {concerns_us}, {0}};
    if (!target_check(target, &inventory->errors[SOURCE_MACHINES]))
        return inventory;

    struct project_list *ips =
        sources->project_ips == NULL ? project_list_ask(metal, target->project_id) : NULL;
    struct calls machines = {0}, labelled = {0}, by_prefix = {0}, by_network = {0};
    const struct strings tags = target_machine_tags(arena, target), ids = target_ids(arena, target);
    FOR_EACH (tag, tags)
        VECTOR_PUSH(arena, machines,
                    FIND_MACHINES(metal, .project = target->project_id, .tag = *tag));
    /* Never by project alone: one broken network of a neighbour would fail that query. */
    FOR_EACH (id, ids)
        VECTOR_PUSH(
            arena, labelled,
            FIND_NETWORKS(metal, .project = target->project_id, .label = {CLUSTER_ID_KEY, *id}));
    FOR_EACH (cidr, target->node_cidrs)
        VECTOR_PUSH(arena, by_prefix, FIND_NETWORKS(metal, .prefix = *cidr));

    FOR_EACH (call, machines)
        read_machines(&reading, *call);
    FOR_EACH (call, labelled)
        read_networks(&reading, *call, true);
    FOR_EACH (call, by_prefix)
        read_networks(&reading, *call, false);
    FOR_EACH (entry, inventory->networks) {
        entry->users = read_users(&reading, (struct usable){.network = &entry->network});
        VECTOR_PUSH(arena, by_network,
                    network_machines_matter(target, inventory, entry)
                        ? FIND_MACHINES(metal, .network = entry->network.id)
                        : NULL);
    }
    read_project_ips(&reading, ips);
    FOR_EACH (entry, inventory->networks)
        look_closer(&reading, entry);
    FOR_EACH (ip, inventory->ips)
        read_address_users(&reading, ip);
    for (size_t i = 0; i < by_network.count; i++)
        read_network_machines(&reading, &inventory->networks.items[i], by_network.items[i]);
    read_tagged_machines(&reading);
    return inventory;
}
