/* From a landscape and a census to an audit's rows. It asks no server. */
#pragma once

#include "inspect/audit/census.h"
#include "inspect/audit/landscape.h"

/* Sorted, and with what is live. A resource that is plainly someone's own has no row: a static
 * address, a machine or a network in use that no cluster claims, or one with the keep mark. */
struct audit_rows audit_judge(const struct context *ctx, const struct landscape *landscape,
                              const struct census *census, struct records records);
