/* Whether an OrphanRule is valid, by the rules of its CRD and of the collector. Pure. */
#pragma once

#include "policy/problems.h"

struct policy_problems orphan_rule_check(struct arena *arena, const json *object);
