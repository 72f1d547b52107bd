#include "actuator/release/glance.h"

#include "actuator/rules/ownership.h"

/* What has to be read to meet the blockers again. */
struct scope {
    bool has_machines;
    struct strings networks, lost_prefixes;
    struct strings with_machines; /* some of `networks` */
};

struct glance {
    const struct context *ctx;
    const struct inventory_sources *sources;
    const struct target *target;
    struct inventory inventory;
    struct error err; /* the full attempt that follows meets it again, and reports it */
};

/* False for a blocker that only another try can test, such as a failed request. */
static bool widen(struct arena *arena, struct scope *scope, const struct ledger *ledger,
                  const struct blocker *blocker)
{
    switch (blocker->cause) {
    case CAUSE_PROVIDER_HOLD:
        return true;
    case CAUSE_MACHINE_ALLOCATED:
    case CAUSE_MACHINE_ADDRESS:
        if (text_is_empty(blocker->resource)) {
            scope->has_machines = true;
            return true;
        }
        strings_add(arena, &scope->with_machines, blocker->resource);
        break;
    case CAUSE_STATIC_ADDRESS:
    case CAUSE_FOREIGN_ADDRESS:
    case CAUSE_KEPT_ADDRESS:
    case CAUSE_STALE_MACHINE_ADDRESS:
    case CAUSE_STRANDED_ADDRESS:
        break;
    case CAUSE_HALF_FREED_NETWORK:
        strings_add(arena, &scope->lost_prefixes, blocker->resource);
        return text_is_empty(blocker->holder);
    default:
        return false;
    }
    strings_add(arena, &scope->networks, blocker->resource);
    return ledger_find_unsettled(ledger, ITEM_NETWORK, blocker->resource) != NULL;
}

static bool has_machine(const struct inventory *inventory, const char *id)
{
    FOR_EACH (machine, inventory->machines)
        if (text_equal(machine->id, id))
            return true;
    return false;
}

/* `entry` is the network that was asked about, or NULL. */
static bool read_machines(struct glance *glance, struct metal_call *call,
                          struct inventory_network *entry)
{
    struct arena *arena = glance->ctx->arena;
    struct metal_machines found = {0};
    if (!metal_read_machines(call, arena, &found, &glance->err))
        return false;
    FOR_EACH (machine, found) {
        const bool is_ours = machine_is_ours(glance->target, machine);
        if (is_ours && !has_machine(&glance->inventory, machine->id))
            VECTOR_PUSH(arena, glance->inventory.machines, *machine);
        if (entry == NULL || !strings_contain(machine->network_ids, entry->network.id))
            continue;
        strings_add(arena, &entry->machine_ids, machine->id);
        if (!is_ours)
            VECTOR_PUSH(arena, entry->strangers, *machine);
    }
    return true;
}

static bool read_own_machines(struct glance *glance)
{
    const struct strings tags = target_machine_tags(glance->ctx->arena, glance->target);
    FOR_EACH (tag, tags) {
        struct metal_call *call = FIND_MACHINES(glance->sources->metal,
                                                .project = glance->target->project_id, .tag = *tag);
        if (!read_machines(glance, call, NULL))
            return false;
    }
    return true;
}

static bool read_network(struct glance *glance, const char *id, bool with_machines)
{
    struct arena *arena = glance->ctx->arena;
    struct metal_client *metal = glance->sources->metal;
    struct metal_call *network = metal_get_network(metal, id);
    struct metal_call *holders = FIND_IPS(metal, .network = id);
    struct inventory_network entry = {0};
    struct metal_ips found = {0};
    if (!metal_read_network(network, arena, &entry.network, &glance->err) ||
        !metal_read_ips(holders, arena, NULL, &found, &glance->err) ||
        (with_machines && !read_machines(glance, FIND_MACHINES(metal, .network = id), &entry)))
        return false;
    VECTOR_PUSH(arena, glance->inventory.networks, entry);
    FOR_EACH (ip, found)
        if (text_equal(ip->network_id, id))
            VECTOR_PUSH(arena, glance->inventory.ips, *ip);
    return true;
}

static bool is_still_lost(struct glance *glance, const char *prefix)
{
    struct arena *arena = glance->ctx->arena;
    struct metal_networks found = {0};
    strings_add(arena, &glance->inventory.lost_prefixes, prefix);
    return !metal_read_networks(FIND_NETWORKS(glance->sources->metal, .prefix = prefix), arena,
                                &found, &glance->err) &&
           text_equal(metal_lost_prefix(arena, &glance->err), prefix);
}

static void ask_neighbours(struct glance *glance)
{
    const struct metal_ips ips = glance->inventory.ips;
    struct inventory *inventory = &glance->inventory;
    struct named_addresses named = {0};
    *inventory =
        inventory_ask_neighbours(glance->ctx, glance->sources, glance->target, inventory, NULL);
    FOR_EACH (ip, ips) {
        *inventory =
            inventory_ask_neighbours(glance->ctx, glance->sources, glance->target, inventory, ip);
        FOR_EACH (address, inventory->named)
            VECTOR_PUSH(glance->ctx->arena, named, *address);
    }
    inventory->named = named;
}

/* What became of a machine that has left is not read here. It only explains. */
static bool is_among(struct blockers blockers, const struct blocker *wanted)
{
    FOR_EACH (blocker, blockers)
        if (blocker->cause == wanted->cause && text_equal(blocker->holder, wanted->holder) &&
            text_equal(blocker->resource, wanted->resource) &&
            (wanted->cause == CAUSE_STALE_MACHINE_ADDRESS ||
             text_equal(blocker->message, wanted->message)))
            return true;
    return false;
}

static bool read_scope(struct glance *glance, const struct scope *scope)
{
    if (scope->has_machines && !read_own_machines(glance))
        return false;
    FOR_EACH (id, scope->networks)
        if (!read_network(glance, *id, strings_contain(scope->with_machines, *id)))
            return false;
    FOR_EACH (prefix, scope->lost_prefixes)
        if (!is_still_lost(glance, *prefix))
            return false;
    ask_neighbours(glance);
    return true;
}

bool glance_finds_same(const struct context *ctx, const struct inventory_sources *sources,
                       const struct target *target, const struct ledger *ledger,
                       struct blockers blockers)
{
    struct glance glance = {.ctx = ctx, .sources = sources, .target = target};
    struct scope scope = {0};
    if (blockers.count == 0 || !ledger->could_look)
        return false;
    /* Only a whole inventory settles a doubt, or finds again what is still to be written. */
    FOR_EACH (entry, ledger->resources)
        if (entry->is_announced || entry->outcome == OUTCOME_UNCONFIRMED ||
            (entry->outcome == OUTCOME_PENDING && action_writes_metal(entry->verdict.action)))
            return false;
    FOR_EACH (blocker, blockers)
        if (!widen(ctx->arena, &scope, ledger, blocker))
            return false;
    if (!read_scope(&glance, &scope))
        return false;
    const struct plan plan = plan_make(ctx->arena, target, &glance.inventory);
    if (plan_write_count(&plan) > 0 || plan.blockers.count != blockers.count)
        return false;
    FOR_EACH (blocker, blockers)
        if (!is_among(plan.blockers, blocker))
            return false;
    return true;
}
