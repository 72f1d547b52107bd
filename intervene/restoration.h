/* Whether and how an address that a record gave back can be had again. Pure. */
#pragma once

#include "inspect/dossier.h"

/* The write that is to be made up for. */
struct loss {
    const struct record *record;
    const struct resource_entry *entry;
};

enum remedy {
    REMEDY_ALLOCATE,
    REMEDY_RETAG,
    REMEDY_NONE, /* it is already as a restore would leave it */
};

struct restoration {
    enum remedy remedy;
    struct metal_ip wanted;
};

/* The newest free or untag of `id` in the cluster's records. One that is known to have been sent
 * wins over one that was only planned. */
MUST_CHECK bool loss_find(struct arena *arena, struct records records, const char *id,
                          struct loss *loss, struct error *err);
/* `today` is NULL if nobody has the address. `network` is the operator's word, and may be empty. */
MUST_CHECK bool restoration_plan(struct arena *arena, struct loss loss, const char *network,
                                 const struct metal_ip *today, struct restoration *restoration,
                                 struct error *err);
