/* Housekeeping of Teardown records. It reads only those whose note says that there may be work. */
#pragma once

#include "actuator/provider.h"
#include "collector/notes.h"

/* Makes the gauge of Abandoned records exist before the first pass. */
void janitor_declare(void);
/* Closes records whose finalizer was stripped while nobody watched, and deletes Done ones that
 * ended more than `ttl` ago. Counts the Abandoned ones. Goes on past a failure, and reports the
 * last. `watch` is as for notes_take(). */
MUST_CHECK bool janitor_pass(const struct actuator *actuator, struct informer *watch,
                             const struct context *ctx, millis ttl, struct error *err);
