/* IP addresses as people write them. */
#pragma once

#include "base/arena.h"

/* The one spelling of an address, so that equal addresses are equal texts. NULL if it is none. */
const char *address_normalize(struct arena *arena, const char *text);
