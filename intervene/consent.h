/* A write gate for what an operator agreed to. It permits a write only if that is listed and the
 * lease, if any, is held. It lives in its arena, and serves one thread. */
#pragma once

#include "actuator/survey.h"
#include "controller/leader.h"

struct consent {
    struct write_gate gate;
    struct write_intents writes; /* one without an id stands for any of its kind and namespace */
    struct leader *leader;       /* NULL for writes that need no lease */
    bool was_exceeded;           /* it has stopped a write for not being listed */
    struct {
        VECTOR_OF(struct step_consent *);
    } steps;
};

/* What the plan writes to metal-api; for an address, on this allocation only. */
struct write_intents consent_writes_of(struct arena *arena, const struct plan *plan);
struct consent *consent_new(struct arena *arena, struct write_intents writes);
/* The plan and the steps as they were shown, and what a teardown writes about itself. A sweep may
 * delete only what its preview found; the objects of other steps are in their definition. */
struct consent *consent_to_teardown(struct arena *arena, const struct cluster *cluster,
                                    const struct survey *shown);
