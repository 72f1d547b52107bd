/* What an operator can do about each cause. Pure. */
#pragma once

#include "inspect/site.h"

struct suggestion {
    const char *purpose;
    const char *command; /* shell-quoted */
    bool is_destructive; /* then `purpose` says what is lost, and for whom */
};

struct suggestions {
    VECTOR_OF(struct suggestion);
};

struct advice {
    bool waiting_may_help;
    const char *waiting;      /* why waiting does or does not help */
    struct suggestions steps; /* looking comes before acting */
    struct strings rules;     /* to add to the chart's rbac.extraRules, as YAML */
};

/* What commands are filled in from. A step that needs something empty here is left out. */
struct advice_scope {
    const struct site_options *site;
    const struct provider_type *type; /* may be NULL */
    const char *cluster;              /* namespace/name */
    const struct target *target;
    const char *machine; /* that the blocker leads to */
    bool machine_is_locked;
    const char *firewall;           /* the cluster's own, if one is allocated */
    const struct blocker *stopper;  /* the first that stops the provider beside us, or NULL */
    const struct frozen_step *step; /* that the blocker is about, or NULL */
    struct strings step_rules;
    const char *record;   /* the name of the Abandoned record that the advice is about */
    const char *skipper;  /* the name of a record that skips the leftover */
    bool is_live;         /* then nothing destructive is suggested: the cluster may be using it */
    bool id_is_ambiguous; /* likewise: what stands in the way may be another cluster's */
    bool holder_has_machine_tag; /* then metal-api refuses to free it */
    bool namespace_is_terminating;
    bool is_our_turn; /* skip, retry, release and abandon refuse otherwise */
};

struct advice advice_for_blocker(struct arena *arena, const struct advice_scope *scope,
                                 const struct blocker *blocker);
/* For what an abandoned teardown left behind. */
struct suggestions advice_for_leftover(struct arena *arena, const struct advice_scope *scope,
                                       enum item_kind kind, const char *id);
/* For such a teardown's record as a whole. None once it is dismissed. */
struct suggestions advice_for_record(struct arena *arena, const struct advice_scope *scope,
                                     const struct record *record);

/* The words for those three, not yet filled in. */
const struct advice_template *advice_template_for(struct arena *arena,
                                                  const struct advice_scope *scope,
                                                  const struct blocker *blocker);
const struct advice_template *advice_template_for_leftover(enum item_kind kind);
const struct advice_template *advice_template_for_record(const struct record *record);
