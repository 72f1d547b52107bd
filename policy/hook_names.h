/* The names and labels of a step's hooks, once their variables have values. Pure. */
#pragma once

#include "policy/step.h"

/* Reports each that the API server would refuse. The step must be a valid hooks step. */
void hook_names_check(struct place manifests, const struct step *step,
                      const struct step_scope *scope);
