/* What is both in a reviewed file and in a fresh audit, and so may be written. Pure. */
#pragma once

#include "inspect/audit/landscape.h"
#include "intervene/cleanup/reviewed.h"

/* The names are public. */
enum cleanup_outcome {
    CLEANUP_DUE, /* nothing speaks against writing it */
    CLEANUP_DONE,
    CLEANUP_GONE,    /* there was nothing left to do */
    CLEANUP_REFUSED, /* the fresh audit does not say the same */
    CLEANUP_LEFT,    /* something is in the way, or the write failed */
    CLEANUP_OUTCOME_COUNT,
};

struct cleanup_row {
    struct reviewed_row reviewed;
    enum cleanup_outcome outcome;
    const char *message;
    const struct audit_row *audited; /* NULL if the audit has no such row */
    const struct metal_ip *ip;       /* NULL unless the address is allocated in these projects */
    const struct record *record;     /* of an earlier run that left it unsettled, or NULL */
    bool is_unseen; /* CLEANUP_GONE only because these projects lack it; another may have it */
};

struct cleanup_rows {
    VECTOR_OF(struct cleanup_row);
};

struct fresh_audit {
    const struct landscape *landscape;
    struct audit_rows rows;
    struct records records;
    millis now;
};

/* One for each resource that the file would write, in its order. */
struct cleanup_rows cleanup_match(struct arena *arena, struct reviewed_rows reviewed,
                                  struct fresh_audit audit);
/* Leaves what is due in `rows`, and was not in an earlier match of the same file. */
void cleanup_limit_to(struct cleanup_rows rows, struct cleanup_rows shown);
const char *cleanup_outcome_name(enum cleanup_outcome outcome);
size_t cleanup_count(struct cleanup_rows rows, enum cleanup_outcome outcome);
