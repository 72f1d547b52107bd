/* One list of a project's addresses for several records, with only what concerns them. Most of a
 * project is other clusters'. */
#pragma once

#include "actuator/rules/inventory.h"
#include "collector/notes.h"
#include "metalclient/api.h"

struct project_addresses {
    struct metal_ips ips;

    /* Private. */
    struct metal_ip_filter filter;
    struct arena *arena;
    struct target owners;  /* has the ids of all the records */
    struct map networks;   /* of which every address is kept */
    struct map incomplete; /* networks of which an address was left out */
};

/* `notes` is not empty, and of one project. The result lives in `arena`. */
MUST_CHECK bool project_list(struct arena *arena, struct metal_client *metal, struct notes notes,
                             const struct project_addresses **project, struct error *err);
/* Whether a whole list would have given the same inventory. The notes may have lacked an id or a
 * network. */
bool project_covers(const struct project_addresses *project, const struct target *target,
                    const struct inventory *inventory);
