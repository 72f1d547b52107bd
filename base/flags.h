/* Command-line flags from a table, spelled as Go programs and kubectl take them: --name=value,
 * --name value, -n value, -nvalue, and --name or --name=false for a switch. Short switches may be
 * joined, as in -Aw. Flags and operands may mix; "--" ends the flags. */
#pragma once

#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"

/* Help is wrapped to this many columns when it is printed, so write it without line breaks. */
#define HELP_WIDTH 80

/* Exactly one destination is set. What it holds beforehand is the default. */
struct flag {
    const char *name;
    char letter;
    const char *help;
    bool *boolean;
    const char **text;
    millis *duration;
    int64_t *integer;
    struct strings *list; /* gains a value each time that the flag is given */
};

struct flags {
    VECTOR_OF(struct flag);
};

MUST_CHECK bool flags_parse(struct arena *arena, struct flags flags, struct strings arguments,
                            struct strings *operands, struct error *err);
/* As "-n, --namespace string". */
const char *flag_spelling(struct arena *arena, const struct flag *flag);
/* Call these two before flags_parse() has replaced the defaults, or on a fresh table. The default
 * is empty if there is none to show. */
const char *flag_default(struct arena *arena, const struct flag *flag);
void flags_print(FILE *out, struct flags flags);
/* The arguments after the program's name. */
struct strings flags_arguments(struct arena *arena, int argc, char **argv);
