#include "tests/support/sim.h"

static const char *const count_names[SIM_COUNTS] = {
    [SIM_SEEDS] = "seeds",
    [SIM_ATTEMPTS] = "attempts",
    [SIM_NESTED_ATTEMPTS] = "attempts inside another's request",
    [SIM_CRASHES] = "attempts that crashed",
    [SIM_SIGTERMS] = "attempts that got SIGTERM",
    [SIM_REQUESTS] = "requests",
    [SIM_WRITES] = "writes",
    [SIM_FREED] = "addresses freed",
    [SIM_UNTAGGED] = "addresses untagged",
    [SIM_RELEASED] = "networks released",
    [SIM_FINISHED] = "teardowns finished",
    [SIM_BLOCKED] = "teardowns rightly blocked",
    [SIM_REFUSED] = "fault: error status",
    [SIM_REFUSED_AFTER_EFFECT] = "fault: error status after the effect",
    [SIM_DELAYED] = "fault: delay",
    [SIM_HUNG] = "fault: no answer",
    [SIM_CUT_OFF] = "fault: reply cut off",
    [SIM_LOST_BEFORE_EFFECT] = "fault: connection lost before the effect",
    [SIM_LOST_AFTER_EFFECT] = "fault: connection lost after the effect",
    [SIM_WRONG_SHAPE] = "fault: reply of the wrong shape",
    [SIM_FILTER_IGNORED] = "fault: filter ignored",
    [SIM_THROTTLED] = "fault: 429",
    [SIM_SLOW_READS] = "fault: slow read",
    [SIM_PAUSES] = "fault: process paused before a write",
    [SIM_IPAM_DOWN] = "fault: IPAM down",
    [SIM_IPAM_DATABASE_DOWN] = "fault: IPAM's database down",
    [SIM_STRANDED] = "addresses stranded in IPAM",
    [SIM_STRANDED_IN_OUTAGE] = "addresses stranded by an outage",
    [SIM_STRANDED_IN_CRASH] = "addresses stranded just before a crash or a lost record",
    [SIM_WRITES_AFTER_SLOW_LOOK] = "writes after a slow second look",
    [SIM_FAILED_CHECKPOINTS] = "fault: record not stored",
    [SIM_NEIGHBOUR_CHANGES] = "changes by neighbours",
    [SIM_REALLOCATIONS] = "freed addresses allocated again",
    [SIM_WINDOW_ADDRESSES] = "admitted: addresses harmed between read and write",
    [SIM_WINDOW_NETWORKS] = "admitted: networks half freed between read and write",
};

const char *sim_count_name(enum sim_count count)
{
    return count_names[count];
}
