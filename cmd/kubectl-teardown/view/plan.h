/* A plan as people and programs read it. */
#pragma once

#include "actuator/record/step.h"
#include "actuator/rules/plan.h"
#include "cmd/kubectl-teardown/view/output.h"
#include "inspect/preflight/findings.h"

/* The table of items, what each of the plan's `steps` would act on, then the blockers. */
void plan_print(const struct plan *plan, struct frozen_steps steps, FILE *out);
/* Both print nothing if there is nothing to say, and otherwise start with an empty line. */
void preflight_print(const struct preflight_report *report, FILE *out);
void missing_rules_print(struct strings rules, FILE *out);
