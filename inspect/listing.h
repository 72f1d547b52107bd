/* The rows of `list`: each cluster with the one cause that best says where its deletion stands.
 * metal-api is never asked. */
#pragma once

#include "inspect/roster.h"

struct listed {
    struct roster_entry entry;
    const char *cause, *message; /* empty if there is nothing to say */
    const char *culprit;         /* the blocker's holder, else its resource; may be empty */
    bool is_blocked;
};

struct listing {
    VECTOR_OF(struct listed);
};

/* All clusters: those being deleted, longest first, then the live and then the deleted ones.
 * Warnings go to the site's `unread`. */
struct listing listing_take(struct site *site);
/* The standing's name, or "Deleted". */
const char *listed_state(const struct listed *row);
/* The public form. */
json *listed_encode(struct arena *arena, const struct listed *row);
