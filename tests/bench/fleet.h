/* Shoots by the thousand, in several projects and of a chosen size. The results work with the moves
 * in tests/support/shoot.h. On the benchmark's thread. */
#pragma once

#include "tests/support/shoot.h"

struct fleet_options {
    int projects;         /* shoots take turns; each project has an external network of its own */
    bool has_one_network; /* all projects use the first one's instead */
    int service_ips, egress_ips;
    int cluster_bytes; /* the least size of the Cluster as JSON */
    bool is_new;       /* as in shoot_options */
    bool is_bare;      /* no Secret, no webhooks, nothing in metal-api: it cannot be torn down */
};

struct fleet {
    VECTOR_OF(struct shoot *);
};

struct fleet add_fleet(struct world *world, int count, struct fleet_options options);
/* Ephemeral addresses of other clusters, in the first project, of about 400 bytes each in a list.
 * Returns one of them. */
const char *add_foreign_ips(struct world *world, int count);

/* Deletes the Infrastructures. Returns the milliseconds until a watch has seen the last one go. */
double time_deletion(struct world *world, struct fleet fleet);
