/* A lookup across the sites and gardens that --site and --garden name. Only reads. */
#pragma once

#include "inspect/claims.h"

struct fleet_lookup {
    struct site *site; /* the one that asked metal-api; its `unread` has the warnings of all */
    struct lookup lookup;
    bool missed_a_source; /* one that a flag names */
};

/* Fails if no flag names a source, and the current context is no site. */
MUST_CHECK bool lookup_in_fleet(const struct context *ctx, const struct site_options *options,
                                struct query query, struct fleet_lookup *found, struct error *err);
