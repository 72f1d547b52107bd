/* What an audit says about one resource. The names and columns are public. Pure. */
#pragma once

#include "actuator/record/record.h"

/* In the order of the table. */
enum audit_verdict {
    AUDIT_DEAD,
    AUDIT_UNKNOWN,
    AUDIT_UNCLAIMED,
    AUDIT_LIVE,
    AUDIT_VERDICT_COUNT,
};

enum audit_kind {
    AUDIT_MACHINE,
    AUDIT_FIREWALL,
    AUDIT_IP,
    AUDIT_NETWORK,
    AUDIT_STRANDED,
    AUDIT_KIND_COUNT,
};

enum audit_action {
    AUDIT_KEEP,
    AUDIT_MANUAL,
    AUDIT_REVIEW,
    AUDIT_FREE, /* this and the next two write */
    AUDIT_UNTAG,
    AUDIT_RELEASE,
    AUDIT_ACTION_COUNT,
};

/* How to write a row: as which cluster, and what must go first. Rows share one. */
struct audit_basis {
    struct target target; /* without skips; its aliases include the dead clusters that share */
    const struct metal_machine *machine;  /* one that is still allocated, or NULL */
    const struct record *being_collected; /* the record by which the collector has it, or NULL */
};

struct audit_row {
    const char *project, *cluster; /* several ids are joined by commas */
    enum audit_verdict verdict;
    enum audit_kind kind;
    enum audit_action action;
    const char *id, *allocation, *name;
    millis created;
    const char *reason, *evidence, *command;
    const struct audit_basis *basis; /* set if the action writes */
};

struct audit_rows {
    VECTOR_OF(struct audit_row);
};

const char *audit_verdict_name(enum audit_verdict verdict);
const char *audit_kind_name(enum audit_kind kind);
const char *audit_action_name(enum audit_action action);
/* In any letter case. AUDIT_ACTION_COUNT if it is none. */
enum audit_action audit_action_from_name(const char *name);
bool audit_action_writes(enum audit_action action);
/* AUDIT_KEEP for all that do not write. */
enum audit_action audit_action_of(enum action action);

struct strings audit_columns(void);
/* One for each column. */
struct strings audit_row_cells(struct arena *arena, const struct audit_row *row);
json *audit_row_encode(struct arena *arena, const struct audit_row *row);
/* By project, verdict, cluster, kind and id. */
void audit_rows_sort(struct audit_rows rows);
