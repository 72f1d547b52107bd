/* spec.lingerFor: a finalizer keeps a deleted policy in force for that long. Pure. The time counts
 * from the deletion timestamp, so a restart changes nothing. */
#pragma once

#include "base/clock.h"
#include "base/format/json.h"

#define LINGER_FINALIZER "metal-teardown.dev/linger"

/* 0 if it has no lingerFor, or an invalid one. */
millis policy_linger(const json *policy);
/* 0 unless it lingers and has been deleted. */
millis policy_lingers_until(const json *policy);
/* Its time is over, whether or not a finalizer still holds the object. */
bool policy_has_lapsed(const json *policy, millis now);
