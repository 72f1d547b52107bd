#pragma once

#include "base/text.h"

/* The words, shell-quoted where they need it. */
char *shell_command(struct arena *arena, struct strings words);
