/* What Abandoned records have left, and what to do about it. Pure. */
#pragma once

#include "inspect/explain/advice.h"

struct leftover {
    const struct resource_entry *entry;
    const char *why;
    struct suggestions next;
};

struct follow_up {
    const struct record *record;
    const char *cluster; /* namespace/name, or the id for a cleanup */
    const char *why;
    millis since;
    struct {
        VECTOR_OF(struct leftover);
    } leftovers;
    struct suggestions next;
};

struct follow_ups {
    VECTOR_OF(struct follow_up);
};

/* One for each Abandoned record that is not dismissed, the oldest first. */
struct follow_ups follow_ups_of(struct arena *arena, const struct site_options *site,
                                struct records records);
/* The public form, as `items` of the document. */
void follow_ups_encode(struct follow_ups follow_ups, json *document);
