/* What a release knows about each resource, and carries from one attempt to the next. Pure. */
#pragma once

#include "actuator/release/apply.h"

/* The names are public: they appear in records. */
enum resource_outcome {
    OUTCOME_PENDING,     /* the verdict stands, and nothing has been written */
    OUTCOME_UNCONFIRMED, /* a free was sent and failed; it may yet take effect */
    OUTCOME_DONE,
    OUTCOME_GONE,              /* it went, or stopped being ours, without a write that we saw */
    OUTCOME_POSSIBLY_STRANDED, /* its row went after a failed free; IPAM may still hold it */
};

enum address_type {
    ADDRESS_UNRECORDED, /* no address, or an entry of an earlier release */
    ADDRESS_EPHEMERAL,
    ADDRESS_STATIC,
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

    /* What it was, so that a person can make it again. */
    const char *name;
    enum address_type type;
    const char *allocation;   /* of an address: its uuid */
    const char *partition_id; /* these three of a network */
    struct strings prefixes;
    struct metal_labels labels;
};

struct resource_entries {
    VECTOR_OF(struct resource_entry);
};

struct ledger {
    struct resource_entries resources;
    bool saw_own_network;
    bool could_look; /* the latest inventory was complete */
};

const char *outcome_name(enum resource_outcome outcome);
enum resource_outcome outcome_from_name(const char *name);
/* As metal-api spells them; "" for ADDRESS_UNRECORDED. */
const char *address_type_name(enum address_type type);
enum address_type address_type_from_name(const char *name);

/* A Pending entry, which points into the item. */
struct resource_entry resource_entry_for(const struct plan_item *item);

/* These copy what they keep into `arena`. */
void ledger_note_plan(struct arena *arena, struct ledger *ledger, const struct inventory *inventory,
                      const struct plan *plan);
/* Marks the frees among `items`, which then stand last and in this order. */
void ledger_announce(struct arena *arena, struct ledger *ledger, struct plan_items items);
void ledger_note_applied(struct arena *arena, struct ledger *ledger, const struct applied *result);
/* Replaces the unsettled entry with this kind and id, or adds one unless it has already gone. */
void ledger_note_resource(struct arena *arena, struct ledger *ledger, struct resource_entry entry);

/* NULL unless the item has an entry whose outcome may yet change. */
struct resource_entry *ledger_find_unsettled(const struct ledger *ledger, enum item_kind kind,
                                             const char *id);

/* Whether a free of ours may have stranded the address. No later inventory could tell. */
bool resource_is_in_doubt(const struct resource_entry *entry);
bool resource_is_left(const struct resource_entry *entry);
