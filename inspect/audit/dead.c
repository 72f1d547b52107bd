/* A dead id's rows, from the planner that teardowns use. It is shown the world as if the machines
 * of all dead clusters were this one's, and their claims too. */
#include "actuator/rules/ownership.h"
#include "actuator/rules/plan.h"
#include "inspect/audit/internal.h"

struct planning {
    const struct holdings *holdings;
    const struct context *scratch;
    const struct owner *owner;
    struct target target;
    struct inventory inventory;
    /* In the order of the inventory's. */
    struct held_ips ips;
    struct held_networks networks;
};

static bool may_give_up(const struct owner *owner, const struct metal_ip *ip)
{
    const millis limit = owner->fate.target.created_before;
    return owner->fate.verdict == AUDIT_DEAD && owner->fate.dismissal == NULL &&
           (limit == 0 || (ip->created != 0 && ip->created <= limit));
}

/* The claimants that give the address up together. */
static struct owners givers_of(struct arena *arena, const struct held_ip *held)
{
    struct owners givers = {0};
    FOR_EACH (owner, held->owners)
        if (may_give_up(*owner, held->ip))
            VECTOR_PUSH(arena, givers, *owner);
    return givers;
}

static bool has_owner(struct owners owners, const struct owner *wanted)
{
    FOR_EACH (owner, owners)
        if (*owner == wanted)
            return true;
    return false;
}

static void add_skip(struct planning *planning, const char *id)
{
    const struct skip *skip = census_skip(planning->holdings->census, id);
    if (skip != NULL)
        VECTOR_PUSH(planning->scratch->arena, planning->target.skips, *skip);
}

static struct strings users_of(struct planning *planning, struct usable resource)
{
    const struct neighbours *neighbours = census_neighbours(planning->holdings->census);
    struct strings users = {0};
    struct error err;
    if (!neighbours->find_users(neighbours, planning->scratch, &planning->target, resource, &users,
                                &err))
        planning->inventory.errors[SOURCE_NEIGHBOURS] = err;
    return users;
}

static void add_ip(struct planning *planning, struct held_ip *held)
{
    struct arena *arena = planning->scratch->arena;
    const struct owners givers = givers_of(arena, held);
    struct metal_ip ip = *held->ip;
    FOR_EACH (giver, givers) {
        if (*giver == planning->owner)
            continue;
        ip.tags =
            tags_without_our_claims(arena, &(struct target){.cluster_id = (*giver)->id}, ip.tags);
        VECTOR_PUSH(arena, ip.tags, text_format(arena, CLUSTER_ID_KEY "=%s", planning->owner->id));
    }
    const struct named_address named = {ip.address, users_of(planning, (struct usable){.ip = &ip})};
    if (named.users.count > 0)
        VECTOR_PUSH(arena, planning->inventory.named, named);
    VECTOR_PUSH(arena, planning->inventory.ips, ip);
    VECTOR_PUSH(arena, planning->ips, held);
    add_skip(planning, ip.address);
}

static bool is_a_dead_clusters(const struct held_machine *held)
{
    FOR_EACH (owner, held->owners)
        if ((*owner)->fate.verdict != AUDIT_DEAD)
            return false;
    return held->owners.count > 0;
}

static void add_network(struct planning *planning, struct held_network *held)
{
    struct arena *arena = planning->scratch->arena;
    if (!network_concerns(&planning->target, held->network) ||
        inventory_network(&planning->inventory, held->network->id) != NULL)
        return;
    struct inventory_network entry = {
        .network = *held->network,
        .users = users_of(planning, (struct usable){.network = held->network}),
        .successor = held->successor};
    FOR_EACH (machine, held->machines) {
        VECTOR_PUSH(arena, entry.machine_ids, (*machine)->machine->id);
        if (!is_a_dead_clusters(*machine))
            VECTOR_PUSH(arena, entry.strangers, *(*machine)->machine);
        else if (!has_owner((*machine)->owners, planning->owner))
            VECTOR_PUSH(arena, planning->inventory.machines, *(*machine)->machine);
    }
    FOR_EACH (ip, held->ips)
        if (!has_owner((*ip)->owners, planning->owner))
            add_ip(planning, *ip);
    planning->inventory.saw_own_network |= network_has_our_label(&planning->target, held->network);
    VECTOR_PUSH(arena, planning->inventory.networks, entry);
    VECTOR_PUSH(arena, planning->networks, held);
    add_skip(planning, held->network->id);
}

static void take_inventory(struct planning *planning)
{
    const struct holdings *holdings = planning->holdings;
    const struct owner *owner = planning->owner;
    FOR_EACH (held, owner->machines)
        VECTOR_PUSH(planning->scratch->arena, planning->inventory.machines, *(*held)->machine);
    FOR_EACH (held, owner->ips)
        add_ip(planning, *held);
    FOR_EACH (held, owner->networks)
        add_network(planning, *held);
    FOR_EACH (cidr, planning->target.node_cidrs) {
        const struct held_networks *found = map_get(&holdings->by_prefix, *cidr);
        if (found != NULL)
            FOR_EACH (held, *found)
                add_network(planning, *held);
    }
    FOR_EACH (broken, holdings->landscape->broken)
        planning->inventory.may_have_own_network |= text_equal(broken->cluster_id, owner->id);
}

/* Only for an address: the other clusters' networks are not this one's to judge. */
static const struct audit_basis *shared_basis(struct arena *arena, const struct audit_basis *own,
                                              struct owners givers)
{
    struct audit_basis *basis = ARENA_NEW(arena, struct audit_basis);
    *basis = *own;
    basis->target.aliases = strings_copy(arena, own->target.aliases);
    basis->target.id_is_reusable = false;
    FOR_EACH (giver, givers) {
        const struct fate *fate = &(*giver)->fate;
        if (!text_equal((*giver)->id, own->target.cluster_id))
            strings_add(arena, &basis->target.aliases, (*giver)->id);
        if ((*giver)->machines.count > 0)
            basis->machine = (*giver)->machines.items[0]->machine;
        if (fate->being_collected != NULL)
            basis->being_collected = fate->being_collected;
    }
    return basis;
}

static void fill_row(const struct planning *planning, struct audit_row *row, struct verdict verdict,
                     const struct audit_basis *basis)
{
    const struct fate *fate = &planning->owner->fate;
    row->cluster = planning->owner->id;
    row->verdict = AUDIT_DEAD;
    row->evidence = fate->evidence;
    row->action = fate->dismissal != NULL ? AUDIT_KEEP : audit_action_of(verdict.action);
    row->reason = fate->dismissal != NULL
                      ? fate->dismissal
                      : text_copy(planning->holdings->ctx->arena, verdict.message);
    row->basis = basis;
    if (verdict.reason == REASON_CREATED_LATER || verdict.reason == REASON_AMBIGUOUS_ID) {
        row->verdict = AUDIT_UNKNOWN;
        row->action = AUDIT_REVIEW;
        row->evidence = row->reason;
    }
}

/* Each plan that names an address must agree to a write, so a row can only be lowered. */
static void take_ip(const struct planning *planning, const struct plan_item *item,
                    const struct audit_basis *basis)
{
    struct arena *arena = planning->holdings->ctx->arena;
    const struct held_ip *held = planning->ips.items[item->ip - planning->inventory.ips.items];
    const struct owners givers = givers_of(planning->scratch->arena, held);
    const bool writes = action_writes_metal(item->verdict.action);
    struct audit_row *row = held->row;
    const bool is_its_own = givers.count > 0         ? has_owner(givers, planning->owner)
                            : held->owners.count > 0 ? has_owner(held->owners, planning->owner)
                                                     : item->verdict.reason != REASON_NOT_OURS;
    if (!is_its_own || (row->id != NULL && (writes || !audit_action_writes(row->action))))
        return;
    row_describe_ip(row, held->ip);
    fill_row(planning, row, item->verdict,
             givers.count > 1 ? shared_basis(arena, basis, givers) : basis);
    if (givers.count > 1) {
        row->cluster = owners_ids(arena, givers);
        if (row->action == AUDIT_FREE)
            row->reason = "ephemeral, and claimed only by dead clusters";
    }
}

/* Without its label, a network that the cluster would keep is none of its business. */
static void take_network(const struct planning *planning, const struct plan_item *item,
                         const struct audit_basis *basis)
{
    const struct held_network *held =
        planning->networks.items[item->network - planning->inventory.networks.items];
    if (held->row->id != NULL || item->verdict.reason == REASON_OTHER_PARTITION ||
        (held->owner != planning->owner &&
         (held->owner != NULL || !verdict_leaves_ours(item->verdict))))
        return;
    row_describe_network(held->row, held->network);
    fill_row(planning, held->row, item->verdict, basis);
}

static void plan_partition(struct planning *planning, const char *partition)
{
    const struct owner *owner = planning->owner;
    struct audit_basis *basis = ARENA_NEW(planning->holdings->ctx->arena, struct audit_basis);
    *basis = (struct audit_basis){
        .target = owner->fate.target,
        .machine = owner->machines.count > 0 ? owner->machines.items[0]->machine : NULL,
        .being_collected = owner->fate.being_collected};
    basis->target.partition_id = planning->target.partition_id = partition;
    const struct plan plan =
        plan_make(planning->scratch->arena, &planning->target, &planning->inventory);
    FOR_EACH (item, plan.items) {
        if (item->ip != NULL)
            take_ip(planning, item, basis);
        else if (item->network != NULL)
            take_network(planning, item, basis);
    }
}

void holdings_plan(const struct holdings *holdings, const struct owner *owner)
{
    SCOPED_CONTEXT(scratch, holdings->ctx);
    struct planning planning = {
        .holdings = holdings, .scratch = &scratch, .owner = owner, .target = owner->fate.target};
    struct strings partitions = {0};
    planning.target.mode = MODE_PREVIEW;
    take_inventory(&planning);
    /* The planner serves one partition at a time. */
    strings_add(scratch.arena, &partitions, planning.target.partition_id);
    FOR_EACH (held, owner->networks)
        strings_add(scratch.arena, &partitions, (*held)->network->partition_id);
    if (partitions.count == 0)
        plan_partition(&planning, "");
    FOR_EACH (partition, partitions)
        plan_partition(&planning, *partition);
}
