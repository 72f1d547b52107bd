/* One teardown as a resumable phase machine: state in, state out. It never sleeps.
 *
 *     pre-delete steps -> metal release -> webhook configurations -> post-delete steps -> finalizer
 */
#pragma once

#include "actuator/attempt.h"

/* Goes as far as it can now, which is past the pre-delete steps only once the source object is
 * deleting. A forced teardown ends whatever metal-api does. While nothing has changed since a
 * recent attempt was blocked, a glance stands in for the release. */
struct attempt teardown_advance(const struct actuator *actuator, const struct context *ctx,
                                struct cluster *cluster);
/* Records why the teardown cannot advance or end, and nothing else. Returns those blockers, dated,
 * and one more if they could not be recorded. */
struct blockers teardown_hold(const struct actuator *actuator, const struct context *ctx,
                              struct cluster *cluster, struct blockers why);
