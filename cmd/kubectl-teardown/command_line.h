/* From arguments to a verb and its invocation. Flags may stand before or after the verb, so a
 * flag's name means the same for every verb that takes it. */
#pragma once

#include "base/flags.h"
#include "cmd/kubectl-teardown/verb.h"

#define EVERY_FLAG_GROUP (~0U)

struct command_line {
    const struct verb *verb; /* NULL if none was named */
    struct invocation invocation;
    const char *output_name, *request_timeout;
    bool help, version, all_namespaces;
};

/* Resets `line` to the defaults, and returns the flags of these groups, which point into it. */
struct flags command_line_flags(struct arena *arena, struct command_line *line, unsigned groups);
/* The values that -o takes for a verb with these groups. */
struct strings output_format_names(unsigned groups);

/* Leaves the invocation's context unset. On failure `line->verb` is set if it is known. */
MUST_CHECK bool command_line_parse(struct arena *arena, struct strings arguments,
                                   struct command_line *line, struct error *err);

/* Help, from the tables of verbs and flags. For the whole program if `verb` is NULL. */
void help_print(const struct verb *verb);

/* Shell completion. The scripts only relay: every answer comes from the tables of verbs and flags,
 * in the format that kubectl expects of a plugin. */
#define COMPLETE_REQUEST "__complete"

/* Prints the candidates for the last of `words`, as "word<TAB>description" lines, and then
 * ":<directive>". It never fails: what cannot be read is not offered. */
void completion_answer(const struct context *ctx, struct strings words);
