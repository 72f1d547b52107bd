#include "inspect/listing.h"

#include <stdlib.h>
#include <string.h>

#define NO_CONTROLLER "no controller holds the lease"

static void set_cause(struct listed *row, const char *cause, const char *message, bool is_blocked)
{
    row->cause = cause;
    row->message = message;
    row->is_blocked = is_blocked;
}

static void set_blocker(struct listed *row, const struct blocker *blocker)
{
    set_cause(row, cause_name(blocker->cause), blocker->message,
              blocker->cause != CAUSE_STEP_RUNNING);
    row->culprit = text_or(blocker->holder, blocker->resource);
}

/* Without a record, the source object is all that tells of an attempt. */
static void read_source(struct site *site, struct listed *row)
{
    struct provider *provider = row->entry.cluster->provider;
    struct arena *arena = site->ctx->arena;
    struct cluster cluster = {0};
    struct error err;
    if (!provider_resolve(provider, site->ctx, row->entry.key, &cluster, &err)) {
        if (err.kind != ERROR_NOT_FOUND)
            strings_add(arena, &site->unread,
                        text_format(arena, "could not read %s: %s", row->entry.key, err.message));
        return;
    }
    const char *failure = cluster.last_error;
    if (cluster.holds.count > 0)
        set_blocker(row, &cluster.holds.items[0]);
    else if (!text_is_empty(failure))
        set_cause(row, "AttemptFailed", failure, true);
}

static void find_cause(struct site *site, bool has_no_controller, struct listed *row)
{
    const struct roster_entry *entry = &row->entry;
    const struct record *record = entry->record;
    if (entry->is_gone) {
        set_cause(row, "", record->state.message, record->state.phase != PHASE_DONE);
    } else if (record != NULL && !phase_has_ended(record->state.phase) &&
               record->state.blockers.count > 0) {
        set_blocker(row, &record->state.blockers.items[0]);
    } else if (entry->standing == STANDING_AWAITED) {
        set_cause(row, "BeforeTeardown", "its deletion has not reached our part yet", false);
        const struct provider_type *type =
            registry_find(entry->cluster->provider->type->resource->kind);
        if (type != NULL && type->can_pause)
            read_source(site, row);
    } else if (entry->standing == STANDING_RELEASED) {
        set_cause(row, "AfterTeardown", "our part is over, and something else remains", false);
    } else if (entry->standing == STANDING_DELETING) {
        if (has_no_controller)
            set_cause(row, cause_name(CAUSE_NO_CONTROLLER), NO_CONTROLLER, true);
        else
            set_cause(row, "InProgress", "no blocker has been reported", false);
        if (record == NULL)
            read_source(site, row);
    }
}

static int group_of(const struct roster_entry *entry)
{
    return roster_entry_is_being_deleted(entry) ? 0 : entry->is_gone ? 2 : 1;
}

static int compare_rows(const void *left_row, const void *right_row)
{
    const struct roster_entry *left = &((const struct listed *)left_row)->entry;
    const struct roster_entry *right = &((const struct listed *)right_row)->entry;
    if (group_of(left) != group_of(right))
        return group_of(left) - group_of(right);
    if (left->since != right->since)
        return left->since < right->since ? -1 : 1;
    return strcmp(left->key, right->key);
}

/* A recorded cause is only as fresh as the controller's last attempt, hence the warning. */
static bool lacks_controller(struct site *site, struct roster roster)
{
    struct arena *arena = site->ctx->arena;
    bool is_needed = false;
    FOR_EACH (entry, roster)
        is_needed |= !entry->is_gone && entry->standing == STANDING_DELETING;
    if (!is_needed)
        return false;
    const struct controller_lease lease = site_find_lease(site);
    if (lease.presence == CONTROLLER_UNKNOWN)
        strings_add(
            arena, &site->unread,
            text_format(arena, "cannot tell whether a controller runs: %s", lease.trouble.message));
    if (lease.presence == CONTROLLER_ABSENT)
        strings_add(arena, &site->unread, NO_CONTROLLER ", so causes may be out of date");
    return lease.presence == CONTROLLER_ABSENT;
}

struct listing listing_take(struct site *site)
{
    const struct roster roster = roster_take(site);
    const bool has_no_controller = lacks_controller(site, roster);
    struct listing listing = {0};
    FOR_EACH (entry, roster) {
        struct listed row = {.entry = *entry};
        find_cause(site, has_no_controller, &row);
        VECTOR_PUSH(site->ctx->arena, listing, row);
    }
    if (listing.count > 0)
        qsort(listing.items, listing.count, sizeof(struct listed), compare_rows);
    return listing;
}

const char *listed_state(const struct listed *row)
{
    return row->entry.is_gone ? "Deleted" : standing_name(row->entry.standing);
}

json *listed_encode(struct arena *arena, const struct listed *row)
{
    const struct roster_entry *entry = &row->entry;
    json *object = json_new_object(arena);
    json_set_string(object, "cluster", entry->key);
    json_set_nonempty(object, "clusterID", entry->ids.count > 0 ? entry->ids.items[0] : "");
    json_set_string(object, "state", listed_state(row));
    if (entry->since != 0)
        json_set_string(object, "since", time_format(arena, entry->since));
    if (entry->record != NULL) {
        json_set_string(object, "record", entry->record->name);
        json_set_string(object, "phase", phase_name(entry->record->state.phase));
    }
    json_set_nonempty(object, "cause", row->cause);
    json_set_nonempty(object, "culprit", row->culprit);
    json_set_nonempty(object, "message", row->message);
    return object;
}
