#include "inspect/listing.h"

#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "inspect/shoots/report.h"

#define NO_CONTROLLER "no controller holds the lease"
/* A diagnosis takes a dozen requests, so only the longest deletions get one. */
#define MOST_DIAGNOSED 25

struct listing {
    struct site *site;
    bool has_no_controller;
    struct provider *displaced; /* whose clusters another controller handles, or NULL */
    const char *rival;          /* that controller's pod */
    size_t diagnosed;
};

static void set_cause(struct entry *entry, const char *cause, const char *message, bool is_blocked)
{
    entry->headline.cause = cause;
    entry->headline.message = message;
    entry->headline.is_blocked = is_blocked;
}

static void set_blocker(struct entry *entry, const struct blocker *blocker)
{
    set_cause(entry, cause_name(blocker->cause), blocker->message,
              blocker->cause != CAUSE_STEP_RUNNING && !cause_is_notice(blocker->cause));
    /* An object says more than the name of its finalizer. */
    const bool is_object = blocker->cause == CAUSE_OBJECT_REMAINS ||
                           blocker->cause == CAUSE_NAMESPACE_TERMINATING ||
                           blocker->cause == CAUSE_MIGRATING;
    entry->headline.culprit = is_object ? text_or(blocker->resource, blocker->holder)
                                        : text_or(blocker->holder, blocker->resource);
}

/* Without a record, the source object is all that tells of an attempt. */
static void read_source(const struct listing *listing, struct entry *entry)
{
    struct site *site = listing->site;
    struct provider *provider = entry->provider;
    struct arena *arena = site->ctx->arena;
    struct cluster cluster = {0};
    struct error err;
    if (!provider_resolve(provider, site->ctx, entry->key, &cluster, &err)) {
        if (err.kind != ERROR_NOT_FOUND)
            site_note_unread(site, text_format(arena, "could not read %s", entry->key),
                             err.message);
        return;
    }
    const char *failure = cluster.last_error;
    if (cluster.holds.count > 0)
        set_blocker(entry, &cluster.holds.items[0]);
    else if (listing->displaced != NULL && provider == listing->displaced) {
        const struct blocker status =
            provider->type->describe_rival(site->ctx, &cluster, listing->rival);
        set_blocker(entry, &status);
    } else if (!text_is_empty(failure))
        set_cause(entry, "AttemptFailed", failure, true);
}

/* Outside our turn no record tells what a cluster waits for. What cannot be read is for `explain`
 * to say, or each row would warn. */
static void diagnose(struct listing *listing, struct entry *entry)
{
    const struct context *ctx = listing->site->ctx;
    struct provider *provider = entry->provider;
    struct blockers found = {0};
    struct strings unread = {0};
    if (entry->headline.is_blocked || provider == NULL || provider->type->diagnose == NULL)
        return;
    if (listing->diagnosed++ >= MOST_DIAGNOSED) {
        strings_add(ctx->arena, &listing->site->unread,
                    "too many clusters wait outside our turn to look for each one's cause; "
                    "`explain` does for the younger ones");
        return;
    }
    provider->type->diagnose(provider, ctx, entry, &found, &unread);
    FOR_EACH (blocker, found)
        if (!entry->headline.is_blocked)
            set_blocker(entry, blocker);
    if (found.count > 0)
        entry->headline.message = blockers_summary(ctx->arena, found);
}

static void find_cause(struct listing *listing, struct entry *entry)
{
    const struct record *record = entry->record;
    if (entry->is_gone) {
        set_cause(entry, "", record->state.message, record->state.phase != PHASE_DONE);
    } else if (entry->standing == STANDING_DELETING && listing->displaced != NULL &&
               entry->provider == listing->displaced) {
        read_source(listing, entry);
    } else if (entry->standing == STANDING_MOVING) {
        set_cause(entry, cause_name(CAUSE_MIGRATING), "it is moving, and keeps all it has", false);
        diagnose(listing, entry);
    } else if (record != NULL && !phase_has_ended(record->state.phase) &&
               record->state.blockers.count > 0) {
        set_blocker(entry, &record->state.blockers.items[0]);
    } else if (entry->standing == STANDING_AWAITED) {
        set_cause(entry, "BeforeTeardown", "its deletion has not reached our part yet", false);
        if (entry->provider->type->can_pause)
            read_source(listing, entry);
        diagnose(listing, entry);
    } else if (entry->standing == STANDING_RELEASED) {
        const char *message = "no teardown of ours is on record; `explain` says what is left";
        if (record != NULL)
            message = record->state.phase == PHASE_DONE
                          ? "our part is over, and something else remains"
                          : text_or(record->state.message, "something of it may be left");
        set_cause(entry, "AfterTeardown", message, false);
        diagnose(listing, entry);
    } else if (entry->standing == STANDING_DELETING) {
        if (listing->has_no_controller)
            set_cause(entry, cause_name(CAUSE_NO_CONTROLLER), NO_CONTROLLER, true);
        else
            set_cause(entry, "InProgress", "no blocker has been reported", false);
        if (record == NULL)
            read_source(listing, entry);
    }
}

static int group_of(const struct entry *entry)
{
    return entry_is_leaving(entry) ? 0 : entry->is_gone ? 2 : 1;
}

static int compare_rows(const void *left_row, const void *right_row)
{
    const struct entry *left = left_row;
    const struct entry *right = right_row;
    if (group_of(left) != group_of(right))
        return group_of(left) - group_of(right);
    if (left->since != right->since)
        return left->since < right->since ? -1 : 1;
    return strcmp(left->key, right->key);
}

static void find_rival(struct listing *listing, struct roster roster)
{
    FOR_EACH (provider, listing->site->actuator.providers) {
        bool is_needed = false;
        struct strings unread = {0};
        FOR_EACH (entry, roster)
            is_needed |= entry->provider == *provider && entry->standing == STANDING_DELETING;
        const char *pod = is_needed ? site_find_rival(listing->site, *provider, &unread) : NULL;
        if (pod != NULL) {
            listing->displaced = *provider;
            listing->rival = pod;
        }
    }
}

/* A recorded cause is only as fresh as the controller's last attempt, hence the warning. */
static bool lacks_controller(const struct listing *listing, struct roster roster)
{
    struct site *site = listing->site;
    struct arena *arena = site->ctx->arena;
    bool is_needed = false;
    FOR_EACH (entry, roster)
        is_needed |= !entry->is_gone && entry->standing == STANDING_DELETING &&
                     (listing->displaced == NULL || entry->provider != listing->displaced);
    if (!is_needed)
        return false;
    const struct controller_lease lease = site_find_lease(site);
    if (lease.presence == CONTROLLER_UNKNOWN)
        site_note_unread(site, "cannot tell whether a controller runs", lease.trouble.message);
    if (lease.presence == CONTROLLER_ABSENT)
        strings_add(arena, &site->unread, NO_CONTROLLER ", so causes may be out of date");
    return lease.presence == CONTROLLER_ABSENT;
}

static void sort_rows(struct roster rows)
{
    if (rows.count > 0)
        qsort(rows.items, rows.count, sizeof(struct entry), compare_rows);
}

static struct roster site_rows(struct site *site, bool with_deleted)
{
    const struct roster roster = roster_in_namespace(
        site->ctx->arena, roster_outline(site, with_deleted), site->options.namespace);
    struct listing listing = {.site = site};
    find_rival(&listing, roster);
    listing.has_no_controller = lacks_controller(&listing, roster);
    sort_rows(roster);
    FOR_EACH (entry, roster)
        find_cause(&listing, entry);
    return roster;
}

/* Where a garden is a seed too, the seed's row says more, unless the deletion has not reached it.
 */
static struct roster with_shoots(struct arena *arena, struct roster rows,
                                 struct shoot_reports shoots)
{
    CLEANUP(map_done) struct map here = {0};
    struct roster all = {0};
    FOR_EACH (row, rows)
        if (!row->is_gone && row->ids.count > 0)
            map_put(&here, row->ids.items[0], row);
    FOR_EACH (shoot, shoots) {
        struct entry *row = map_get(&here, shoot->uid);
        if (row == NULL && !shoot->is_elsewhere)
            VECTOR_PUSH(arena, all, shoot_as_entry(arena, shoot));
        else if (row != NULL && row->standing == STANDING_LIVE && shoot->deleted_at != 0)
            *row = shoot_as_entry(arena, shoot);
        else if (row != NULL)
            row->seed = shoot->seed;
    }
    FOR_EACH (row, rows)
        VECTOR_PUSH(arena, all, *row);
    sort_rows(all);
    return all;
}

bool listing_take(const struct context *ctx, const struct site_options *options,
                  struct kube_client *kube, bool with_deleted, const struct listed *last,
                  struct listed *listed, struct error *err)
{
    struct site *site = NULL;
    struct shoot_reports shoots = {0};
    const bool is_site = site_load(ctx, options, kube, &site, err);
    const bool answers = is_site || err->kind == ERROR_NOT_FOUND || err->kind == ERROR_FORBIDDEN;
    struct strings unread = strings_copy(ctx->arena, site->unread);
    bool has_shoots = answers && is_garden(ctx, kube);
    if (has_shoots && !shoots_list(ctx, kube, options->namespace, &shoots, &unread, err)) {
        strings_add(ctx->arena, &unread,
                    text_format(ctx->arena, "could not list Shoots: %s", err->message));
        has_shoots = false;
    }
    /* Only now may warnings be added that hide no cluster. */
    if ((!is_site && !has_shoots) ||
        (last != NULL && !listing_check_comparable(last->warnings, unread, err)))
        return false;
    const struct roster rows = is_site ? site_rows(site, with_deleted) : (struct roster){0};
    FOR_EACH (warning, site->unread)
        strings_add(ctx->arena, &unread, *warning);
    *listed = (struct listed){has_shoots ? with_shoots(ctx->arena, rows, shoots) : rows, unread};
    return true;
}

/* A row is known by its record, and while it is here also by its key, which has a slash. */
static void index_rows(struct map *index, struct roster rows)
{
    FOR_EACH (row, rows) {
        if (row->record != NULL)
            map_put(index, row->record->name, row);
        if (!row->is_gone)
            map_put(index, row->key, row);
    }
}

static const struct entry *same_cluster(const struct map *index, const struct entry *row)
{
    const struct entry *same = row->record != NULL ? map_get(index, row->record->name) : NULL;
    if (same != NULL || row->is_gone)
        return same;
    same = map_get(index, row->key);
    return same != NULL && (same->record == NULL || row->record == NULL) ? same : NULL;
}

static bool has_changed(const struct entry *before, const struct entry *now)
{
    SCOPED_ARENA(arena);
    return before == NULL ||
           !cJSON_Compare(listed_encode(arena, before), listed_encode(arena, now), true);
}

struct roster listing_changes(struct arena *arena, const struct roster *last, struct roster now,
                              bool shows_all)
{
    const struct roster earlier = last != NULL ? *last : (struct roster){0};
    CLEANUP(map_done) struct map old_rows = {0}, new_rows = {0}, left_record = {0};
    struct roster changes = {0};
    index_rows(&old_rows, earlier);
    index_rows(&new_rows, now);
    FOR_EACH (row, now) {
        const struct entry *before = same_cluster(&old_rows, row);
        const bool came_and_went = before == NULL && last != NULL && row->is_gone;
        if (came_and_went)
            map_put(&left_record, row->key, row);
        if ((shows_all || came_and_went || entry_is_leaving(row) ||
             (before != NULL && entry_is_leaving(before))) &&
            has_changed(before, row))
            VECTOR_PUSH(arena, changes, *row);
    }
    FOR_EACH (row, earlier)
        if (row->record == NULL && (shows_all || entry_is_leaving(row)) &&
            same_cluster(&new_rows, row) == NULL && map_get(&left_record, row->key) == NULL)
            VECTOR_PUSH(arena, changes,
                        (struct entry){.key = row->key,
                                       .short_name = row->short_name,
                                       .ids = row->ids,
                                       .seed = row->seed,
                                       .since = row->since,
                                       .is_gone = true});
    return changes;
}

const char *listed_state(const struct entry *entry)
{
    if (entry_is_a_cleanup(entry))
        return "Cleanup";
    return entry->is_gone ? "Deleted" : standing_name(entry->standing);
}

json *listed_encode(struct arena *arena, const struct entry *entry)
{
    json *object = json_new_object(arena);
    json_set_string(object, "cluster", entry->key);
    json_set_nonempty(object, "clusterID", entry->ids.count > 0 ? entry->ids.items[0] : "");
    json_set_string(object, "state", listed_state(entry));
    json_set_time(object, "since", entry->since);
    json_set_nonempty(object, "seed", entry->seed);
    if (entry->record != NULL) {
        json_set_string(object, "record", entry->record->name);
        json_set_string(object, "phase", phase_name(entry->record->state.phase));
    }
    json_set_nonempty(object, "cause", entry->headline.cause);
    json_set_nonempty(object, "culprit", entry->headline.culprit);
    json_set_nonempty(object, "message", entry->headline.message);
    return object;
}

bool listing_check_comparable(struct strings last_unread, struct strings unread, struct error *err)
{
    FOR_EACH (warning, unread)
        if (!strings_contain(last_unread, *warning))
            return FAIL(err, ERROR_TRANSIENT, "%s", *warning);
    return true;
}
