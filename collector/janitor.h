/* Housekeeping of Teardown records. It pages through them and keeps none in memory. */
#pragma once

#include "actuator/provider.h"

/* Makes the gauge of Abandoned records exist before the first pass. */
void janitor_declare(void);
/* Closes records whose finalizer was stripped while nobody watched, and deletes Done ones that
 * ended more than `ttl` ago. Counts the Abandoned ones. Goes on past a failure, and reports the
 * last. */
MUST_CHECK bool janitor_pass(const struct actuator *actuator, const struct context *ctx, millis ttl,
                             struct error *err);
