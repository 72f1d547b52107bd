/* Shell completion. The scripts only relay: every answer comes from the tables of verbs and flags,
 * in the format that kubectl expects of a plugin. */
#pragma once

#include "cmd/kubectl-teardown/verb.h"

#define COMPLETE_REQUEST "__complete"

/* Prints the candidates for the last of `words`, as "word<TAB>description" lines, and then
 * ":<directive>". It never fails: what cannot be read is not offered. */
void completion_answer(const struct context *ctx, struct strings words);
