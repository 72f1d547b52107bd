/* Help, from the tables of verbs and flags. */
#pragma once

#include "cmd/kubectl-teardown/verb.h"

/* For the whole program if `verb` is NULL. */
void help_print(const struct verb *verb);
