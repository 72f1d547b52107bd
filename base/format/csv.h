/* CSV that survives a spreadsheet. Pure. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* One line, by RFC 4180. A cell that a spreadsheet would run as a formula gets a leading '. */
void csv_add_row(struct buffer *out, struct strings cells);

struct csv_row {
    int line;             /* where it starts, from 1 */
    struct strings cells; /* trimmed, without that ', and in the order of the wanted columns */
};

struct csv_rows {
    VECTOR_OF(struct csv_row);
};

/* The header is the first line that has the first `required` of `columns`, in any case and order,
 * and it tells whether commas, semicolons or tabs separate. What stands above it, other columns,
 * and rows that are empty in all wanted columns are passed over. Errors start with the line. */
MUST_CHECK bool csv_read(struct arena *arena, const char *text, struct strings columns,
                         size_t required, struct csv_rows *rows, struct error *err);
