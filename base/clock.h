/* Time, always in milliseconds: durations, monotonic instants, and wall time since 1970. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"

typedef int64_t millis;

#define SECONDS(count) ((millis)(count)*1000)
#define MINUTES(count) (SECONDS(count) * 60)
#define HOURS(count) (MINUTES(count) * 60)

struct clock {
    millis (*monotonic)(const struct clock *clock);
    millis (*wall)(const struct clock *clock);
};

extern const struct clock system_clock;

/* RFC 3339 with any offset and fraction. */
MUST_CHECK bool time_parse(const char *text, millis *wall, struct error *err);
/* As time_parse(), but 0 for anything that is not a time. */
millis time_or_zero(const char *text);
/* The earlier of two times, of which 0 stands for none. */
millis time_earliest(millis one, millis other);
/* UTC, whole seconds. */
char *time_format(struct arena *arena, millis wall);
/* UTC, six decimals, as Leases want it. */
char *time_format_micro(struct arena *arena, millis wall);

/* Go's syntax, such as "1m30s" or "1.5h". Negative durations are refused. */
MUST_CHECK bool duration_parse(const char *text, millis *duration, struct error *err);
/* Exact, and readable by duration_parse(). */
char *duration_format(struct arena *arena, millis duration);
/* Rounded the way kubectl shows ages: "45s", "12m", "3h20m", "5d". */
char *duration_format_age(struct arena *arena, millis duration);
