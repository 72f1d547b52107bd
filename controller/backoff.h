/* Pauses that grow with repeated failure. Time and chance are passed in, and nothing is shared. */
#pragma once

#include "base/clock.h"

/* `first`, doubled for each earlier failure, and at most `limit`. */
millis backoff_exponential(millis first, millis limit, unsigned earlier_failures);

/* For reconnecting: 0.8 s, doubling to 30 s, and from the start again after two quiet minutes.
 * Zeroed before the first failure. */
struct backoff {
    unsigned failures;
    millis resumed_at;
};

/* The pause after a failure at `now`. `chance`, from 0 to 1, takes up to half of it off, so that
 * clients that failed together do not return together. */
millis backoff_next(struct backoff *backoff, millis now, double chance);
