/* Whether each cluster of a site would delete cleanly today: `plan --all`. It writes nothing. */
#pragma once

#include "inspect/outlook/stock.h"
#include "inspect/snapshot/snapshot.h"

/* The names are public: they appear in JSON output. */
enum prospect {
    PROSPECT_CLEAN,
    PROSPECT_BLOCKED,
    PROSPECT_UNKNOWN, /* too little could be read */
    PROSPECT_NONE,    /* it is moving, or no longer has our finalizer */
    PROSPECT_COUNT,
};

struct stock_comparison {
    enum {
        STOCK_NOT_INVOLVED, /* it would not delete this cluster */
        STOCK_NOT_COMPARED, /* too little could be read */
        STOCK_COMPARED,
    } state;
    struct stock_differences differences;
};

struct outlook {
    const char *key, *short_name, *cluster_id, *project_id;
    enum standing standing;
    enum prospect prospect;
    size_t writes;            /* to metal-api, that the plan could make */
    struct blockers blockers; /* also steps that would fail, and why a prospect is unknown */
    struct stock_comparison stock;
};

struct outlooks {
    VECTOR_OF(struct outlook);
    bool saw_all_clusters;
};

/* Of the clusters in --namespace, by key. Warnings go to the site's `unread`. Fails only if it is
 * interrupted. */
MUST_CHECK bool outlooks_take(struct site *site, struct outlooks *outlooks, struct error *err);
size_t outlooks_count(struct outlooks outlooks, enum prospect prospect);
const char *prospect_name(enum prospect prospect);
/* Pure. */
struct stock_comparison snapshot_compare_stock(struct arena *arena, const struct snapshot *snapshot,
                                               const struct plan *plan);
/* The public forms. The first adds to an object. */
void stock_comparison_encode(const struct stock_comparison *comparison, json *object);
json *outlooks_encode(const struct site *site, struct outlooks outlooks, bool with_stock);
