/* Who may lead, by client-go's rules. Pure: the caller passes time in, and nothing is shared.
 *
 * Clocks differ between machines, so a Lease's own times are never compared with ours. It has
 * expired once we have seen it unchanged for its whole duration. */
#pragma once

#include "base/clock.h"
#include "base/text.h"

struct leader_timing {
    millis lease_duration; /* how long others wait after the last renewal they saw */
    millis renew_deadline; /* how long the leader acts after it sent its last good renewal */
    millis retry_period;   /* between renewals */
};

#define LEADER_DEFAULT_TIMING                                                                    \
    {                                                                                            \
        .lease_duration = SECONDS(15), .renew_deadline = SECONDS(10), .retry_period = SECONDS(2) \
    }

MUST_CHECK bool leader_timing_check(struct leader_timing timing, struct error *err);

/* Zeroed if the Lease does not exist. */
struct lease {
    bool exists;
    const char *version;
    const char *holder; /* empty: free */
    millis duration;
    millis acquired, renewed; /* by the holder's wall clock: to show, not to judge */
    int64_t transitions;
};

/* What a candidate remembers between looks. Zeroed before the first. */
struct lease_sighting {
    uint64_t fingerprint;
    millis expires;    /* monotonic */
    unsigned renewals; /* changes seen after the first look */
};

/* Notes `lease`, whose read ended at monotonic `now`, and tells whether `identity` may write
 * itself in. `fallback` stands in for a duration that the Lease lacks. */
bool lease_may_take(struct lease_sighting *sighting, const struct lease *lease,
                    const char *identity, millis fallback, millis now);

/* What to write in place of `lease`. Both keep its version, so the write is a checked one. */
struct lease lease_claimed(const struct lease *lease, const char *identity, millis duration,
                           millis wall);
struct lease lease_resigned(const struct lease *lease, millis wall);
