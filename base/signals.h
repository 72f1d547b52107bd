/* SIGTERM and SIGINT as a cancellation. */
#pragma once

#include "base/context.h"

/* The first signal triggers the cancellation, and a second of the same kind ends the process.
 * Call once; the handlers go with `arena`. */
struct cancellation *cancellation_on_signals(struct arena *arena);
