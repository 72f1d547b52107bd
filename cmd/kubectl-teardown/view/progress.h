/* What the verbs that write say while they work, and at the end. */
#pragma once

#include "cmd/kubectl-teardown/verb.h"
#include "intervene/progress.h"

extern const struct listener terminal_listener;

/* How it ended and what it left, or what blocks it. Returns EXIT_FINE or EXIT_BLOCKED. */
enum exit_status progress_conclude(const struct deletion *deletion,
                                   const struct progress *progress);
