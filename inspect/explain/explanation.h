/* Why a cluster's deletion stands where it does: a tree from the cluster down to each blocker. It
 * is a pure function of a snapshot, and points into it. */
#pragma once

#include <stdio.h>

#include "inspect/explain/advice.h"
#include "inspect/explain/blockers.h"

/* The names are public: they appear in JSON output. */
enum conclusion {
    CONCLUSION_LIVE,
    CONCLUSION_PROGRESSING,
    CONCLUSION_BLOCKED,
    CONCLUSION_UNKNOWN, /* it is our turn, and neither metal-api nor a record could be read */
    CONCLUSION_DELETED,
};

struct explanation_nodes {
    VECTOR_OF(struct explanation_node *);
};

struct explanation_node {
    const char *kind; /* "network", "ip", "machine", "cluster", "finalizer", ... */
    const char *id, *detail;
    millis created;                        /* 0 if unknown */
    const struct seen_blocker *seen;       /* only on a leaf */
    const struct resource_entry *leftover; /* likewise */
    struct advice advice;
    struct explanation_nodes children;
};

struct explanation {
    const struct snapshot *snapshot;
    const struct target *target;
    enum conclusion conclusion;
    size_t pending_writes; /* that the plan could make now */
    struct explanation_node root;
    struct strings unread;
};

/* `site` only shapes the suggested commands. */
struct explanation explanation_make(struct arena *arena, const struct site_options *site,
                                    const struct snapshot *snapshot);

/* Unless `is_wide`, advice is printed once for neighbours with the same cause. */
void explanation_print(struct arena *arena, const struct explanation *explanation, bool is_wide,
                       FILE *out);
json *explanation_encode(struct arena *arena, const struct explanation *explanation);
