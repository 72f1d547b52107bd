/* Everything that reaches the terminal. Text from outside is printed as text: these functions
 * escape every control character. */
#pragma once

#include <stdio.h>

#include "base/format/json.h"
#include "cmd/kubectl-teardown/verb.h"

enum colour {
    COLOUR_NONE,
    COLOUR_BOLD,
    COLOUR_DIM,
    COLOUR_GOOD,
    COLOUR_WARNING,
    COLOUR_BAD,
};

/* One line, with a newline added. Colour is used only on a terminal, and never with NO_COLOR. */
PRINTF_LIKE(3, 4) void print_line(FILE *out, enum colour colour, const char *format, ...);
/* "Warning: ..." on standard error, for each. */
void print_warnings(struct strings warnings);
/* For OUTPUT_JSON and OUTPUT_YAML: prints `value` and returns true. Otherwise does nothing. */
bool print_structured(enum output_format format, const json *value);
/* For a document too long to be one tree: prints each element of its "items" as it comes, and then
 * the members of `rest`, which must have one. `count` is how many came before. */
void print_structured_item(enum output_format format, size_t count, const json *item);
void print_structured_rest(enum output_format format, size_t count, const json *rest);

struct table;

struct table *table_new(struct arena *arena, struct strings headings);
/* Copies the cells. An empty one shows as "<none>". */
void table_add(struct table *table, enum colour colour, struct strings cells);
void table_print(const struct table *table, FILE *out);
/* For a table too long to keep: make room for each row, print the table, then print each row. */
void table_make_room(struct table *table, struct strings cells);
void table_print_row(const struct table *table, enum colour colour, struct strings cells,
                     FILE *out);
/* Prints the rows and forgets them, so that later ones continue the table. */
void table_flush(struct table *table, FILE *out);

/* One line on standard error that the next replaces, if that is a terminal. "" clears it. */
void print_status(const char *line);

/* True with --yes. Otherwise asks on standard error and reads standard input; anything but a yes,
 * the end of input included, fails. */
MUST_CHECK bool output_confirm(const struct invocation *invocation, const char *question,
                               struct error *err);
