/* The network that a provider beside us frees itself. That provider knows nothing of a skip or an
 * abandon, so what holds the network matters even when our own plan is past it. Pure. */
#pragma once

#include "inspect/snapshot/snapshot.h"

/* Whether something will stay in it, so that the provider's free can never succeed. */
bool provider_network_is_in_use(struct arena *arena, const struct snapshot *snapshot,
                                struct blocker *blocker);
