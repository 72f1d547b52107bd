/* `apply`: gives back what a reviewed audit lists, as far as a fresh audit agrees. */
#pragma once

#include "inspect/audit/audit.h"
#include "intervene/cleanup/match.h"

struct cleanup {
    struct reviewed_rows reviewed;
    struct audit audit;
    struct cleanup_rows rows;
    struct strings records;  /* those that it wrote */
    struct strings warnings; /* of the writes */
};

MUST_CHECK bool cleanup_read(struct arena *arena, const char *path, struct cleanup *cleanup,
                             struct error *err);
/* Audits the file's projects afresh and matches the rows. Only reads, and fails unless every source
 * could be read. `cleanup` must stay in place. */
MUST_CHECK bool cleanup_examine(const struct context *ctx, struct audit_request request,
                                struct cleanup *cleanup, struct error *err);
/* Writes the rows that are due, addresses before networks. Afterwards none is. */
void cleanup_write(struct cleanup *cleanup, const char *reason, void (*progress)(const char *line));
