/* All that a site has on record about one cluster id: its teardowns, and the cleanups after them.
 * Only reads. */
#pragma once

#include "inspect/roster.h"

struct dossier {
    struct entry entry;     /* has a provider only if the cluster is still here */
    struct records records; /* the oldest first */
    struct records others;  /* those of all other clusters */
    const char *named;      /* set if the name was one record's */
};

/* `name` is as for site_find(). If it leads to a live cluster without a record, an earlier cluster
 * of that name is meant. Fails unless the records can be listed. */
MUST_CHECK bool dossier_open(struct site *site, const char *name, struct dossier *dossier,
                             struct error *err);
/* The first of `records` that skips `id`, or NULL. */
const struct record *records_find_skip(struct records records, const char *id);
