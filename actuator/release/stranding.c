#include "actuator/release/stranding.h"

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
        !metal_read_ips(FIND_IPS(metal, .network = id), ctx->arena, &count.filter, &none, err) ||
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

/* The last of the announced addresses that have vanished in a row in one network. */
struct last_vanished {
    const char *network_id; /* NULL once an address that is still there has ended the series */
    struct resource_entry *entry;
    bool is_stranded;
    struct strings before;
};

struct vanishings {
    VECTOR_OF(struct last_vanished);
};

static struct last_vanished *series_in(struct vanishings vanishings, const char *network_id)
{
    FOR_EACH (series, vanishings)
        if (series->network_id != NULL && text_equal(series->network_id, network_id))
            return series;
    return NULL;
}

static bool find_vanished(const struct context *ctx, struct metal_client *metal,
                          const struct inventory *inventory, const struct ledger *ledger,
                          struct vanishings *vanishings, struct error *err)
{
    for (size_t i = ledger->resources.count; i-- > 0;) {
        struct resource_entry *entry = &ledger->resources.items[i];
        const bool failed = entry->outcome == OUTCOME_UNCONFIRMED;
        bool vanished = false, counts_agree = false;
        if (!failed && !entry->is_announced)
            continue;
        struct last_vanished *series = series_in(*vanishings, entry->network_id);
        if (inventory_ip(inventory, entry->id) != NULL) {
            if (series != NULL)
                series->network_id = NULL;
        } else if (series != NULL && !failed) {
            VECTOR_PUSH(ctx->arena, series->before, entry->id);
        } else if (!check_vanished(ctx, metal, entry->id, &vanished, err) ||
                   (vanished && !failed &&
                    !check_counts(ctx, metal, entry->network_id, &counts_agree, err))) {
            return WRAP(err, "finding out whether the free of %s has stranded it", entry->id);
        }
        if (vanished)
            VECTOR_PUSH(ctx->arena, *vanishings,
                        (struct last_vanished){
                            failed ? NULL : entry->network_id, entry, !counts_agree, {0}});
    }
    return true;
}

static void report(const struct context *ctx, struct metal_client *metal,
                   const struct last_vanished *series)
{
    series->entry->outcome = OUTCOME_POSSIBLY_STRANDED;
    series->entry->is_news = true;
    if (series->before.count > 0)
        series->entry->verdict.message = text_format(
            ctx->arena, "a crash hid its free; if someone else freed it, the doubt passes to %s",
            strings_join(ctx->arena, series->before, ", then "));
    endpoint_note_trouble(metal_client_visit(metal), TROUBLE_STRANDED, context_monotonic(ctx));
}

bool stranding_settle(const struct context *ctx, struct metal_client *metal,
                      const struct inventory *inventory, struct ledger *ledger, struct error *err)
{
    struct vanishings vanishings = {0};
    if (!find_vanished(ctx, metal, inventory, ledger, &vanishings, err))
        return false;
    FOR_EACH (series, vanishings)
        if (series->is_stranded)
            report(ctx, metal, series);
    FOR_EACH (entry, ledger->resources)
        entry->is_announced = false;
    return true;
}
