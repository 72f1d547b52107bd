/* The end of the log of a hook that failed. */
#pragma once

#include "policy/hooks/internal.h"

/* A clause for the failure's message. If there is no log to be had, it says why. */
const char *hook_log_clause(const struct step_run *run, enum hook_role role, const json *live);
