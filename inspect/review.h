/* Checks the TeardownPolicies in a file, with no cluster at hand. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct remark {
    enum {
        REMARK_VALID,
        REMARK_WARNING,
        REMARK_PROBLEM
    } kind;
    const char *text; /* "<file>:<line>: ..." */
};

struct review {
    struct arena *arena;
    const char *file; /* as it is shown */
    const char *text;
    size_t policies, problems;
    struct {
        VECTOR_OF(struct remark);
    } remarks;
};

/* "-" is standard input. Fails if there is a problem or no policy; `review` is set all the same. */
MUST_CHECK bool review_policies(struct arena *arena, const char *path, struct review *review,
                                struct error *err);
