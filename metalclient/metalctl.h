/* The operator's own metal-api credentials: METAL_API_*, else what metalctl would use. */
#pragma once

#include "metalclient/access.h"

/* `config` is metalctl's file, or empty to look where metalctl does. Finding none is no error, and
 * leaves the endpoint empty: unlike metalctl, we never assume one. Nor do the file's credentials go
 * to any host but the one that it gives them. `now` is wall time. */
MUST_CHECK bool operator_access_find(struct arena *arena, const char *config, millis now,
                                     struct metal_access *access, struct error *err);
