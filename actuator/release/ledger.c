#include "actuator/release/ledger.h"

#include "base/map.h"

static const char *const outcome_names[] = {
    [OUTCOME_PENDING] = "Pending",
    [OUTCOME_UNCONFIRMED] = "Unconfirmed",
    [OUTCOME_DONE] = "Done",
    [OUTCOME_GONE] = "Gone",
    [OUTCOME_POSSIBLY_STRANDED] = "PossiblyStranded",
};

const char *outcome_name(enum resource_outcome outcome)
{
    return outcome_names[outcome];
}

enum resource_outcome outcome_from_name(const char *name)
{
    return (enum resource_outcome)names_index(outcome_names, COUNT_OF(outcome_names), name,
                                              OUTCOME_PENDING);
}

static const char *const address_type_names[] = {
    [ADDRESS_UNRECORDED] = "",
    [ADDRESS_EPHEMERAL] = "ephemeral",
    [ADDRESS_STATIC] = "static",
};

const char *address_type_name(enum address_type type)
{
    return address_type_names[type];
}

enum address_type address_type_from_name(const char *name)
{
    return (enum address_type)names_index(address_type_names, COUNT_OF(address_type_names), name,
                                          ADDRESS_UNRECORDED);
}

static bool is_unsettled(const struct resource_entry *entry)
{
    return entry->outcome == OUTCOME_PENDING || entry->outcome == OUTCOME_UNCONFIRMED;
}

struct resource_entry *ledger_find_unsettled(const struct ledger *ledger, enum item_kind kind,
                                             const char *id)
{
    /* From the end, where those that are being written stand. */
    for (size_t i = ledger->resources.count; i-- > 0;) {
        struct resource_entry *known = &ledger->resources.items[i];
        if (is_unsettled(known) && known->kind == kind && text_equal(known->id, id))
            return known;
    }
    return NULL;
}

static struct metal_labels labels_copy(struct arena *arena, struct metal_labels labels)
{
    struct metal_labels copy = {0};
    FOR_EACH (label, labels)
        VECTOR_PUSH(
            arena, copy,
            (struct metal_label){text_copy(arena, label->key), text_copy(arena, label->value)});
    return copy;
}

static void note(struct arena *arena, struct ledger *ledger, struct resource_entry *known,
                 struct resource_entry entry)
{
    entry.id = text_copy(arena, entry.id);
    entry.network_id = text_copy(arena, entry.network_id);
    entry.verdict.message = text_copy(arena, entry.verdict.message);
    entry.former_tags = strings_copy(arena, entry.former_tags);
    entry.name = text_copy(arena, entry.name);
    entry.allocation = text_copy(arena, entry.allocation);
    entry.partition_id = text_copy(arena, entry.partition_id);
    entry.prefixes = strings_copy(arena, entry.prefixes);
    entry.labels = labels_copy(arena, entry.labels);
    if (known != NULL && entry.outcome == OUTCOME_PENDING) {
        entry.outcome = known->outcome;
        entry.is_announced = known->is_announced;
    }
    if (known != NULL)
        *known = entry;
    else if (entry.outcome != OUTCOME_GONE)
        VECTOR_PUSH(arena, ledger->resources, entry);
}

void ledger_note_resource(struct arena *arena, struct ledger *ledger, struct resource_entry entry)
{
    note(arena, ledger, ledger_find_unsettled(ledger, entry.kind, entry.id), entry);
}

struct resource_entry resource_entry_for(const struct plan_item *item)
{
    struct resource_entry entry = {.kind = item->kind, .id = item->id, .verdict = item->verdict};
    if (item->ip != NULL) {
        entry.former_tags = item->ip->tags;
        entry.network_id = item->ip->network_id;
        entry.name = item->ip->name;
        entry.type = item->ip->is_static ? ADDRESS_STATIC : ADDRESS_EPHEMERAL;
        entry.allocation = item->ip->allocation_uuid;
    } else if (item->kind == ITEM_NETWORK && item->network != NULL) {
        const struct metal_network *network = &item->network->network;
        entry.name = network->name;
        entry.partition_id = network->partition_id;
        entry.prefixes = network->prefixes;
        entry.labels = network->labels;
    }
    return entry;
}

/* Something for each kind and id. */
struct index {
    struct map of[ITEM_STEP + 1];
};

static void index_done(struct index *index)
{
    for (size_t kind = 0; kind < COUNT_OF(index->of); kind++)
        map_done(&index->of[kind]);
}

#define SCOPED_INDEX(name) CLEANUP(index_done) struct index name = {0}

/* Settles what a complete plan no longer mentions. Doubts about it have been settled before. */
static void note_departures(struct ledger *ledger, const struct plan *plan)
{
    SCOPED_INDEX(planned);
    FOR_EACH (item, plan->items)
        map_put(&planned.of[item->kind], item->id, item);
    size_t kept = 0;
    FOR_EACH (entry, ledger->resources) {
        const bool is_metal = entry->kind != ITEM_WEBHOOK && entry->kind != ITEM_STEP;
        if (is_metal && is_unsettled(entry) &&
            map_get(&planned.of[entry->kind], entry->id) == NULL) {
            if (entry->kind == ITEM_MACHINE)
                continue;
            entry->outcome = OUTCOME_GONE;
        }
        ledger->resources.items[kept++] = *entry;
    }
    ledger->resources.count = kept;
}

void ledger_note_plan(struct arena *arena, struct ledger *ledger, const struct inventory *inventory,
                      const struct plan *plan)
{
    ledger->saw_own_network |= inventory->saw_own_network;
    ledger->could_look = plan->is_complete;
    if (plan->is_complete)
        note_departures(ledger, plan);
    /* Entries move as the ledger grows, so the new ones are added last. */
    SCOPED_INDEX(unsettled);
    FOR_EACH (entry, ledger->resources)
        if (is_unsettled(entry))
            map_put(&unsettled.of[entry->kind], entry->id, entry);
    struct plan_items fresh = {0};
    SCOPED_ARENA(scratch);
    FOR_EACH (item, plan->items) {
        struct resource_entry *known = map_get(&unsettled.of[item->kind], item->id);
        if (known != NULL)
            note(arena, ledger, known, resource_entry_for(item));
        else
            VECTOR_PUSH(scratch, fresh, *item);
    }
    FOR_EACH (item, fresh)
        if (map_put(&unsettled.of[item->kind], item->id, item) == NULL)
            note(arena, ledger, NULL, resource_entry_for(item));
}

void ledger_announce(struct arena *arena, struct ledger *ledger, struct plan_items items)
{
    SCOPED_ARENA(scratch);
    SCOPED_INDEX(places);
    struct resource_entry *moved = arena_alloc(scratch, items.count, sizeof(*moved));
    for (size_t i = 0; i < items.count; i++)
        map_put(&places.of[items.items[i].kind], items.items[i].id, &moved[i]);
    size_t kept = 0;
    FOR_EACH (entry, ledger->resources) {
        struct resource_entry *place =
            is_unsettled(entry) ? map_remove(&places.of[entry->kind], entry->id) : NULL;
        *(place != NULL ? place : &ledger->resources.items[kept++]) = *entry;
    }
    ledger->resources.count = kept;
    for (size_t i = 0; i < items.count; i++) {
        moved[i].is_announced = items.items[i].verdict.action == ACTION_FREE;
        if (moved[i].id != NULL)
            VECTOR_PUSH(arena, ledger->resources, moved[i]);
    }
}

void ledger_note_applied(struct arena *arena, struct ledger *ledger, const struct applied *result)
{
    struct resource_entry entry = resource_entry_for(result->item);
    struct resource_entry *known = ledger_find_unsettled(ledger, entry.kind, entry.id);
    if (known != NULL)
        known->is_announced = false;
    if (result->outcome == APPLIED_WRITTEN)
        entry.outcome = OUTCOME_DONE;
    else if (result->outcome == APPLIED_UNCONFIRMED)
        entry.outcome = OUTCOME_UNCONFIRMED;
    else if (result->outcome == APPLIED_STRANDED)
        entry.outcome = OUTCOME_POSSIBLY_STRANDED;
    else
        return;
    entry.former_tags = result->former_tags;
    entry.is_news = entry.outcome != OUTCOME_UNCONFIRMED;
    ledger_note_resource(arena, ledger, entry);
}

bool resource_is_in_doubt(const struct resource_entry *entry)
{
    return entry->is_announced || entry->outcome == OUTCOME_UNCONFIRMED ||
           entry->outcome == OUTCOME_POSSIBLY_STRANDED;
}

bool resource_is_left(const struct resource_entry *entry)
{
    return entry->outcome == OUTCOME_POSSIBLY_STRANDED ||
           (is_unsettled(entry) && verdict_leaves_ours(entry->verdict));
}
