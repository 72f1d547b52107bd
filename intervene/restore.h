/* Getting an address back. Before the write, a skip goes into the cluster's records: the keep mark
 * alone would save the address, but not the cluster's tags on it. */
#pragma once

#include "intervene/restoration.h"

struct restore {
    /* Set by the caller. */
    struct site *site;
    const char *network, *reason; /* each may be empty */

    struct dossier dossier;
    struct loss loss;
    struct metal_access access;
    struct restoration plan;
};

/* Only reads. Fails, saying why, unless the address can be restored just now. */
MUST_CHECK bool restore_prepare(struct restore *restore, const char *cluster, const char *id,
                                struct error *err);
/* Looks again, and writes once. A refusal leaves the records as they were. */
MUST_CHECK bool restore_run(struct restore *restore, struct error *err);
