/* From a name to the site that has the cluster, by way of the garden if that is where we are. Only
 * reads; everything lives in the context's arena. */
#pragma once

#include "inspect/shoots/report.h"

struct location {
    struct site *site; /* NULL if only the garden has it; its options name its context */
    struct entry entry;
    const struct shoot_report *shoot; /* NULL unless the garden has it */
    struct strings misses;            /* why each site that was tried is not the one */
};

/* A Shoot is looked for by its UID at each --site, in the context named as its seed, and here. Any
 * other name is looked for here, and then at each --site. */
MUST_CHECK bool locate(const struct context *ctx, const struct site_options *options,
                       const char *name, struct location *location, struct error *err);

/* These two are for a location without a site. The command is NULL if the Shoot has no seed. */
const char *location_command(struct arena *arena, const struct site_options *options,
                             const struct location *location);
/* The public form, which shares its first fields with an explanation's. */
json *location_encode(struct arena *arena, const struct site_options *options,
                      const struct location *location);
