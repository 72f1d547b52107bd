/* A namesake is a cluster on another management cluster that has the target's id, which only a
 * reusable id allows. Its claims look like ours; all that betrays it is a second network with our
 * label that is in use. Pure. */
#pragma once

#include "actuator/rules/blocker.h"
#include "actuator/rules/inventory.h"

/* Has our label, and is not known to be our node network or a neighbour's. */
bool namesake_may_own(const struct target *target, const struct inventory_network *entry);
/* Such a network is in use, and an operator has skipped it: what is in it is not ours. */
bool namesake_was_given(const struct target *target, const struct inventory_network *entry);
/* The first of those, or NULL. */
const struct inventory_network *namesake_skipped_network(const struct target *target,
                                                         const struct inventory *inventory);
bool namesake_has_machine(const struct target *target, const struct inventory *inventory,
                          const char *machine_id);
/* One for each network that may be a namesake's, and about which nobody has decided. */
struct blockers namesake_blockers(struct arena *arena, const struct target *target,
                                  const struct inventory *inventory);
