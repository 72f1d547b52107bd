/* What a teardown knows so far, and carries from one attempt to the next. Pure. */
#pragma once

#include "actuator/record/step.h"
#include "actuator/release/apply.h"

/* The names of phases and outcomes are public: they appear in records. */
enum teardown_phase {
    PHASE_PRE_DELETE,
    PHASE_RELEASING,
    PHASE_POST_DELETE,
    PHASE_DONE,
    PHASE_ABANDONED, /* ended, and something of ours may remain */
};

enum resource_outcome {
    OUTCOME_PENDING,     /* the verdict stands, and nothing has been written */
    OUTCOME_UNCONFIRMED, /* a free was sent and failed; it may yet take effect */
    OUTCOME_DONE,
    OUTCOME_GONE,              /* it went, or stopped being ours, without a write that we saw */
    OUTCOME_POSSIBLY_STRANDED, /* its row went after a failed free; IPAM may still hold it */
};

struct resource_entry {
    enum item_kind kind;
    const char *id;
    struct verdict verdict;
    enum resource_outcome outcome;
    struct strings former_tags;
    const char *network_id; /* of an address */
    bool is_announced;      /* its free was about to be sent, and nothing has been heard since */
    bool is_news;           /* it reached its outcome in this attempt */
};

struct resource_entries {
    VECTOR_OF(struct resource_entry);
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
    bool saw_own_network;
    bool could_look;   /* the latest inventory was complete */
    bool is_truncated; /* some resources did not fit into the record */
    struct resource_entries resources;
    bool steps_are_frozen;
    struct frozen_steps steps;
    struct blockers blockers;
};

const char *phase_name(enum teardown_phase phase);
enum teardown_phase phase_from_name(const char *name);
bool phase_has_ended(enum teardown_phase phase);
const char *outcome_name(enum resource_outcome outcome);
enum resource_outcome outcome_from_name(const char *name);

/* These copy what they keep into `arena`. */
void state_note_plan(struct arena *arena, struct record_status *state,
                     const struct inventory *inventory, const struct plan *plan);
/* Marks the frees among `items`, which then stand last and in this order. */
void state_announce(struct arena *arena, struct record_status *state, struct plan_items items);
void state_note_applied(struct arena *arena, struct record_status *state,
                        const struct applied *result);
/* Replaces the unsettled entry with this kind and id, or adds one unless it has already gone. */
void state_note_resource(struct arena *arena, struct record_status *state,
                         struct resource_entry entry);

/* NULL unless the item has an entry whose outcome may yet change. */
struct resource_entry *state_find_unsettled(const struct record_status *state, enum item_kind kind,
                                            const char *id);

/* Whether a free of ours may have stranded the address. No later inventory could tell. */
bool resource_is_in_doubt(const struct resource_entry *entry);
bool resource_is_left(const struct resource_entry *entry);
/* Done, or Abandoned if anything of ours is left or we could not look. */
enum teardown_phase state_final_phase(const struct record_status *state);
