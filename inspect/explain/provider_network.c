#include "inspect/explain/provider_network.h"

#include "actuator/rules/plan.h"

/* The target remembers the network even once the provider has been told to forget it. */
static const char *network_to_free(const struct snapshot *snapshot)
{
    FOR_EACH (blocker, snapshot->outside_blockers)
        if (blocker->cause == CAUSE_PROVIDER_HOLD)
            return blocker->holder;
    return NULL;
}

bool provider_network_is_in_use(struct arena *arena, const struct snapshot *snapshot,
                                struct blocker *blocker)
{
    const char *network = network_to_free(snapshot);
    if (text_is_empty(network) || snapshot->survey.inventory == NULL)
        return false;
    struct target target = snapshot->survey.target;
    target.skips = (struct skips){0};
    FOR_EACH (skip, snapshot->survey.target.skips)
        if (!text_equal(skip->id, network))
            VECTOR_PUSH(arena, target.skips, *skip);
    const struct plan plan = plan_make(arena, &target, snapshot->survey.inventory);
    struct blockers holders = {0};
    FOR_EACH (holder, plan.blockers)
        if (text_equal(holder->resource, network) && !cause_may_pass(holder->cause) &&
            holder->cause != CAUSE_AMBIGUOUS_ID)
            VECTOR_PUSH(arena, holders, *holder);
    *blocker =
        (struct blocker){.cause = CAUSE_NETWORK_IN_USE,
                         .resource = network,
                         .message = text_format(arena, "the provider cannot free its network: %s",
                                                blockers_summary(arena, holders))};
    return plan.is_complete && holders.count > 0;
}
