/* Gives back what ended teardowns left in metal-api. The only evidence that counts is a Teardown
 * record: several management clusters share a project, so a cluster's absence here proves nothing.
 *
 * One thread runs the passes. */
#pragma once

#include "actuator/provider.h"
#include "collector/leftovers/rests.h"
#include "collector/notes.h"

struct leftovers {
    const struct actuator *actuator; /* with own_access */
    struct providers passive;        /* for records of kinds that no controller here watches */
    struct informer *watch;          /* as for notes_take() */
    struct rests *rests;             /* NULL to look at every Abandoned record in every pass */
    millis window;                   /* how long a Done record is looked after */
    millis interval;
    size_t most_writes; /* to metal-api, in one pass */

    size_t passes; /* private: where a pass starts, so that the cap starves no record */
};

/* Goes on past any failure, each of which is a doubt or a blocker in its record. */
void leftovers_pass(struct leftovers *leftovers, const struct context *ctx);
