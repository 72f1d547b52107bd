/* The teardowns of this process that are blocked, as metrics by cause. Shared by all threads. */
#pragma once

#include "actuator/rules/blocker.h"

/* One to a process. */
struct waits *waits_new(struct arena *arena);
/* Replaces what the object with this key waits for; no blockers means that it waits no more. */
void waits_note(struct waits *waits, const char *key, struct blockers blockers, millis now);
