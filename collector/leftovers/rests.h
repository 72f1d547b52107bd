/* When an Abandoned record is looked at again. The longer nothing has changed, the longer it rests:
 * up to as long again, and at most MOST_REST_PASSES passes or an hour. For one thread. Each
 * function accepts NULL, with which nothing rests. */
#pragma once

#include <stdint.h>

#include "base/clock.h"

#define MOST_REST_PASSES 32

/* Digests of what a look rested on, apart from metal-api. */
struct grounds {
    uint64_t record, skips;
    uint64_t clusters; /* those here; 0 if none of them mattered to the look */
};

struct rests;

struct rests *rests_new(struct arena *arena, millis interval);

/* Whether this pass may leave the record out. */
bool rests_allow(struct rests *rests, const char *name, struct grounds now, millis wall);
/* After a look that changed nothing. `changed_at` is the last change that the record itself tells
 * of, which counts if this is the first look at it. */
void rests_begin(struct rests *rests, const char *name, struct grounds grounds, millis changed_at,
                 millis wall);
/* After any other look: the next pass looks again. */
void rests_cancel(struct rests *rests, const char *name, millis wall);
/* Forgets the records that this pass has not asked about. */
void rests_end_pass(struct rests *rests);
