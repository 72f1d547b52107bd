/* Closing Abandoned records whose leftovers are meant to stay. */
#pragma once

#include "inspect/dossier.h"

/* Dismisses the record that was named, or else all Abandoned ones of the cluster. Even if it fails,
 * `dismissed` gets those that now are; one that already was keeps its first reason. */
MUST_CHECK bool dismiss(const struct site *site, const struct dossier *dossier, const char *reason,
                        struct records *dismissed, struct error *err);
