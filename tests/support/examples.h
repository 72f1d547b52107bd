/* The policies in config/examples. On the test's own thread only. */
#pragma once

#include "tests/support/world.h"

const char *read_text(struct world *world, const char *path);
/* Grants controllers the rules in an example's comment that starts with "# rbac:". */
void grant_stated_rules(struct world *world, const char *text);
