/* One run of a teardown, on one thread. It lives in the arena of its context. */
#pragma once

#include "actuator/provider.h"

enum attempt_outcome {
    ATTEMPT_BLOCKED,
    ATTEMPT_WAITING,     /* for a running step, another controller or our turn: no failure */
    ATTEMPT_ENDED,       /* and that is stored, so the finalizer may go */
    ATTEMPT_INTERRUPTED, /* by a shutdown or a write gate */
};

struct attempt {
    const struct actuator *actuator;
    struct cluster *cluster;
    struct store *store; /* NULL if it could not be opened */
    struct checkpoint checkpoint;
    struct record_status state;
    const char *retry; /* the RETRY_ANNOTATION as the attempt began */
    uint64_t inputs;   /* a digest of what it began with */
    bool stands_still; /* a glance found it blocked as before, and stood in for the release */

    enum attempt_outcome outcome; /* with state.blockers */
    millis again_after;           /* of one that waits; 0 if only a change can end the wait */
};
