/* What the annotations of Helm, Argo CD and its Hanzo fork say about a hook. Pure. */
#pragma once

#include "policy/step.h"

struct hook_rules {
    int64_t weight;
    bool runs_alone; /* Helm starts one hook at a time, and Argo CD a whole wave */
    bool replaces, deleted_on_success, deleted_on_failure;
};

bool hook_is_for_phase(const json *object, enum step_phase phase);
MUST_CHECK bool hook_rules_read(const json *object, struct hook_rules *rules, struct error *err);
/* The annotations that mark a hook for this phase, for a message. */
const char *hook_marks(struct arena *arena, enum step_phase phase);
