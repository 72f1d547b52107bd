/* The Teardown record of what an operator gives back for a cluster id. It is stored before the
 * first write, and stands at Abandoned for as long as anything in it is unfinished. */
#pragma once

#include "actuator/release/release.h"
#include "inspect/site.h"

struct trail {
    struct checkpoint checkpoint; /* for the release, whose ledger is the record's */
    const struct site *site;
    struct record record;   /* without a version until it is stored */
    bool is_optional;       /* the release goes on where the record cannot be made */
    const char *why_absent; /* then why not */
};

struct trail *trail_new(const struct site *site, const struct target *target,
                        struct intervention signature);
/* Goes on in the record of an earlier run. */
struct trail *trail_resume(const struct site *site, const struct record *record,
                           struct intervention signature);
/* Stores the outcome, even after a cancellation, if the record was stored before. */
MUST_CHECK bool trail_close(struct trail *trail, struct error *err);
