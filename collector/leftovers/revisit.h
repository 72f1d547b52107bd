/* One look at one ended teardown: the normal planner, one round of writes, and the record brought
 * up to date. What the writes led to is seen by the next pass. */
#pragma once

#include "actuator/provider.h"

struct revisit {
    const struct actuator *actuator;
    struct record *record;
    struct inventory_sources sources;
    struct target target;    /* from evidence_to_target() */
    struct strings restored; /* addresses, by any record */
    millis interval;         /* between passes */
    millis window_ends;      /* for a Done record */
    size_t turn;             /* which writes go first if the cap has no room for all */
};

/* Makes at most *writes_left writes to metal-api, and counts that down. */
void revisit_record(const struct context *ctx, const struct revisit *revisit, size_t *writes_left);
