/* Reading the plain fields of a scaleDown or a sweep. Each error is ERROR_INVALID and starts with
 * the field's name. Pure. */
#pragma once

#include "policy/step.h"

MUST_CHECK bool action_check_known(const json *spec, struct strings known, struct error *err);
/* With its variables replaced. An optional field that is absent reads as "". */
MUST_CHECK bool action_read_text(struct arena *arena, const json *spec,
                                 const struct step_scope *scope, const char *field,
                                 enum json_presence presence, const char **text, struct error *err);
/* Passes for a step that its policy or its place in the workload cluster ties already. */
MUST_CHECK bool action_check_tie(const struct step *step, const struct step_scope *scope,
                                 struct strings narrowing, struct error *err);
