#include "actuator/rules/ownership.h"

#include "actuator/rules/namesake.h"

#define NOT_OURS ((struct verdict){ACTION_NONE, REASON_NOT_OURS, "not this cluster's"})

static struct verdict keep(enum reason reason, const char *message)
{
    return (struct verdict){ACTION_KEEP, reason, message};
}

static struct verdict untag(enum reason reason, const char *message)
{
    return (struct verdict){ACTION_UNTAG, reason, message};
}

static struct verdict skipped(struct arena *arena, const struct skip *skip)
{
    return keep(REASON_SKIPPED,
                text_format(arena, "skipped by an operator: %s", text_or(skip->reason, "")));
}

/* What has no creation time might be newer. */
static bool is_newer(millis created, millis limit)
{
    return created == 0 || created > limit;
}

/* The target's own exceptions to a verdict that would write. */
static struct verdict with_exceptions(struct arena *arena, const struct target *target,
                                      const char *id, millis created, struct verdict verdict)
{
    if (!verdict_leaves_ours(verdict))
        return verdict;
    if (target->created_before != 0 && is_newer(created, target->created_before))
        return keep(REASON_CREATED_LATER, "created after the cluster ended, so it may belong to a "
                                          "later cluster with the same id");
    if (target_skip(target, id) != NULL)
        return skipped(arena, target_skip(target, id));
    const bool held =
        verdict.action == ACTION_RELEASE || strings_contain(target->held_addresses, id);
    if (held && !text_is_empty(target->provider_hold))
        return keep(REASON_HELD_BY_PROVIDER,
                    text_format(arena, "left to the provider while %s", target->provider_hold));
    return verdict;
}

static bool is_in_own_doomed_network(const struct target *target, const struct inventory *inventory,
                                     const struct metal_ip *ip)
{
    const struct inventory_network *entry = inventory_network(inventory, ip->network_id);
    return entry != NULL && !entry->network.shared &&
           network_has_our_label(target, &entry->network) &&
           network_is_doomed(target, inventory, entry);
}

static struct verdict ip_rules(struct arena *arena, const struct target *target,
                               const struct inventory *inventory, const struct metal_ip *ip)
{
    const struct ip_marks marks = ip_marks_of(target, ip);
    if (!text_equal(ip->project_id, target->project_id))
        return NOT_OURS;
    if (!marks.ours && !marks.foreign && !ip->is_static && marks.machine_id == NULL &&
        marks.keep == NULL && is_in_own_doomed_network(target, inventory, ip))
        return (struct verdict){
            ACTION_FREE, REASON_UNCLAIMED_IN_OWN_NETWORK,
            text_format(arena, "ephemeral and unclaimed, in the cluster's own network %s",
                        ip->network_id)};
    if (!marks.ours)
        return NOT_OURS;
    if (ip->is_static)
        return untag(REASON_STATIC, "static, so only this cluster's tags go");
    if (marks.keep != NULL)
        return untag(REASON_KEEP_MARK,
                     text_format(arena, "has the keep mark %s, so only this cluster's tags go",
                                 tag_key(arena, marks.keep)));
    if (marks.foreign)
        return untag(REASON_SHARED_WITH_CLUSTER,
                     text_format(arena, "also used by cluster %.*s",
                                 (int)marks.first_foreign.length, marks.first_foreign.id));
    if (marks.machine_id != NULL)
        return untag(REASON_USED_BY_MACHINE,
                     text_format(arena, "also used by machine %s", marks.machine_id));
    return (struct verdict){ACTION_FREE, REASON_ONLY_OURS,
                            "ephemeral, and claimed only by this cluster"};
}

/* Exceptions for use that the address's tags do not show. */
static struct verdict with_unseen_use(struct arena *arena, const struct target *target,
                                      const struct inventory *inventory, const struct metal_ip *ip,
                                      struct verdict verdict)
{
    if (!action_writes_metal(verdict.action))
        return verdict;
    const struct inventory_network *theirs = namesake_skipped_network(target, inventory);
    const struct inventory_network *home = inventory_network(inventory, ip->network_id);
    if (theirs != NULL && (home == NULL || !network_is_doomed(target, inventory, home)))
        return keep(REASON_AMBIGUOUS_ID,
                    text_format(arena,
                                "may belong to the cluster in the skipped network %s, which has "
                                "the same id",
                                theirs->network.id));
    const struct strings users = inventory_address_users(inventory, ip->address);
    if (verdict.action == ACTION_FREE && users.count > 0)
        return keep(REASON_LEFT_TO_COLLECTOR,
                    text_format(arena, "still the control plane address of %s",
                                strings_join(arena, users, ", ")));
    return verdict;
}

struct verdict ip_verdict(struct arena *arena, const struct target *target,
                          const struct inventory *inventory, const struct metal_ip *ip)
{
    const struct verdict by_tags = ip_rules(arena, target, inventory, ip);
    return with_exceptions(arena, target, ip->address, ip->created,
                           with_unseen_use(arena, target, inventory, ip, by_tags));
}

/* A network that others still fill may serve a cluster that has moved to another seed, and then
 * its unclaimed addresses may be that cluster's. */
struct verdict ip_verdict_among_neighbours(const struct target *target, struct verdict ip,
                                           struct verdict network)
{
    if (target->is_gone && ip.reason == REASON_UNCLAIMED_IN_OWN_NETWORK &&
        network.action != ACTION_RELEASE)
        return keep(REASON_NOT_OURS, "unclaimed, in a network that others still use");
    return ip;
}

bool network_concerns(const struct target *target, const struct metal_network *network)
{
    if (!text_equal(network->project_id, target->project_id))
        return false;
    FOR_EACH (prefix, network->prefixes)
        if (strings_contain(target->node_cidrs, *prefix))
            return true;
    return network_has_our_label(target, network);
}

static struct verdict unlabelled_network_rules(const struct target *target,
                                               const struct inventory *inventory,
                                               const struct metal_network *network)
{
    if (network->shared)
        return keep(REASON_SHARED_NETWORK, "shared, and not labelled as this cluster's");
    if (is_newer(network->created, target->deletion_began))
        return keep(REASON_CREATED_LATER,
                    "has the node CIDR, but was not created before the deletion began");
    if (target->saw_own_network || inventory->saw_own_network)
        return keep(REASON_HAD_OWN_NETWORK,
                    "has the node CIDR, but the cluster's own network bore its label");
    if (inventory->may_have_own_network)
        return keep(REASON_HAD_OWN_NETWORK,
                    "has the node CIDR, but a half-freed network may be the cluster's own");
    return (struct verdict){ACTION_RELEASE, REASON_NODE_NETWORK, "the cluster's node network"};
}

static struct verdict network_rules(struct arena *arena, const struct target *target,
                                    const struct inventory *inventory,
                                    const struct inventory_network *entry)
{
    const struct metal_network *network = &entry->network;
    const char *label = metal_network_label(network, CLUSTER_ID_KEY);
    const bool ours = network_has_our_label(target, network);
    if (!network_concerns(target, network))
        return NOT_OURS;
    if (text_is_empty(network->parent_id) || network->private_super || network->underlay)
        return keep(REASON_NOT_PRIVATE, "not a private child network");
    if (!text_equal(network->partition_id, target->partition_id))
        return keep(REASON_OTHER_PARTITION, text_format(arena, "in another partition, %s",
                                                        text_or(network->partition_id, "(none)")));
    FOR_EACH (mark, network->labels)
        if (is_keep_mark(mark->key))
            return keep(REASON_KEEP_MARK, text_format(arena, "has the keep mark %s", mark->key));
    if (label != NULL && !ours)
        return keep(REASON_OTHER_CLUSTER, text_format(arena, "labelled for cluster %s", label));
    if (entry->users.count > 0)
        return keep(ours ? REASON_LEFT_TO_COLLECTOR : REASON_USED_BY_CLUSTER,
                    text_format(arena, "still the node network of %s",
                                strings_join(arena, entry->users, ", ")));
    if (!ours)
        return unlabelled_network_rules(target, inventory, network);
    return (struct verdict){ACTION_RELEASE, REASON_OWN_NETWORK, "labelled as this cluster's"};
}

struct verdict network_verdict(struct arena *arena, const struct target *target,
                               const struct inventory *inventory,
                               const struct inventory_network *entry)
{
    return with_exceptions(arena, target, entry->network.id, entry->network.created,
                           network_rules(arena, target, inventory, entry));
}

bool network_is_doomed(const struct target *target, const struct inventory *inventory,
                       const struct inventory_network *entry)
{
    SCOPED_ARENA(arena);
    const struct verdict verdict = network_verdict(arena, target, inventory, entry);
    return verdict.action == ACTION_RELEASE || verdict.reason == REASON_HELD_BY_PROVIDER;
}

/* Ours alone, whether it goes or an operator has it stay. */
static bool is_own_unshared_network(const struct target *target, const struct inventory *inventory,
                                    const struct inventory_network *entry)
{
    SCOPED_ARENA(arena);
    const struct verdict verdict = network_verdict(arena, target, inventory, entry);
    return !entry->network.shared && entry->users.count == 0 &&
           (verdict_leaves_ours(verdict) ||
            (verdict.reason == REASON_KEEP_MARK && network_has_our_label(target, &entry->network)));
}

bool network_machines_matter(const struct target *target, const struct inventory *inventory,
                             const struct inventory_network *entry)
{
    return network_is_doomed(target, inventory, entry) ||
           is_own_unshared_network(target, inventory, entry) || namesake_may_own(target, entry);
}

bool stranger_may_be_ours(const struct target *target, const struct inventory *inventory,
                          const struct inventory_network *entry,
                          const struct metal_machine *machine)
{
    SCOPED_ARENA(arena);
    if (!is_own_unshared_network(target, inventory, entry) || namesake_was_given(target, entry))
        return false;
    /* Leaving the network behind says nothing about whose the machine is. */
    return network_is_doomed(target, inventory, entry) ||
           (machine_claimants(arena, machine).count == 0 &&
            target_skip(target, machine->id) == NULL);
}

struct verdict webhook_verdict(struct arena *arena, const struct target *target, const char *id)
{
    if (target_skip(target, id) != NULL)
        return skipped(arena, target_skip(target, id));
    return (struct verdict){ACTION_DELETE, REASON_OWN_WEBHOOK,
                            "belongs to the cluster's firewall-controller-manager"};
}
