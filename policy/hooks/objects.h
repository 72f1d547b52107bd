/* One hook's object in the cluster, and what the step's memory notes about it.
 *
 * An object that bears another step's tracking label is never written to, and every write to an
 * existing object names its UID. All hooks here have been placed. */
#pragma once

#include "policy/hooks/manifests.h"

struct hook_note {
    const char *uid;  /* of the object that this try created; empty before that */
    int64_t failures; /* numbers the tries */
    bool succeeded;
};

struct hook_note hook_note_read(const struct step_run *run, const struct hook *hook);
void hook_note_write(const struct step_run *run, const struct hook *hook, struct hook_note note);

/* *live is NULL if there is no object of that name. */
MUST_CHECK bool hook_find(const struct step_run *run, const struct hook *hook, const json **live,
                          struct error *err);
/* Brings about this try's object and saves its UID. *live is what hook_find() gave, and if the
 * result is STEP_IS_DONE it is now that object. */
MUST_CHECK bool hook_start(const struct step_run *run, const struct hook *hook, const json **live,
                           struct step_result *result, struct error *err);

/* Both leave alone an object that is not this step's. */
MUST_CHECK bool hook_remove(const struct step_run *run, const struct hook *hook, struct error *err);
/* Takes the tracking label off an object that is to stay, so that no later step waits for it. */
MUST_CHECK bool hook_let_go(const struct step_run *run, const struct hook *hook, struct error *err);
