/* The table of verbs, from which dispatch, help and completion all work. */
#pragma once

#include "cmd/kubectl-teardown/verb.h"

extern const struct verb verb_abandon;
extern const struct verb verb_apply;
extern const struct verb verb_audit;
extern const struct verb verb_check;
extern const struct verb verb_completion;
extern const struct verb verb_dismiss;
extern const struct verb verb_explain;
extern const struct verb verb_help;
extern const struct verb verb_list;
extern const struct verb verb_orphans;
extern const struct verb verb_plan;
extern const struct verb verb_release;
extern const struct verb verb_restore;
extern const struct verb verb_retry;
extern const struct verb verb_skip;
extern const struct verb verb_snapshot;
extern const struct verb verb_unskip;
extern const struct verb verb_whois;

struct verbs {
    const struct verb *const *items;
    size_t count;
};

/* In the order in which help shows them. */
struct verbs verbs_all(void);
/* The error offers a near miss. */
MUST_CHECK bool verbs_find(struct arena *arena, const char *name, const struct verb **found,
                           struct error *err);
