#include "actuator/stranding.h"

struct entries {
    VECTOR_OF(struct resource_entry *);
};

struct row_count {
    struct metal_ip_filter filter;
    const char *network_id;
    int64_t rows;
};

static bool count_row(struct metal_ip_filter *filter, const struct metal_ip *ip)
{
    struct row_count *count = CONTAINER_OF(filter, struct row_count, filter);
    count->rows += text_equal(ip->network_id, count->network_id);
    return false;
}

/* -1 if the network does not tell, and 0 once it has been released, which it could only be empty.
 */
static bool read_in_use(const struct context *ctx, struct metal_client *metal, const char *id,
                        int64_t *in_use, struct error *err)
{
    struct metal_network network;
    if (metal_read_network(metal_get_network(metal, id), ctx->arena, &network, err)) {
        if (!metal_network_addresses_in_use(&network, in_use))
            *in_use = -1;
        return true;
    }
    *in_use = err->kind == ERROR_NOT_FOUND ? 0 : -1;
    return err->kind == ERROR_NOT_FOUND || metal_lost_prefix(ctx->arena, err) != NULL;
}

/* Nothing is stranded in a network that has a row for each address that IPAM counts. The count is
 * read on both sides of the list, so that a neighbour's allocation cannot make up for a row. */
static bool check_counts(const struct context *ctx, struct metal_client *metal, const char *id,
                         bool *agree, struct error *err)
{
    struct row_count count = {{count_row}, id, 0};
    struct metal_ips none = {0};
    int64_t before = 0, after = 0;
    if (!read_in_use(ctx, metal, id, &before, err) ||
        !metal_read_ips(metal_find_network_ips(metal, id), ctx->arena, &count.filter, &none, err) ||
        !read_in_use(ctx, metal, id, &after, err))
        return false;
    *agree = before == count.rows && after == count.rows;
    return true;
}

/* An address that has a row, whoever's, is not stranded. */
static bool check_vanished(const struct context *ctx, struct metal_client *metal,
                           const char *address, bool *vanished, struct error *err)
{
    struct metal_ip ip;
    *vanished = !metal_read_ip(metal_get_ip(metal, address), ctx->arena, &ip, err);
    return !*vanished || err->kind == ERROR_NOT_FOUND;
}

static void drop_name(struct strings *list, const char *name)
{
    FOR_EACH (item, *list)
        if (text_equal(*item, name))
            *item = "";
}

static bool find_stranded(const struct context *ctx, struct metal_client *metal,
                          const struct inventory *inventory, const struct teardown_state *state,
                          struct entries *stranded, struct error *err)
{
    struct strings went_on = {0}; /* networks in which the next announced address has vanished */
    for (size_t i = state->resources.count; i-- > 0;) {
        struct resource_entry *entry = &state->resources.items[i];
        const bool failed = entry->outcome == OUTCOME_UNCONFIRMED;
        bool vanished = false, counts_agree = false;
        if (!failed && !entry->is_announced)
            continue;
        if (inventory_ip(inventory, entry->id) != NULL) {
            drop_name(&went_on, entry->network_id);
            continue;
        }
        if (!failed && strings_contain(went_on, entry->network_id))
            continue;
        if (!check_vanished(ctx, metal, entry->id, &vanished, err) ||
            (vanished && !failed &&
             !check_counts(ctx, metal, entry->network_id, &counts_agree, err)))
            return WRAP(err, "finding out whether the free of %s has stranded it", entry->id);
        if (vanished && !counts_agree)
            VECTOR_PUSH(ctx->arena, *stranded, entry);
        if (vanished && !failed)
            strings_add(ctx->arena, &went_on, entry->network_id);
    }
    return true;
}

bool stranding_settle(const struct context *ctx, struct metal_client *metal,
                      const struct inventory *inventory, struct teardown_state *state,
                      struct error *err)
{
    struct entries stranded = {0};
    if (!find_stranded(ctx, metal, inventory, state, &stranded, err))
        return false;
    FOR_EACH (entry, stranded) {
        (*entry)->outcome = OUTCOME_POSSIBLY_STRANDED;
        (*entry)->is_news = true;
    }
    FOR_EACH (entry, state->resources)
        entry->is_announced = false;
    return true;
}
