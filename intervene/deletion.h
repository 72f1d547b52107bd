/* A cluster whose teardown is due, as the verbs that write see it. It lives in the context's
 * arena. */
#pragma once

#include "actuator/survey.h"
#include "inspect/site.h"

/* Hears what cannot wait until a call returns. */
struct listener {
    void (*warn)(struct strings warnings);
    void (*wait)(const char *why);
    void (*progress)(const char *line);
};

struct deletion {
    const struct listener *listener; /* set by the caller, before it opens the deletion */
    struct site *site;
    struct provider *provider;
    const char *key; /* namespace/name */
    struct cluster cluster;
    bool may_be_awaited;
    bool reloads_policies; /* set by the caller: waking the controller asks for that too */
};

/* Refuses, saying why, unless the cluster stands at STANDING_DELETING and no other controller
 * is in charge. */
MUST_CHECK bool deletion_open(const struct context *ctx, const struct site_options *options,
                              const char *name, struct deletion *deletion, struct error *err);
/* Also accepts STANDING_AWAITED, for as long as a pre-delete step is unfinished or, for a
 * reload, once the steps are frozen. */
MUST_CHECK bool deletion_open_for_steps(const struct context *ctx,
                                        const struct site_options *options, const char *name,
                                        struct deletion *deletion, struct error *err);
/* Reads the cluster again. Refuses as deletion_open() does, and if it is now another object. */
MUST_CHECK bool deletion_refresh(struct deletion *deletion, struct error *err);
MUST_CHECK bool deletion_check_not_held(const struct deletion *deletion, struct error *err);

/* Takes a survey, and warns about what it could not read. */
struct survey deletion_survey(const struct deletion *deletion);

/* Abandoning overrides a failed cluster, but not a pause. */
MUST_CHECK bool deletion_check_can_be_forced(const struct deletion *deletion, struct error *err);
/* Checks again, and marks the cluster for any controller to force. */
MUST_CHECK bool deletion_abandon(struct deletion *deletion, const char *reason, struct error *err);
/* Asks the controller for an attempt, and warns if none will come of it. */
MUST_CHECK bool deletion_wake_controller(struct deletion *deletion, struct error *err);

/* Trims the reason for a skip or for abandoning, which must not be empty. */
MUST_CHECK bool deletion_check_reason(struct arena *arena, const char **reason, struct error *err);
