/* What a preflight found, as it is shown and saved. Pure. */
#pragma once

#include "base/format/json.h"

enum finding_kind {
    FINDING_PROBLEM,
    FINDING_UNCHECKED, /* it could not be asked, which is no problem */
    FINDING_NOTE,
};

struct finding {
    enum finding_kind kind;
    const char *subject; /* a step's id, or a rule's name */
    const char *message;
};

struct findings {
    VECTOR_OF(struct finding);
};

struct preflight_report {
    struct findings findings;
    struct strings missing_rules; /* what the controller lacks, as entries of rbac.extraRules */
};

bool preflight_has_problem(const struct preflight_report *report);
void preflight_encode(const struct preflight_report *report, json *object);
/* The result is a copy. */
struct preflight_report preflight_decode(struct arena *arena, const json *object);
