/* The one cluster that a step runs for: its variables, and the rule that ties a step to it. Pure.
 */
#pragma once

#include "base/format/json.h"

struct step_scope {
    const char *name, *namespace, *id, *project; /* ${teardown.name} and so on */
    bool shares_namespace;                       /* other clusters may live in `namespace` */
};

/* Stands in for a cluster while a policy is checked by itself. The values have real lengths. */
struct step_scope scope_example(bool shares_namespace);

/* Replaces ${teardown.*}. An unknown one is ERROR_INVALID, and any other ${...} stays. */
MUST_CHECK bool scope_expand(struct arena *arena, const struct step_scope *scope, const char *text,
                             const char **expanded, struct error *err);
/* A copy in which each string value, but no key, is expanded. */
MUST_CHECK bool scope_expand_tree(struct arena *arena, const struct step_scope *scope,
                                  const json *tree, json **expanded, struct error *err);

/* Whether something in the management cluster is tied to this cluster. All is as written, before
 * expansion. `namespace` is empty for what is cluster-scoped or in all namespaces. `narrowing`
 * holds the values that an object must equal: its name, or the right side of a selector's or
 * match's "=". If it is not tied, `err` says how to tie it. */
MUST_CHECK bool scope_check_tie(const struct step_scope *scope, const char *namespace,
                                struct strings narrowing, struct error *err);
