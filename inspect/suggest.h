/* Near misses for a mistyped name. Pure. */
#pragma once

#include "base/text.h"

/* The one of `known` that is the fewest slips of the finger away, else the first that contains
 * `typed`. NULL if nothing is near. */
const char *suggest_name(struct arena *arena, const char *typed, struct strings known);
