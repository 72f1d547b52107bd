#include "controller/backoff.h"

#define FIRST_PAUSE 800
#define LONGEST_PAUSE SECONDS(30)
#define QUIET_PERIOD MINUTES(2)

millis backoff_exponential(millis first, millis limit, unsigned earlier_failures)
{
    millis pause = first;
    for (unsigned i = 0; i < earlier_failures && pause < limit; i++)
        pause *= 2;
    return pause < limit ? pause : limit;
}

millis backoff_next(struct backoff *backoff, millis now, double chance)
{
    if (now - backoff->resumed_at >= QUIET_PERIOD)
        backoff->failures = 0;
    millis pause = backoff_exponential(FIRST_PAUSE, LONGEST_PAUSE, backoff->failures++);
    pause -= (millis)((double)pause * chance / 2);
    backoff->resumed_at = now + pause;
    return pause;
}
