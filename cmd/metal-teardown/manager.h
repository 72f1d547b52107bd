/* Wires the controllers together and runs them. */
#pragma once

#include "base/context.h"
#include "cmd/metal-teardown/options.h"

/* Returns once the context is cancelled and every thread has stopped. Losing the lease cancels it,
 * and is an error. */
MUST_CHECK bool manager_run(const struct context *ctx, const struct options *options,
                            struct error *err);
