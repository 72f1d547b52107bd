#include "actuator/rules/namesake.h"

#include "actuator/rules/tags.h"

bool namesake_may_own(const struct target *target, const struct inventory_network *entry)
{
    const struct metal_network *network = &entry->network;
    /* A later cluster's resources are told from ours by their age. */
    const bool is_later = target->created_before != 0 && network->created > target->created_before;
    return target->id_is_reusable && network_has_our_label(target, network) &&
           !text_is_empty(network->parent_id) && !is_later && entry->users.count == 0 &&
           !text_equal(network->id, target->node_network_id);
}

static bool is_suspect(const struct target *target, const struct inventory_network *entry)
{
    int64_t in_use = 0;
    return namesake_may_own(target, entry) &&
           (entry->machine_ids.count > 0 ||
            !metal_network_addresses_in_use(&entry->network, &in_use) || in_use > 0);
}

bool namesake_was_given(const struct target *target, const struct inventory_network *entry)
{
    return target_skip(target, entry->network.id) != NULL && is_suspect(target, entry);
}

const struct inventory_network *namesake_skipped_network(const struct target *target,
                                                         const struct inventory *inventory)
{
    FOR_EACH (entry, inventory->networks)
        if (namesake_was_given(target, entry))
            return entry;
    return NULL;
}

bool namesake_has_machine(const struct target *target, const struct inventory *inventory,
                          const char *machine_id)
{
    FOR_EACH (entry, inventory->networks)
        if (strings_contain(entry->machine_ids, machine_id) && namesake_was_given(target, entry))
            return true;
    return false;
}

/* The network that may be ours if `suspect` is not; NULL if it is the only one. */
static const char *other_network(const struct target *target, const struct inventory *inventory,
                                 const struct inventory_network *suspect)
{
    if (!text_is_empty(target->node_network_id))
        return target->node_network_id;
    FOR_EACH (entry, inventory->networks)
        if (entry != suspect && namesake_may_own(target, entry) &&
            target_skip(target, entry->network.id) == NULL)
            return entry->network.id;
    return NULL;
}

struct blockers namesake_blockers(struct arena *arena, const struct target *target,
                                  const struct inventory *inventory)
{
    struct blockers blockers = {0};
    FOR_EACH (entry, inventory->networks) {
        const char *id = entry->network.id, *other = other_network(target, inventory, entry);
        if (other == NULL || !is_suspect(target, entry) || target_skip(target, id) != NULL)
            continue;
        const char *message = text_format(
            arena,
            "network %s is in use under the id %s, beside %snetwork %s: a cluster on another "
            "management cluster may have the same id",
            id, metal_network_label(&entry->network, CLUSTER_ID_KEY),
            text_is_empty(target->node_network_id) ? "" : "the cluster's node ", other);
        VECTOR_PUSH(arena, blockers, (struct blocker){CAUSE_AMBIGUOUS_ID, id, other, message, 0});
    }
    return blockers;
}
