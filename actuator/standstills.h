/* What this process remembers of objects that are blocked, so that a retry with nothing new costs
 * little: how the last full attempt ended, and which Event was written. Both lapse, and losing them
 * only costs a full attempt and an Event. Shared by all threads.
 *
 * Each function accepts NULL, which remembers nothing. Times are monotonic. */
#pragma once

#include "actuator/rules/blocker.h"
#include "actuator/rules/target.h"

/* A memory lasts for 20 retries, and at most 10 minutes. */
struct standstills *standstills_new(struct arena *arena, millis requeue_after);

/* `inputs` is a digest of all that the attempt read from Kubernetes. */
void standstills_note_attempt(struct standstills *standstills, const struct source_ref *source,
                              uint64_t inputs, struct blockers blockers, millis now);
/* A copy of that attempt's blockers; none if it had other inputs, or was too long ago. */
struct blockers standstills_recall(struct standstills *standstills, struct arena *arena,
                                   const struct source_ref *source, uint64_t inputs, millis now);

void standstills_note_event(struct standstills *standstills, const struct source_ref *source,
                            uint64_t digest, millis now);
/* Whether the latest Event had this digest, and is recent. */
bool standstills_have_event(struct standstills *standstills, const struct source_ref *source,
                            uint64_t digest, millis now);

/* `key` is "namespace/name". */
void standstills_forget(struct standstills *standstills, const char *kind, const char *key);
