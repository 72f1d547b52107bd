/* A seeded simulation of teardowns under faults, against the mock and a fake store on a virtual
 * clock. A seed always gives the same run. One thread uses it. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/text.h"

enum sim_count {
    SIM_SEEDS,
    SIM_ATTEMPTS,
    SIM_NESTED_ATTEMPTS,
    SIM_CRASHES,
    SIM_SIGTERMS,
    SIM_REQUESTS,
    SIM_WRITES,
    SIM_FREED,
    SIM_UNTAGGED,
    SIM_RELEASED,
    SIM_FINISHED,
    SIM_BLOCKED,
    SIM_REFUSED,
    SIM_REFUSED_AFTER_EFFECT,
    SIM_DELAYED,
    SIM_HUNG,
    SIM_CUT_OFF,
    SIM_LOST_BEFORE_EFFECT,
    SIM_LOST_AFTER_EFFECT,
    SIM_WRONG_SHAPE,
    SIM_FILTER_IGNORED,
    SIM_THROTTLED,
    SIM_SLOW_READS,
    SIM_PAUSES,
    SIM_IPAM_DOWN,
    SIM_IPAM_DATABASE_DOWN,
    SIM_STRANDED,
    SIM_STRANDED_IN_OUTAGE,
    SIM_STRANDED_IN_CRASH,
    SIM_WRITES_AFTER_SLOW_LOOK,
    SIM_KUBE_FAULTS,
    SIM_UNSYNCED_CACHES,
    SIM_LAGGING_CACHES,
    SIM_HOLDS,
    SIM_FORCED,
    SIM_MOVES,
    SIM_STRIPPED,
    SIM_LOST_RECORDS,
    SIM_SKIPS,
    SIM_NAMESAKES,
    SIM_PASSES,
    SIM_COLLECTOR_WRITES,
    SIM_COLLECTED,
    SIM_EXPIRED,
    SIM_NEIGHBOUR_CHANGES,
    SIM_REALLOCATIONS,
    SIM_WINDOW_ADDRESSES,
    SIM_WINDOW_NETWORKS,
    SIM_LOST_REPORTS,
    SIM_UNRECORDED_ENDS,
    SIM_COUNTS,
};

struct sim_totals {
    size_t of[SIM_COUNTS];
};

/* Adds to `totals`. If a check fails, writes the seed and the cause to `report` and returns false.
 */
MUST_CHECK bool sim_run(uint64_t seed, struct sim_totals *totals, FILE *report);
/* Runs the seed again, and writes all that happens in it. */
void sim_replay(uint64_t seed, FILE *log);
const char *sim_count_name(enum sim_count count);
