/* What holds a cluster up now, from three witnesses: a fresh plan, the blockers around it, and the
 * controller's record. Pure. */
#pragma once

#include "inspect/snapshot/snapshot.h"

/* The names are public: they appear in JSON output. */
enum witness {
    WITNESS_PLUGIN,
    WITNESS_CONTROLLER, /* its last attempt; a look that writes nothing cannot confirm it */
    WITNESS_BOTH,
};

struct seen_blocker {
    struct blocker blocker;
    enum witness witness;
    bool is_ahead; /* it holds nothing up yet, but will when our turn comes */
};

struct seen_blockers {
    VECTOR_OF(struct seen_blocker);
};

const char *witness_name(enum witness witness);

/* Those that hold now come first. What only kept the plugin from reading goes to `unread`. */
struct seen_blockers seen_blockers_collect(struct arena *arena, const struct snapshot *snapshot,
                                           const struct plan *plan, struct strings *unread);
