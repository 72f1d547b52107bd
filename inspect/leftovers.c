#include "inspect/leftovers.h"

#include <stdlib.h>
#include <string.h>

#include "inspect/dossier.h"

static const char *why_open(struct arena *arena, const struct record *record)
{
    const struct record_status *state = &record->state;
    struct strings parts = {0};
    strings_add(arena, &parts, state->message);
    if (state->blockers.count > 0)
        strings_add(arena, &parts, blockers_summary(arena, state->blockers));
    if (!state->ledger.could_look && !record_is_of_a_cleanup(record))
        strings_add(arena, &parts, "metal-api was not read in full, so more may remain");
    if (state->is_truncated)
        strings_add(arena, &parts, "not every resource fitted into the record");
    return text_or(strings_join(arena, parts, "; "), "it ended with something left");
}

static struct leftover describe(struct arena *arena, struct advice_scope scope,
                                const struct record *record, struct records all,
                                const struct resource_entry *entry)
{
    const char *why = entry->verdict.message;
    if (entry->outcome == OUTCOME_POSSIBLY_STRANDED) {
        why = "possibly stranded in IPAM, where only metal-stack's operators can release it";
    } else if (entry->verdict.reason == REASON_SKIPPED) {
        /* A skip in any record holds for all. */
        const struct record *skipper = target_skip(&record->target, entry->id) != NULL
                                           ? record
                                           : records_find_skip(all, entry->id);
        scope.skipper = skipper != NULL ? skipper->name : NULL;
        why = skipper != NULL ? why : "no longer skipped, and not looked at since";
    } else if (action_writes_metal(entry->verdict.action)) {
        why = text_format(arena, "still to %s: %s", action_name(entry->verdict.action), why);
    }
    return (struct leftover){entry, why,
                             advice_for_leftover(arena, &scope, entry->kind, entry->id)};
}

static int compare_ages(const void *left, const void *right)
{
    const struct follow_up *one = left, *other = right;
    if (one->since != other->since)
        return one->since < other->since ? -1 : 1;
    return strcmp(one->record->name, other->record->name);
}

struct follow_ups follow_ups_of(struct arena *arena, const struct site_options *site,
                                struct records records)
{
    struct follow_ups all = {0};
    FOR_EACH (record, records) {
        if (!status_needs_follow_up(&record->state))
            continue;
        const struct target *target = &record->target;
        const struct advice_scope scope = {.site = site, .target = target};
        struct follow_up one = {
            .record = record,
            .cluster =
                record_is_of_a_cleanup(record) ? target->cluster_id : target_key(arena, target),
            .why = why_open(arena, record),
            .since = record->state.ended_at != 0 ? record->state.ended_at : record->created,
            .next = advice_for_record(arena, &scope, record)};
        FOR_EACH (entry, record->state.ledger.resources)
            if (resource_is_left(entry))
                VECTOR_PUSH(arena, one.leftovers, describe(arena, scope, record, records, entry));
        VECTOR_PUSH(arena, all, one);
    }
    if (all.count > 1)
        qsort(all.items, all.count, sizeof(struct follow_up), compare_ages);
    return all;
}

static void next_encode(struct suggestions next, json *object)
{
    json *list = json_ensure_array(object, "next");
    FOR_EACH (step, next) {
        json *entry = json_append_object(list);
        json_set_string(entry, "purpose", step->purpose);
        json_set_string(entry, "command", step->command);
        json_set_bool(entry, "destructive", step->is_destructive);
    }
}

void follow_ups_encode(struct follow_ups follow_ups, json *document)
{
    json *items = json_ensure_array(document, "items");
    FOR_EACH (one, follow_ups) {
        json *item = json_append_object(items);
        json_set_string(item, "cluster", one->cluster);
        json_set_nonempty(item, "clusterID", one->record->target.cluster_id);
        json_set_nonempty(item, "projectID", one->record->target.project_id);
        json_set_string(item, "record", one->record->name);
        json_set_time(item, "since", one->since);
        json_set_string(item, "message", one->why);
        json *leftovers = json_ensure_array(item, "leftovers");
        FOR_EACH (leftover, one->leftovers) {
            json *entry = json_append_object(leftovers);
            json_set_string(entry, "kind", item_kind_name(leftover->entry->kind));
            json_set_string(entry, "id", leftover->entry->id);
            json_set_string(entry, "reason", reason_name(leftover->entry->verdict.reason));
            json_set_string(entry, "outcome", outcome_name(leftover->entry->outcome));
            json_set_string(entry, "message", leftover->why);
            next_encode(leftover->next, entry);
        }
        next_encode(one->next, item);
    }
}
