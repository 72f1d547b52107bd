/* Each project's addresses, listed once for all its clusters, and indexed so that a cluster costs
 * only what it holds. For one thread, and only for plans that are never applied. */
#pragma once

#include "actuator/survey.h"

/* The lists live in `arena`. */
struct address_lists *address_lists_new(struct arena *arena);
