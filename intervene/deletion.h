/* A cluster whose teardown is due, as the verbs that write see it. It lives in the invocation's
 * arena. */
#pragma once

#include "actuator/survey.h"
#include "cmd/kubectl-teardown/verb.h"

struct deletion {
    struct site *site;
    struct provider *provider;
    const char *key; /* namespace/name */
    struct cluster cluster;
    bool may_be_awaited;
};

/* For the first operand. Refuses, saying why, unless the cluster stands at STANDING_DELETING. */
MUST_CHECK bool deletion_open(const struct invocation *invocation, struct deletion *deletion,
                              struct error *err);
/* Also accepts STANDING_AWAITED, for as long as a pre-delete step is unfinished. */
MUST_CHECK bool deletion_open_for_steps(const struct invocation *invocation,
                                        struct deletion *deletion, struct error *err);
/* Reads the cluster again. Refuses as deletion_open() does, and if it is now another object. */
MUST_CHECK bool deletion_refresh(struct deletion *deletion, struct error *err);
MUST_CHECK bool deletion_check_not_held(const struct deletion *deletion, struct error *err);

/* Takes a survey, and warns about what it could not read. */
struct survey deletion_survey(const struct deletion *deletion);

MUST_CHECK bool deletion_annotate(struct deletion *deletion, const char *key, const char *value,
                                  struct error *err);
/* Asks the controller for an attempt, and warns if none will come of it. */
MUST_CHECK bool deletion_wake_controller(struct deletion *deletion, struct error *err);

/* The trimmed --reason, which must not be empty. */
MUST_CHECK bool require_reason(const struct invocation *invocation, const char **reason,
                               struct error *err);
