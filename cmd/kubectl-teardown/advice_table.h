/* The words of the advice, apart from the code that fills them in. */
#pragma once

#include "actuator/blocker.h"
#include "actuator/verdict.h"

#define MOST_STEPS 4

enum step_trait {
    STEP_DESTROYS = 1 << 0,
    STEP_IN_OUR_TURN = 1 << 1,
    STEP_IF_LOCKED = 1 << 2,
};

/* `command` is words separated by spaces. The first may be "teardown" (this plugin), "kubectl"
 * (this cluster) or "garden" (kubectl, for another cluster). A word in braces is filled in: see
 * expand() in advice.c. */
struct step_template {
    const char *purpose, *command;
    unsigned traits;
};

struct advice_template {
    const char *waiting;
    struct step_template steps[MOST_STEPS];
};

const struct advice_template *advice_template_for_cause(enum cause cause);
const struct advice_template *advice_template_for_denied_step(bool in_workload);
const struct advice_template *advice_template_for_leftover(enum item_kind kind);
