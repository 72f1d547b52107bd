#include "actuator/release/look.h"

#include "actuator/rules/ownership.h"

struct ipam_read {
    struct metal_call *call;
    unsigned troubles; /* the endpoint's, when it was sent */
    bool is_judged, succeeded;
    struct error failure;
};

static void read_resource(struct look *look, struct metal_client *metal)
{
    look->read = look->item->kind == ITEM_NETWORK ? metal_get_network(metal, look->item->id)
                                                  : metal_get_ip(metal, look->item->id);
}

static bool still_serves(const struct ipam_read *ipam, const struct context *ctx, unsigned troubles)
{
    return ipam != NULL && ipam->troubles == troubles &&
           metal_call_good_until(ipam->call, NULL) - context_monotonic(ctx) > METAL_LOOK_LIFE / 2;
}

void look_start(struct look *look, struct metal_client *metal, struct ipam_read **shared)
{
    const struct context *ctx = metal_client_context(metal);
    look->late_read = look->late > 0 ? look->read : NULL;
    look->read = NULL;
    if (look->item->verdict.action == ACTION_FREE) {
        const unsigned troubles = endpoint_frees(metal_client_visit(metal)).troubles;
        if (!still_serves(*shared, ctx, troubles)) {
            *shared = ARENA_NEW(ctx->arena, struct ipam_read);
            (*shared)->troubles = troubles;
            (*shared)->call = metal_get_network(metal, look->item->ip->network_id);
        }
        look->ipam = *shared;
    }
    /* Where reads are slow the two cannot both be young, and the address matters more. */
    if (look->ipam == NULL || look->late == 0)
        read_resource(look, metal);
}

bool look_advance(struct look *look, struct metal_client *metal)
{
    if (look->ipam != NULL && !metal_call_is_finished(look->ipam->call))
        return false;
    if (look->read == NULL)
        read_resource(look, metal);
    return metal_call_is_finished(look->read);
}

static bool ipam_answered(struct ipam_read *ipam, struct error *err)
{
    if (!ipam->is_judged) {
        SCOPED_ARENA(arena);
        struct metal_network network;
        ipam->is_judged = true;
        /* Only a working IPAM can tell that it has lost a prefix. */
        ipam->succeeded = metal_read_network(ipam->call, arena, &network, &ipam->failure) ||
                          metal_lost_prefix(arena, &ipam->failure) != NULL;
    }
    if (ipam->succeeded)
        return true;
    *err = ipam->failure;
    return WRAP(err, "no address is freed until IPAM answers");
}

static bool ip_is_as_planned(const struct look *look, struct arena *arena,
                             const struct target *target, const struct inventory *inventory)
{
    const struct metal_ip *planned = look->item->ip, *ip = &look->ip;
    return text_equal(ip->address, planned->address) &&
           text_equal(ip->allocation_uuid, planned->allocation_uuid) &&
           ip->created == planned->created &&
           ip_verdict(arena, target, inventory, ip).action == look->item->verdict.action;
}

/* A refused free can wreck a dual-stack network, so it is never tried on one that is not empty. */
static bool network_is_as_planned(const struct look *look, struct arena *arena,
                                  const struct target *target, const struct inventory *inventory,
                                  const struct metal_network *network)
{
    struct inventory_network entry = *inventory_network(inventory, look->item->id);
    int64_t in_use = 0;
    entry.network = *network;
    return text_equal(network->id, look->item->id) &&
           metal_network_addresses_in_use(network, &in_use) && in_use == 0 &&
           network_verdict(arena, target, inventory, &entry).action == ACTION_RELEASE;
}

enum look_result look_judge(struct look *look, const struct context *ctx,
                            const struct look_basis *basis, struct error *err)
{
    SCOPED_CONTEXT(scratch, ctx);
    const bool is_network = look->item->kind == ITEM_NETWORK;
    struct metal_network network;
    if (!(is_network ? metal_read_network(look->read, scratch.arena, &network, err)
                     : metal_read_ip(look->read, ctx->arena, &look->ip, err)))
        return err->kind == ERROR_NOT_FOUND ? LOOK_GONE : LOOK_FAILED;
    if (look->ipam != NULL && !ipam_answered(look->ipam, err))
        return LOOK_IPAM_FAILED;
    /* A cluster may have arrived since the inventory. If that is unknown, the next one says why. */
    const struct inventory now = inventory_ask_neighbours(&scratch, basis->sources, basis->target,
                                                          basis->inventory, look->item->ip);
    return now.errors[SOURCE_NEIGHBOURS].kind == ERROR_NONE &&
                   (is_network
                        ? network_is_as_planned(look, scratch.arena, basis->target, &now, &network)
                        : ip_is_as_planned(look, scratch.arena, basis->target, &now))
               ? LOOK_AS_PLANNED
               : LOOK_CHANGED;
}

millis look_good_until(const struct look *look)
{
    const millis own = metal_call_good_until(look->read, look->late_read);
    return look->ipam == NULL || look->late > 0
               ? own
               : time_earliest(own, metal_call_good_until(look->ipam->call, NULL));
}

bool look_predates_trouble(const struct look *look, struct endpoint_frees frees)
{
    return look->ipam != NULL && look->ipam->troubles != frees.troubles;
}
