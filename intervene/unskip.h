/* Taking a skip back, in a teardown that is open or has ended. */
#pragma once

#include "inspect/dossier.h"
#include "intervene/deletion.h"

/* Who gives the resource back now. */
enum successor {
    SUCCESSOR_TEARDOWN,
    SUCCESSOR_COLLECTOR,
    SUCCESSOR_NOBODY, /* no record of the cluster is both open and evidence */
};

/* Takes the skip out of all the cluster's records, which are brought up to date, and out of the
 * copy on its source object. An open teardown is woken. */
MUST_CHECK bool unskip(struct site *site, const struct listener *listener, struct dossier *dossier,
                       const char *id, enum successor *successor, struct error *err);
