/* Private to policy/. */
#pragma once

#include "kubeclient/selector.h"
#include "policy/step.h"

/* action_fields.c: Reading the plain fields of a scaleDown or a sweep. Each error is ERROR_INVALID
 * and starts with the field's name. Pure. */

MUST_CHECK bool action_check_known(const json *spec, struct strings known, struct error *err);
/* With its variables replaced. An optional field that is absent reads as "". */
MUST_CHECK bool action_read_text(struct arena *arena, const json *spec,
                                 const struct step_scope *scope, const char *field,
                                 enum json_presence presence, const char **text, struct error *err);
/* Passes for a step that its policy or its place in the workload cluster ties already. */
MUST_CHECK bool action_check_tie(const struct step *step, const struct step_scope *scope,
                                 struct strings narrowing, struct error *err);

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

/* Refuses a sweep that selects everything or is not tied to one cluster. The error starts with the
 * field's name. */
MUST_CHECK bool sweep_filter_read(struct arena *arena, const struct step *step,
                                  const struct step_scope *scope, struct sweep_filter *filter,
                                  struct error *err);
/* An absent field matches nothing, not even "". */
bool sweep_filter_matches(const struct sweep_filter *filter, const json *object);
bool sweep_filter_reads_only_metadata(const struct sweep_filter *filter);
