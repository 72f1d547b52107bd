/* Several sites and gardens, as --site and --garden name them. Only reads; everything lives in the
 * context's arena. */
#pragma once

#include "inspect/garden.h"

struct fleet_site {
    const char *name;  /* its context, or else its server */
    struct site *site; /* NULL if it could not be opened */
    struct roster roster;
    bool is_whole; /* all its clusters and records were listed */
};

struct fleet {
    struct {
        VECTOR_OF(struct fleet_site);
    } sites;
    struct {
        VECTOR_OF(struct garden);
    } gardens;
    struct strings unread; /* sentences, each of which names its site or garden */
};

/* Without --site, the current context. `ctx` must outlive the fleet. */
struct fleet fleet_open_sites(const struct context *ctx, const struct site_options *options);
/* Call it after reading metal-api, so that a shoot created in between is not called absent. */
void fleet_read_gardens(const struct context *ctx, const struct site_options *options,
                        struct fleet *fleet);
