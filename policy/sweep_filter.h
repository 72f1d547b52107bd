/* Which objects a sweep means. Pure. */
#pragma once

#include "kubeclient/selector.h"
#include "policy/step.h"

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
