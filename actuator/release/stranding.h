/* Which addresses has a free of ours stranded, if we never learnt how it ended?
 *
 * metal-api deletes an address's row before it tells IPAM, so a free that fails halfway leaves no
 * trace but a missing row. A free that failed is Unconfirmed. One that a crash hid is announced:
 * the frees of a network go in the announced order, and none follows one in doubt, so of the
 * announced addresses that have vanished in a row only the last can be stranded. */
#pragma once

#include "actuator/release/ledger.h"

/* Settles the doubts about addresses that the inventory lacks. If a read fails, they all stay. */
MUST_CHECK bool stranding_settle(const struct context *ctx, struct metal_client *metal,
                                 const struct inventory *inventory, struct ledger *ledger,
                                 struct error *err);
