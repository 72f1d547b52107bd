/* An audit's CSV or JSON, as it comes back from a person and their spreadsheet. Pure. */
#pragma once

#include "inspect/audit/row.h"

struct reviewed_row {
    const char *place; /* "line 7", or in JSON "item 6" */
    const char *project, *id, *allocation;
    const char *cluster, *verdict; /* may be empty */
    enum audit_action action;
};

struct reviewed_rows {
    VECTOR_OF(struct reviewed_row);
};

/* Addresses get their one spelling. Fails, naming the place, at the first cell that cannot be what
 * an audit wrote or a person meant. */
MUST_CHECK bool reviewed_parse(struct arena *arena, const char *text, struct reviewed_rows *rows,
                               struct error *err);
/* Of the rows that write. */
struct strings reviewed_projects(struct arena *arena, struct reviewed_rows rows);
