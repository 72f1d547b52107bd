/* Checks the TeardownPolicies and OrphanRules in a file, by themselves or for one cluster. */
#pragma once

#include "inspect/preflight/preflight.h"

struct remark {
    enum {
        REMARK_VALID,
        REMARK_NOTE,
        REMARK_WARNING,
        REMARK_PROBLEM
    } kind;
    const char *text; /* "<file>:<line>: ..." */
};

struct review {
    struct arena *arena;
    const char *file; /* as it is shown */
    const char *text;
    struct preflight *preflight; /* NULL without a cluster */
    size_t objects, problems;
    struct {
        VECTOR_OF(struct remark);
    } remarks;
};

/* "-" is standard input. Fails if there is a problem or nothing to check; `review` is set all the
 * same. `preflight` may be NULL. */
MUST_CHECK bool review_policies(struct arena *arena, const char *path, struct preflight *preflight,
                                struct review *review, struct error *err);
