/* The cheap check on a blocked release: it reads only what the blockers name, and asks the planner
 * whether that still gives the same blockers. Its inventory is partial, so no plan leaves it and it
 * writes nothing. It cannot see anything new elsewhere in the project. */
#pragma once

#include "actuator/release/ledger.h"

/* `blockers` are how the release that left `ledger` ended. False also if that cannot be told
 * cheaply, or a read fails. */
bool glance_finds_same(const struct context *ctx, const struct inventory_sources *sources,
                       const struct target *target, const struct ledger *ledger,
                       struct blockers blockers);
