/* A plan as people and programs read it. */
#pragma once

#include "actuator/plan.h"
#include "cmd/kubectl-teardown/output.h"

/* The table of items, then the blockers. */
void plan_print(const struct plan *plan, FILE *out);
/* The public form: {"clusterID", "projectID", "items", "blockers"}. */
json *plan_encode(struct arena *arena, const struct target *target, const struct plan *plan);
