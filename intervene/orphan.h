/* The metal release for a cluster id that no object here stands for. */
#pragma once

#include "actuator/release/ledger.h"
#include "inspect/roster.h"

/* One fresh look at everything that could speak against the release. */
struct orphan {
    struct site *site;
    struct arena *arena;
    struct roster roster;
    struct target target; /* without a partition */
    struct metal_access access;
    struct strings partitions; /* never empty */
    struct plan plan;          /* of all partitions */
    bool is_known_to_be_gone;  /* by a record or the garden */
    struct strings warnings;   /* of the release */
};

/* Only reads. Fails, saying why, unless the cluster may be released. */
MUST_CHECK bool orphan_examine(const struct context *ctx, const struct site_options *options,
                               const char *id, const char *project, struct orphan *orphan,
                               struct error *err);
/* Examines it again, and writes at most what `shown` plans, with a record where it may. Even if it
 * fails, `result` gets the items that were given back, and the blockers. */
MUST_CHECK bool orphan_release(struct orphan *shown, const char *reason, struct plan *result,
                               struct error *err);
