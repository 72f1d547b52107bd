/* The age of each running deletion or move, as a metric. It comes from the providers' caches, so it
 * also shows one that is stuck before or after our turn. */
#pragma once

#include "actuator/actuator.h"

/* Once in a process, after all its providers are there. Ends with `arena`. */
void ages_expose(struct arena *arena, struct providers providers);
