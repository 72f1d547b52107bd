/* The half of a rule's pass that only reads: which dependents the lists say to adopt or delete. */
#pragma once

#include "base/map.h"
#include "policy/orphans/rule.h"

/* Set the first two, call the functions in order, and end with map_done() on `owners`. */
struct orphan_search {
    struct kube_client *kube;
    const struct orphan_rule *rule;
    const struct kube_resource *kind, *owner_kind;
    struct map owners;
};

struct candidate {
    struct dependent dependent;
    const json *missing_labels;
    enum dependent_verdict verdict;
};

struct candidates {
    VECTOR_OF(struct candidate);
};

/* A kind that is not installed is ERROR_NOT_FOUND, and a rule that cannot work is ERROR_INVALID. */
MUST_CHECK bool orphan_search_kinds(const struct context *ctx, struct orphan_search *search,
                                    struct error *err);
MUST_CHECK bool orphan_search_owners(const struct context *ctx, struct orphan_search *search,
                                     struct error *err);
MUST_CHECK bool orphan_search_candidates(const struct context *ctx,
                                         const struct orphan_search *search, bool legacy,
                                         struct candidates *found, struct error *err);
/* As the list of owners had it. */
struct dependent_owner orphan_search_owner_of(const struct orphan_search *search,
                                              const struct dependent *dependent);
/* `object` is NULL if it is absent. */
struct dependent_owner dependent_owner_read(struct arena *arena, const json *object);
