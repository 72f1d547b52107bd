/* Private to policy/. */
#pragma once

#include "kubeclient/selector.h"
#include "policy/step.h"

/* action_fields.c: Reading the plain fields of a scaleDown or a sweep. Each is false after it has
 * reported a problem. Pure. */

MUST_CHECK bool action_check_known(struct place spec, struct strings known);
/* With its variables replaced. An optional field that is absent reads as "". */
MUST_CHECK bool action_read_text(struct place spec, const struct step_scope *scope,
                                 const char *name, enum json_presence presence, const char **text);
/* Passes for a step that its policy or its place in the workload cluster ties already. */
MUST_CHECK bool action_check_tie(struct place spec, const struct step *step,
                                 const struct step_scope *scope, struct strings narrowing);

/* sweep_filter.c: Which objects a sweep means. Pure. */

struct field_match {
    const char *path, *value;
};

/* With its variables replaced. */
struct sweep_filter {
    const char *api_version, *kind;
    const char *namespace, *name; /* empty: any */
    struct selector labels;
    struct {
        VECTOR_OF(struct field_match);
    } fields;
};

/* Refuses a sweep that selects everything or is not tied to one cluster. */
bool sweep_filter_inspect(struct place spec, const struct step *step,
                          const struct step_scope *scope, struct sweep_filter *filter);
/* The same, with the problem as an error. */
MUST_CHECK bool sweep_filter_read(struct arena *arena, const struct step *step,
                                  const struct step_scope *scope, struct sweep_filter *filter,
                                  struct error *err);
/* An absent field matches nothing, not even "". */
bool sweep_filter_matches(const struct sweep_filter *filter, const json *object);
bool sweep_filter_reads_only_metadata(const struct sweep_filter *filter);
