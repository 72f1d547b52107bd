#include "actuator/rules/plan.h"

#include <inttypes.h>

#include "actuator/rules/namesake.h"
#include "actuator/rules/ownership.h"

struct planning {
    struct arena *arena;
    const struct target *target;
    const struct inventory *inventory;
    struct plan plan;
    struct blockers machines; /* one for each that may still announce the cluster's addresses */
};

size_t plan_write_count(const struct plan *plan)
{
    size_t count = 0;
    FOR_EACH (item, plan->items)
        count += action_writes_metal(item->verdict.action);
    return count;
}

bool plan_leaves_own_network(const struct target *target, const struct plan *plan)
{
    FOR_EACH (item, plan->items)
        if (item->network != NULL && network_has_our_label(target, &item->network->network) &&
            verdict_leaves_ours(item->verdict))
            return true;
    return false;
}

static void add_item(struct planning *planning, struct plan_item item)
{
    if (item.verdict.action != ACTION_NONE)
        VECTOR_PUSH(planning->arena, planning->plan.items, item);
}

static void add_blocker(struct planning *planning, enum cause cause, const char *resource,
                        const char *holder, const char *message)
{
    VECTOR_PUSH(planning->arena, planning->plan.blockers,
                (struct blocker){cause, resource, holder, message, 0});
}

static const char *describe_machine(struct arena *arena, const struct metal_machine *machine)
{
    return text_format(arena, "%s %s (%s) is still allocated%s",
                       machine->is_firewall ? "firewall" : "machine", machine->id,
                       text_or(machine->name, "unnamed"), machine->is_locked ? " and locked" : "");
}

/* `network_id` is set if only its network, and no tag, ties the machine to the cluster. Such a
 * machine does not go with the cluster, so a preview waits for it too. */
static void plan_machine(struct planning *planning, const struct metal_machine *machine,
                         const char *network_id)
{
    struct arena *arena = planning->arena;
    const char *message = describe_machine(arena, machine);
    if (network_id != NULL)
        message = text_format(arena, "%s in the cluster's network %s, without the cluster's tag",
                              message, network_id);
    struct verdict verdict = {ACTION_BLOCKED, REASON_MACHINE_ALLOCATED, message};
    if (planning->target->mode == MODE_PREVIEW && network_id == NULL)
        verdict.action = ACTION_KEEP;
    else
        VECTOR_PUSH(arena, planning->machines,
                    (struct blocker){CAUSE_MACHINE_ALLOCATED, network_id, machine->id, message, 0});
    if (target_skip(planning->target, machine->id) != NULL)
        verdict = (struct verdict){ACTION_KEEP, REASON_SKIPPED, message};
    add_item(planning,
             (struct plan_item){.kind = ITEM_MACHINE, .id = machine->id, .verdict = verdict});
}

static void plan_machines(struct planning *planning)
{
    const struct target *target = planning->target;
    const struct inventory *inventory = planning->inventory;
    FOR_EACH (machine, inventory->machines)
        if (!namesake_has_machine(target, inventory, machine->id))
            plan_machine(planning, machine, NULL);
    FOR_EACH (entry, inventory->networks)
        FOR_EACH (machine, entry->strangers)
            if (stranger_may_be_ours(target, inventory, entry, machine))
                plan_machine(planning, machine, entry->network.id);
}

/* metal-api frees a machine's ephemeral addresses together with the machine. */
static bool goes_with_our_machine(const struct planning *planning, const struct metal_ip *ip)
{
    const char *machine_id = ip_marks_of(planning->target, ip).machine_id;
    FOR_EACH (machine, planning->inventory->machines)
        if (!ip->is_static && text_equal(machine->id, machine_id))
            return true;
    return false;
}

/* What became of a machine that is no longer in the network. */
static const char *describe_fate(const struct planning *planning, const char *id)
{
    FOR_EACH (machine, planning->inventory->allocated_elsewhere)
        if (text_equal(machine->id, id))
            return text_format(planning->arena,
                               "has left this network: it is now allocated as %s in project %s, "
                               "and must be left alone",
                               text_or(machine->name, "an unnamed machine"), machine->project_id);
    return strings_contain(planning->inventory->unread_machines, id)
               ? "is not in this network; its allocation was not read"
               : "is gone";
}

/* Why an address that the plan does not free stays in its network. */
static struct blocker describe_holder(const struct planning *planning,
                                      const struct inventory_network *entry,
                                      const struct metal_ip *ip)
{
    struct arena *arena = planning->arena;
    const struct ip_marks marks = ip_marks_of(planning->target, ip);
    const struct strings users = inventory_address_users(planning->inventory, ip->address);
    enum cause cause = CAUSE_FOREIGN_ADDRESS;
    const char *why = "which this cluster does not claim";
    if (!text_equal(ip->project_id, planning->target->project_id)) {
        why = text_format(arena, "which belongs to project %s", ip->project_id);
    } else if (marks.machine_id != NULL && strings_contain(entry->machine_ids, marks.machine_id)) {
        cause = CAUSE_MACHINE_ADDRESS;
        why = text_format(arena, "which machine %s uses", marks.machine_id);
    } else if (marks.foreign) {
        why = text_format(arena, "which cluster %.*s claims", (int)marks.first_foreign.length,
                          marks.first_foreign.id);
    } else if (users.count > 0) {
        why =
            text_format(arena, "the control plane address of %s", strings_join(arena, users, ", "));
    } else if (marks.keep != NULL) {
        cause = CAUSE_KEPT_ADDRESS;
        why = text_format(arena, "which has the keep mark %s", tag_key(arena, marks.keep));
    } else if (target_skip(planning->target, ip->address) != NULL) {
        cause = CAUSE_KEPT_ADDRESS;
        why = "which an operator skipped";
    } else if (ip->is_static) {
        cause = CAUSE_STATIC_ADDRESS;
        why = "which is static";
    } else if (marks.machine_id != NULL) {
        cause = CAUSE_STALE_MACHINE_ADDRESS;
        why = text_format(arena, "which is tagged for machine %s, and that machine %s",
                          marks.machine_id, describe_fate(planning, marks.machine_id));
    }
    const char *name = text_is_empty(ip->name) ? "" : text_format(arena, " (%s)", ip->name);
    return (struct blocker){cause, entry->network.id, ip->address,
                            text_format(arena, "network %s still holds IP %s%s, %s",
                                        entry->network.id, ip->address, name, why),
                            0};
}

/* Adds a blocker for everything that will still be in the network after this plan. */
static void block_on_holders(struct planning *planning, const struct inventory_network *entry)
{
    struct arena *arena = planning->arena;
    const char *id = entry->network.id;
    int64_t listed = 0, in_use = 0;
    FOR_EACH (ip, planning->inventory->ips) {
        if (!text_equal(ip->network_id, id))
            continue;
        listed++;
        const struct verdict verdict = ip_verdict(arena, planning->target, planning->inventory, ip);
        if (verdict.action != ACTION_FREE && verdict.reason != REASON_HELD_BY_PROVIDER &&
            !goes_with_our_machine(planning, ip))
            VECTOR_PUSH(arena, planning->plan.blockers, describe_holder(planning, entry, ip));
    }
    if (!metal_network_addresses_in_use(&entry->network, &in_use))
        add_blocker(planning, CAUSE_METAL_ERROR, id, NULL,
                    text_format(arena,
                                "metal-api reports no consumption for network %s, so it is "
                                "not known to be empty",
                                id));
    else if (in_use > listed && planning->inventory->errors[SOURCE_IPS].kind == ERROR_NONE)
        add_blocker(planning, CAUSE_STRANDED_ADDRESS, id, NULL,
                    text_format(arena,
                                "network %s counts %" PRId64 " address(es) that metal-api "
                                "does not list: stranded in IPAM",
                                id, in_use - listed));
}

static void plan_network(struct planning *planning, const struct inventory_network *entry)
{
    struct verdict verdict =
        network_verdict(planning->arena, planning->target, planning->inventory, entry);
    const size_t before = planning->plan.blockers.count;
    const bool doomed = network_is_doomed(planning->target, planning->inventory, entry);
    if (doomed && !text_is_empty(entry->successor)) {
        verdict = (struct verdict){
            ACTION_BLOCKED, REASON_HALF_FREED,
            text_format(planning->arena,
                        "network %s is half freed: one of its prefixes now belongs to network %s",
                        entry->network.id, entry->successor)};
        add_blocker(planning, CAUSE_HALF_FREED_NETWORK, entry->network.id, entry->successor,
                    verdict.message);
    } else if (doomed) {
        block_on_holders(planning, entry);
    }
    if (verdict.action != ACTION_BLOCKED && planning->plan.blockers.count > before) {
        const struct blockers holders = {.items = planning->plan.blockers.items + before,
                                         .count = planning->plan.blockers.count - before};
        verdict = (struct verdict){ACTION_BLOCKED, REASON_NOT_EMPTY,
                                   blockers_summary(planning->arena, holders)};
    }
    add_item(planning, (struct plan_item){ITEM_NETWORK, entry->network.id, verdict, NULL, entry});
}

/* Such a network cannot be read, so its lost prefix stands in for its id. */
static void plan_half_freed(struct planning *planning, const char *prefix)
{
    const char *message = text_format(
        planning->arena,
        "the network with prefix %s is half freed: metal-api lists a prefix that IPAM has released",
        prefix);
    struct verdict verdict = {ACTION_KEEP, REASON_SKIPPED, message};
    if (target_skip(planning->target, prefix) == NULL) {
        verdict = (struct verdict){ACTION_BLOCKED, REASON_HALF_FREED, message};
        add_blocker(planning, CAUSE_HALF_FREED_NETWORK, prefix, NULL, message);
    }
    add_item(planning, (struct plan_item){.kind = ITEM_NETWORK, .id = prefix, .verdict = verdict});
}

static void hold_back_writes(struct planning *planning, enum reason reason, const char *until)
{
    FOR_EACH (item, planning->plan.items)
        if (action_writes_metal(item->verdict.action))
            item->verdict = (struct verdict){ACTION_BLOCKED, reason,
                                             text_format(planning->arena, "%s once %s (%s)",
                                                         action_name(item->verdict.action), until,
                                                         item->verdict.message)};
}

/* A skipped machine stops blocking only when nothing is left to write: it may still announce the
 * addresses. */
static void put_machines_first(struct planning *planning)
{
    if (planning->machines.count == 0)
        return;
    const struct blockers later = planning->plan.blockers;
    const bool has_writes = plan_write_count(&planning->plan) > 0;
    planning->plan.blockers = (struct blockers){0};
    FOR_EACH (machine, planning->machines)
        if (has_writes || target_skip(planning->target, machine->holder) == NULL)
            VECTOR_PUSH(planning->arena, planning->plan.blockers, *machine);
    FOR_EACH (blocker, later)
        VECTOR_PUSH(planning->arena, planning->plan.blockers, *blocker);
    hold_back_writes(planning, REASON_MACHINES_FIRST, "the cluster's machines are gone");
}

/* These come before all other blockers, which may be about the other cluster's resources. */
static void block_on_namesakes(struct planning *planning)
{
    struct blockers blockers =
        namesake_blockers(planning->arena, planning->target, planning->inventory);
    if (blockers.count == 0)
        return;
    FOR_EACH (blocker, planning->plan.blockers)
        VECTOR_PUSH(planning->arena, blockers, *blocker);
    planning->plan.blockers = blockers;
    hold_back_writes(planning, REASON_AMBIGUOUS_ID, "it is known whose it is");
}

static void block_on_unread_sources(struct planning *planning)
{
    struct blockers unread = {0};
    for (size_t source = 0; source < SOURCE_COUNT; source++) {
        const struct error *err = &planning->inventory->errors[source];
        if (err->kind == ERROR_NONE)
            continue;
        const struct blocker blocker = source == SOURCE_NEIGHBOURS
                                           ? blocker_from_kube_error(planning->arena, NULL, err)
                                           : blocker_from_metal_error(planning->arena, NULL, err);
        if (!blockers_have(unread, blocker.cause))
            VECTOR_PUSH(planning->arena, unread, blocker);
    }
    FOR_EACH (blocker, unread)
        VECTOR_PUSH(planning->arena, planning->plan.blockers, *blocker);
    planning->plan.is_complete = unread.count == 0;
    if (!planning->plan.is_complete)
        hold_back_writes(planning, REASON_UNREADABLE, "everything can be read");
}

static void spare_neighbours(struct planning *planning)
{
    FOR_EACH (network, planning->plan.items) {
        if (network->network == NULL)
            continue;
        FOR_EACH (item, planning->plan.items)
            if (item->ip != NULL && text_equal(item->ip->network_id, network->id))
                item->verdict =
                    ip_verdict_among_neighbours(planning->target, item->verdict, network->verdict);
    }
}

struct plan plan_make(struct arena *arena, const struct target *target,
                      const struct inventory *inventory)
{
    struct planning planning = {.arena = arena, .target = target, .inventory = inventory};
    struct error err;
    if (!target_check(target, &err)) {
        add_blocker(&planning, CAUSE_INVALID_CONFIG, NULL, NULL, text_copy(arena, err.message));
        return planning.plan;
    }
    plan_machines(&planning);
    FOR_EACH (ip, inventory->ips)
        add_item(&planning, (struct plan_item){ITEM_IP, ip->address,
                                               ip_verdict(arena, target, inventory, ip), ip, NULL});
    FOR_EACH (entry, inventory->networks)
        plan_network(&planning, entry);
    FOR_EACH (prefix, inventory->lost_prefixes)
        plan_half_freed(&planning, *prefix);
    put_machines_first(&planning);
    block_on_namesakes(&planning);
    block_on_unread_sources(&planning);
    spare_neighbours(&planning);
    if (!text_is_empty(target->provider_hold))
        add_blocker(&planning, CAUSE_PROVIDER_HOLD, NULL, NULL,
                    text_format(arena, "waiting while %s", target->provider_hold));
    return planning.plan;
}
