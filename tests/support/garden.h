/* The world's API server as a garden, with the namespaces garden-test and garden-far. */
#pragma once

#include "inspect/garden.h"
#include "tests/support/world.h"

void become_a_garden(struct world *world);
void stop_being_a_garden(struct world *world);
/* In garden-far. `spec` is the inside of a YAML map. Returns its UID. */
const char *add_garden_shoot(struct world *world, const char *name, const char *spec);
