/* What each cluster id claims in a project. Only reads. */
#pragma once

#include "inspect/claims.h"
#include "inspect/garden.h"

struct claimed {
    enum item_kind kind;
    const char *id;
    millis created; /* 0 if unknown */
};

struct claim_group {
    const struct claimant *claimant;
    const char *garden; /* NULL unless a garden was named */
    millis oldest;
    size_t ips;
    struct {
        VECTOR_OF(struct claimed);
    } resources;
};

struct claim_groups {
    VECTOR_OF(struct claim_group);
};

/* Pure. An id that is not here also gets what its release would touch without a claim. `garden` may
 * be NULL. */
struct claim_groups orphans_group(struct arena *arena, const struct lookup *lookup,
                                  const struct garden *garden);
/* The public form. */
json *orphans_encode(const struct site *site, const char *project, struct claim_groups groups);
