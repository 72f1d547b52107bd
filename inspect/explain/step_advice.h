/* What the controller's role must gain for a policy step to pass. Pure. */
#pragma once

#include "actuator/record/step.h"

/* Entries for the chart's rbac.extraRules, as YAML, from the API server's refusal in the step's
 * message. None if the message is no such refusal. */
struct strings step_missing_rules(struct arena *arena, const struct frozen_step *step);
/* Then it acts as the user of that cluster's kubeconfig, whom the chart grants nothing. */
bool step_is_in_workload(const struct frozen_step *step);
