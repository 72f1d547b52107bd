/* Whose is it? The rules for one address and one network, as docs/ownership.md states them.
 *
 * Pure. The planner asks about what an inventory found, and apply asks again about what it has
 * just re-read. Nothing outside the target's project ever gets an action. */
#pragma once

#include "actuator/rules/inventory.h"
#include "actuator/rules/tags.h"
#include "actuator/rules/verdict.h"

struct verdict ip_verdict(struct arena *arena, const struct target *target,
                          const struct inventory *inventory, const struct metal_ip *ip);

/* The last word on an address, once the plan has judged its network. */
struct verdict ip_verdict_among_neighbours(const struct target *target, struct verdict ip,
                                           struct verdict network);

/* In the project, with our label or one of our node CIDRs. */
bool network_concerns(const struct target *target, const struct metal_network *network);
/* ACTION_RELEASE here means "once it is empty". */
struct verdict network_verdict(struct arena *arena, const struct target *target,
                               const struct inventory *inventory,
                               const struct inventory_network *entry);
/* Whether the network is to be released, by us or by a provider. */
bool network_is_doomed(const struct target *target, const struct inventory *inventory,
                       const struct inventory_network *entry);

/* Whether the plan depends on the machines in it. Needs only the networks and their users. */
bool network_machines_matter(const struct target *target, const struct inventory *inventory,
                             const struct inventory_network *entry);
/* Whether a machine without our tag in this network may still announce the cluster's addresses. */
bool stranger_may_be_ours(const struct target *target, const struct inventory *inventory,
                          const struct inventory_network *entry,
                          const struct metal_machine *machine);

struct verdict webhook_verdict(struct arena *arena, const struct target *target, const char *id);
