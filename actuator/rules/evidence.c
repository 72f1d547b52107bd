#include "actuator/rules/evidence.h"

static bool heed_ending(struct arena *arena, const struct ending *ending, struct target *target,
                        struct error *err)
{
    const struct target *recorded = ending->target;
    if (!ending->has_ended)
        return FAIL(err, ERROR_CONFLICT, "it is being deleted: record %s has not ended",
                    ending->record_name);
    if (recorded->id_is_reusable && ending->ended_at == 0)
        return FAIL(err, ERROR_INVALID, "record %s does not say when it ended",
                    ending->record_name);
    if (recorded->id_is_reusable && ending->ended_at > target->created_before)
        target->created_before = ending->ended_at;
    target->node_network_id = text_or(recorded->node_network_id, target->node_network_id);
    const struct strings ids = target_ids(arena, recorded);
    FOR_EACH (id, ids)
        if (!text_equal(*id, target->cluster_id))
            strings_add(arena, &target->aliases, *id);
    return true;
}

static bool heed_remnant(struct arena *arena, const struct remnant *remnant, struct strings ids,
                         struct target *target, struct error *err)
{
    bool may_be_it = remnant->ids.count == 0;
    FOR_EACH (id, ids)
        may_be_it |= strings_contain(remnant->ids, *id);
    if (!may_be_it)
        return true;
    if (!remnant->is_let_go && remnant->ids.count == 0)
        return FAIL(err, ERROR_INVALID, "cannot tell whether it is %s, whose id cannot be read",
                    remnant->key);
    if (!remnant->is_let_go)
        return FAIL(err, ERROR_CONFLICT, "it is %s here, as %s",
                    remnant->is_live     ? "live"
                    : remnant->is_moving ? "moving"
                                         : "being deleted",
                    remnant->key);
    target->provider_hold = text_or(remnant->provider_hold, target->provider_hold);
    FOR_EACH (address, remnant->held_addresses)
        strings_add(arena, &target->held_addresses, *address);
    return true;
}

bool evidence_to_target(struct arena *arena, const struct evidence *evidence, struct target *target,
                        struct error *err)
{
    *target = evidence->subject;
    target->is_gone = true;
    target->aliases = strings_copy(arena, target->aliases);
    target->held_addresses = strings_copy(arena, target->held_addresses);
    target->skips = (struct skips){0};
    FOR_EACH (skip, evidence->subject.skips)
        VECTOR_PUSH(arena, target->skips, *skip);
    FOR_EACH (skip, evidence->skips)
        VECTOR_PUSH(arena, target->skips, *skip);
    FOR_EACH (ending, evidence->endings)
        if (!heed_ending(arena, ending, target, err))
            return false;
    const struct strings ids = target_ids(arena, target);
    FOR_EACH (remnant, evidence->remnants)
        if (!heed_remnant(arena, remnant, ids, target, err))
            return false;
    return true;
}
