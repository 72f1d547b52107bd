#include "inspect/outlook/stock.h"

#include <string.h>

#include "actuator/rules/ownership.h"
#include "base/map.h"

#define SERVICE_KEY CLUSTER_ID_KEY "/namespace/service"

struct comparison {
    struct arena *arena;
    const struct target *target;
    const struct inventory *inventory;
    struct map left_in; /* by network: an address that we would free, and it would not */
    struct stock_differences found;
};

static void add(struct comparison *comparison, const char *id, enum stock_effect effect,
                const char *message)
{
    VECTOR_PUSH(comparison->arena, comparison->found,
                (struct stock_difference){text_copy(comparison->arena, id), effect, message});
}

/* It counts tags, not clusters, and compares both key and id by prefix. */
static size_t count_memberships(const struct target *target, const struct metal_ip *ip)
{
    size_t count = 0;
    FOR_EACH (tag, ip->tags) {
        const char *equals = strchr(*tag, '=');
        count += text_has_prefix(*tag, CLUSTER_ID_KEY) && equals != NULL &&
                 strchr(equals + 1, '=') == NULL && text_has_prefix(equals + 1, target->cluster_id);
    }
    return count;
}

/* Of an address that it does not free. */
static struct strings tags_after_stock(struct arena *arena, const struct target *target,
                                       const struct metal_ip *ip)
{
    struct strings kept = {0};
    if (ip->is_static)
        return strings_contain(ip->tags, text_format(arena, EGRESS_KEY "=%s", target->cluster_id))
                   ? kept
                   : ip->tags;
    const char *service = text_format(arena, SERVICE_KEY "=%s", target->cluster_id);
    FOR_EACH (tag, ip->tags)
        if (!text_has_prefix(*tag, service))
            VECTOR_PUSH(arena, kept, *tag);
    /* It sends an empty list as null, which changes nothing. */
    return kept.count > 0 ? kept : ip->tags;
}

static const char *only_in(struct arena *arena, struct strings tags, struct strings others)
{
    struct strings extra = {0};
    FOR_EACH (tag, tags)
        if (!strings_contain(others, *tag))
            strings_add(arena, &extra, *tag);
    return strings_join(arena, extra, ", ");
}

static void compare_tags(struct comparison *comparison, const struct metal_ip *ip,
                         struct verdict ours)
{
    struct arena *arena = comparison->arena;
    const struct strings foreign = tags_without_our_claims(arena, comparison->target, ip->tags);
    const struct strings after = tags_after_stock(arena, comparison->target, ip);
    const char *wiped = only_in(arena, foreign, after), *stale = only_in(arena, after, foreign);
    if (!text_is_empty(wiped))
        add(comparison, ip->address, STOCK_WIPES_TAGS,
            text_format(arena, "removes tags that are not this cluster's: %s", wiped));
    if (ours.action == ACTION_UNTAG && !text_is_empty(stale))
        add(comparison, ip->address, STOCK_LEAKS,
            text_format(arena, "leaves this cluster's tags on an address that stays: %s", stale));
}

static bool goes_with_a_machine(const struct comparison *comparison, const struct metal_ip *ip,
                                const char *machine_id)
{
    FOR_EACH (machine, comparison->inventory->machines)
        if (!ip->is_static && text_equal(machine->id, machine_id))
            return true;
    return false;
}

static void compare_address(struct comparison *comparison, const struct metal_ip *ip)
{
    struct arena *arena = comparison->arena;
    const struct target *target = comparison->target;
    const char *machine_id = ip_marks_of(target, ip).machine_id;
    if (!text_equal(ip->project_id, target->project_id) ||
        goes_with_a_machine(comparison, ip, machine_id))
        return;
    const struct verdict ours = ip_verdict(arena, target, comparison->inventory, ip);
    const size_t memberships = count_memberships(target, ip);
    const bool stock_frees = !ip->is_static && memberships == 1;
    if (stock_frees && machine_id != NULL) {
        add(comparison, ip->address, STOCK_STICKS,
            text_format(arena, "tries to free an address of machine %s, which metal-api refuses",
                        machine_id));
    } else if (stock_frees && ours.action != ACTION_FREE) {
        add(comparison, ip->address, STOCK_TAKES,
            text_format(arena, "frees an address that must stay (%s)", ours.message));
    } else if (!stock_frees && ours.action == ACTION_FREE) {
        map_put(&comparison->left_in, ip->network_id, text_copy(arena, ip->address));
        add(comparison, ip->address, STOCK_LEAKS,
            memberships > 1
                ? text_format(arena,
                              "never frees it: it takes this cluster's %zu tags for %zu clusters",
                              memberships, memberships)
                : text_format(arena, "never frees it (%s)", ours.message));
    } else if (!stock_frees) {
        compare_tags(comparison, ip, ours);
    }
}

static bool has_node_cidr(const struct target *target, const struct metal_network *network)
{
    FOR_EACH (prefix, network->prefixes)
        if (strings_contain(target->node_cidrs, *prefix))
            return true;
    return false;
}

/* It frees every network of the project that has the node CIDR, and no other. */
static void compare_network(struct comparison *comparison, const struct inventory_network *entry)
{
    struct arena *arena = comparison->arena;
    const struct target *target = comparison->target;
    const char *id = entry->network.id, *holder = map_get(&comparison->left_in, id);
    const struct verdict ours = network_verdict(arena, target, comparison->inventory, entry);
    if (!has_node_cidr(target, &entry->network)) {
        if (ours.action == ACTION_RELEASE && target->node_cidrs.count > 0)
            add(comparison, id, STOCK_LEAKS,
                "never finds this network, which has the cluster's label but not its node CIDR");
    } else if (ours.action == ACTION_KEEP) {
        add(comparison, id, STOCK_TAKES,
            text_format(arena, "frees a network that must stay (%s), as soon as it is empty",
                        ours.message));
    } else if (holder != NULL) {
        add(comparison, id, STOCK_STICKS,
            text_format(arena, "cannot free this network, because it leaves IP %s in it", holder));
    }
}

struct stock_differences stock_compare(struct arena *arena, const struct target *target,
                                       const struct inventory *inventory, struct metal_ips nearby)
{
    struct comparison comparison = {.arena = arena, .target = target, .inventory = inventory};
    FOR_EACH (ip, inventory->ips)
        compare_address(&comparison, ip);
    FOR_EACH (ip, nearby)
        if (!ip_marks_of(target, ip).ours && inventory_network(inventory, ip->network_id) == NULL)
            compare_address(&comparison, ip);
    FOR_EACH (entry, inventory->networks)
        compare_network(&comparison, entry);
    if (target->node_cidrs.count == 0)
        add(&comparison, target->cluster_id, STOCK_STICKS,
            "fails for ever, because no node CIDR is recorded");
    map_done(&comparison.left_in);
    return comparison.found;
}

const char *stock_effect_name(enum stock_effect effect)
{
    static const char *const names[STOCK_EFFECT_COUNT] = {"takes", "leaks", "wipesTags", "sticks"};
    return names[effect];
}

void stock_differences_encode(struct stock_differences differences, json *list)
{
    FOR_EACH (difference, differences) {
        json *object = json_append_object(list);
        json_set_string(object, "id", difference->id);
        json_set_string(object, "effect", stock_effect_name(difference->effect));
        json_set_string(object, "message", difference->message);
    }
}
