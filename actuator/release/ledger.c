#include "actuator/release/ledger.h"

#include <string.h>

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
    FOR_EACH (known, ledger->resources)
        if (is_unsettled(known) && known->kind == kind && text_equal(known->id, id))
            return known;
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

void ledger_note_resource(struct arena *arena, struct ledger *ledger, struct resource_entry entry)
{
    struct resource_entry *known = ledger_find_unsettled(ledger, entry.kind, entry.id);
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

static bool is_planned(const struct plan *plan, const struct resource_entry *entry)
{
    FOR_EACH (item, plan->items)
        if (item->kind == entry->kind && text_equal(item->id, entry->id))
            return true;
    return false;
}

/* Settles what a complete plan no longer mentions. Doubts about it have been settled before. */
static void note_departures(struct ledger *ledger, const struct plan *plan)
{
    size_t kept = 0;
    FOR_EACH (entry, ledger->resources) {
        const bool is_metal = entry->kind != ITEM_WEBHOOK && entry->kind != ITEM_STEP;
        if (is_metal && is_unsettled(entry) && !is_planned(plan, entry)) {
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
    FOR_EACH (item, plan->items)
        ledger_note_resource(arena, ledger, resource_entry_for(item));
}

void ledger_announce(struct arena *arena, struct ledger *ledger, struct plan_items items)
{
    FOR_EACH (item, items) {
        struct resource_entry *known = ledger_find_unsettled(ledger, item->kind, item->id);
        if (known == NULL)
            continue;
        struct resource_entry moved = *known;
        moved.is_announced = item->verdict.action == ACTION_FREE;
        ledger->resources.count--;
        memmove(known, known + 1,
                (size_t)(ledger->resources.items + ledger->resources.count - known) *
                    sizeof(*known));
        VECTOR_PUSH(arena, ledger->resources, moved);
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
