/* What a teardown knows so far, and carries from one attempt to the next. Pure. */
#pragma once

#include "actuator/record/step.h"
#include "actuator/release/ledger.h"

/* The names are public: they appear in records. */
enum teardown_phase {
    PHASE_PRE_DELETE,
    PHASE_RELEASING,
    PHASE_POST_DELETE,
    PHASE_DONE,
    PHASE_ABANDONED, /* ended, and something of ours may remain */
};

/* The names are public: they appear in records. */
enum intervention_verb {
    INTERVENTION_OTHER, /* of a later release */
    INTERVENTION_APPLY,
    INTERVENTION_ORPHANS,
    INTERVENTION_UNSKIP,
    INTERVENTION_DISMISS,
    INTERVENTION_RESTORE,
};

/* What an operator did with the plugin. */
struct intervention {
    enum intervention_verb verb;
    const char *id; /* of the resource, if it was about one */
    const char *by, *reason;
    millis at;
};

struct interventions {
    VECTOR_OF(struct intervention);
};

struct record_status {
    enum teardown_phase phase;
    const char *message; /* why it was forced, or ended as it did */
    millis ended_at;
    const char *blocked_retry;   /* the RETRY_ANNOTATION that the last blocked attempt began with */
    bool cluster_may_live;       /* only its source object was seen being deleted */
    bool turn_came;              /* its source object was seen being deleted, and not for a move */
    millis collecting_until;     /* the collector looks after it at least until then */
    const char *node_network_id; /* kept, since the provider clears it in the source object */
    bool is_truncated;           /* some resources did not fit into the record */
    struct ledger ledger;
    bool steps_are_frozen;
    struct frozen_steps steps;
    struct step_reload reload;
    struct blockers blockers;
    struct interventions interventions;
};

const char *phase_name(enum teardown_phase phase);
enum teardown_phase phase_from_name(const char *name);
bool phase_has_ended(enum teardown_phase phase);
/* Done, or Abandoned if anything of ours is left or we could not look. */
enum teardown_phase status_final_phase(const struct record_status *state);
const char *intervention_name(enum intervention_verb verb);
enum intervention_verb intervention_from_name(const char *name);
/* The operator's word that what the teardown left is meant to stay, or NULL. */
const struct intervention *status_dismissal(const struct record_status *state);
/* Abandoned, and not dismissed: someone has yet to see to it. */
bool status_needs_follow_up(const struct record_status *state);
