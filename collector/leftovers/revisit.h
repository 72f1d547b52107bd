/* One look at one ended teardown: the normal planner, one round of writes, and the record brought
 * up to date. What the writes led to is seen by the next pass. */
#pragma once

#include "actuator/provider.h"
#include "collector/leftovers/project.h"

struct revisit {
    const struct actuator *actuator;
    struct record *record;
    struct inventory_sources sources;
    const struct project_addresses *project; /* NULL to list the project for this record alone */
    bool has_fresh_skips;                    /* of all records, from a list that this pass made */
    struct target target;                    /* from evidence_to_target() */
    struct strings restored;                 /* addresses, by any record */
    millis interval;                         /* between passes */
    millis window_ends;                      /* for a Done record */
    size_t turn; /* which writes go first if the cap has no room for all */
};

enum revisit_outcome {
    REVISIT_IN_DOUBT,
    /* After these two nothing was written, and the look has to start over. */
    REVISIT_NEEDS_OWN_LIST,
    REVISIT_NEEDS_FRESH_SKIPS,
    REVISIT_GOES_ON, /* the record has changed, or writes had to wait */
    REVISIT_CHANGED_NOTHING,
};

struct revisit_result {
    enum revisit_outcome outcome;
    bool met_a_neighbour; /* another cluster here uses one of the resources */
};

/* Makes at most *writes_left writes to metal-api, and counts that down. */
struct revisit_result revisit_record(const struct context *ctx, const struct revisit *revisit,
                                     size_t *writes_left);
