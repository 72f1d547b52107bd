/* What `explain` can say from the garden alone. */
#pragma once

#include "inspect/shoots/locate.h"

void location_print(const struct context *ctx, const struct site_options *options,
                    const struct location *location);
