/* A policy step as a Teardown record keeps it: its definition when the deletion began, and how far
 * it has come. Pure. */
#pragma once

#include "policy/step.h"

/* The names are public: they appear in records. */
enum step_state {
    STEP_PENDING,
    STEP_RUNNING,
    STEP_FAILING, /* it has failed or timed out, and blocks until it passes or is skipped */
    STEP_SUCCEEDED,
    STEP_FAILED, /* and its policy said to continue */
    STEP_MISSED, /* its time had passed, or the deletion was forced */
    STEP_SKIPPED,
};

struct frozen_step {
    const char *id; /* POLICY/STEP */
    enum step_phase phase;
    bool for_one_cluster;
    const json *definition;
    const char *reload; /* the request that brought it in, which sets its objects apart; or empty */

    enum step_state state;
    const char *message;
    millis started, finished;
    json *memory;

    bool is_news;                /* it finished in this attempt */
    struct step_preview preview; /* what it would act on; set only in a survey */
};

struct frozen_steps {
    VECTOR_OF(struct frozen_step);
};

/* The latest reload of the policies. */
struct step_reload {
    const char *request; /* the annotation's value; empty if there was none */
    millis at;
    const char *message; /* what changed */
};

struct step_reload step_reload_decode(struct arena *arena, const json *status);
void step_reload_encode(struct step_reload reload, json *status);

const char *step_state_name(enum step_state state);
bool step_is_finished(const struct frozen_step *step);
/* NULL if none has this id. */
const struct frozen_step *frozen_steps_find(struct frozen_steps steps, const char *id);
/* The first unfinished step of the phase, or NULL. */
const struct frozen_step *frozen_steps_next(struct frozen_steps steps, enum step_phase phase);
/* The id and the definition: another text is another step. */
const char *step_signature(struct arena *arena, const struct frozen_step *step);

/* The result is a copy. */
struct frozen_steps frozen_steps_decode(struct arena *arena, const json *list);
void frozen_steps_encode(struct frozen_steps steps, json *list);
