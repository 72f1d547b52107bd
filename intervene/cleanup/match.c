#include "intervene/cleanup/match.h"

#include <ctype.h>
#include <strings.h>

#include "actuator/rules/tags.h"
#include "base/map.h"

struct matching {
    struct arena *arena;
    struct fresh_audit audit;
    /* By id in lower case. */
    struct map audited, ips, networks, kept, taken;
    struct map earlier; /* by id and allocation, to struct earlier_try */
    bool has_verdicts;  /* the file, in any row */
};

struct earlier_try {
    const struct record *record;
    const struct resource_entry *entry;
};

static void matching_done(struct matching *matching)
{
    struct map *maps[] = {&matching->audited, &matching->ips,   &matching->networks,
                          &matching->kept,    &matching->taken, &matching->earlier};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_done(maps[i]);
}

const char *cleanup_outcome_name(enum cleanup_outcome outcome)
{
    static const char *const names[] = {[CLEANUP_DUE] = "Due",
                                        [CLEANUP_DONE] = "Done",
                                        [CLEANUP_GONE] = "Gone",
                                        [CLEANUP_REFUSED] = "Refused",
                                        [CLEANUP_LEFT] = "Left"};
    return names[outcome];
}

size_t cleanup_count(struct cleanup_rows rows, enum cleanup_outcome outcome)
{
    size_t count = 0;
    FOR_EACH (row, rows)
        count += row->outcome == outcome;
    return count;
}

static const char *key_of(struct arena *arena, const char *id, const char *allocation)
{
    char *key = text_format(arena, "%s %s", id, text_or(allocation, ""));
    for (char *next = key; *next != '\0'; next++)
        *next = (char)tolower((unsigned char)*next);
    return key;
}

static bool is_same(const char *one, const char *other)
{
    return strcasecmp(text_or(one, ""), text_or(other, "")) == 0;
}

static void index_record(struct matching *matching, const struct record *record)
{
    if (!record_is_of_a_cleanup(record) ||
        !text_equal(record->target.endpoint, matching->audit.landscape->endpoint))
        return;
    FOR_EACH (entry, record->state.ledger.resources) {
        const char *key = key_of(matching->arena, entry->id, entry->allocation);
        struct earlier_try *known = map_get(&matching->earlier, key);
        if (known != NULL && known->record->created > record->created)
            continue;
        known = ARENA_NEW(matching->arena, struct earlier_try);
        *known = (struct earlier_try){record, entry};
        map_put(&matching->earlier, key, known);
    }
}

static void index_all(struct matching *matching, struct reviewed_rows reviewed)
{
    struct arena *arena = matching->arena;
    FOR_EACH (row, matching->audit.rows)
        if (row->kind != AUDIT_STRANDED)
            map_put(&matching->audited, key_of(arena, row->id, NULL), row);
    FOR_EACH (ip, matching->audit.landscape->ips)
        map_put(&matching->ips, key_of(arena, ip->address, NULL), ip);
    FOR_EACH (network, matching->audit.landscape->networks)
        map_put(&matching->networks, key_of(arena, network->id, NULL), network);
    FOR_EACH (row, reviewed) {
        matching->has_verdicts |= !text_is_empty(row->verdict);
        if (row->action == AUDIT_KEEP)
            map_put(&matching->kept, key_of(arena, row->id, NULL), row);
    }
    FOR_EACH (record, matching->audit.records)
        index_record(matching, record);
}

static void settle(struct cleanup_row *row, enum cleanup_outcome outcome, const char *message)
{
    row->outcome = outcome;
    row->message = message;
}

static bool names_cluster(const struct reviewed_row *row, const char *id)
{
    SCOPED_ARENA(arena);
    const struct strings named = text_split(arena, row->cluster, ',');
    FOR_EACH (one, named)
        if (is_same(text_trim(arena, *one), id))
            return true;
    return false;
}

/* Someone else may have untagged it since the review. */
static bool has_lost_its_claims(struct arena *arena, const struct cleanup_row *row)
{
    const struct strings claimants = tags_claimants(arena, row->ip->tags);
    FOR_EACH (claimant, claimants)
        if (names_cluster(&row->reviewed, *claimant))
            return false;
    return true;
}

/* One whose claim the write would take too, and that the reviewer did not see; or NULL. */
static const char *unreviewed_cluster(struct arena *arena, const struct cleanup_row *row)
{
    const struct strings ids = text_split(arena, row->audited->cluster, ',');
    FOR_EACH (id, ids)
        if (!text_is_empty(row->reviewed.cluster) && !names_cluster(&row->reviewed, *id))
            return *id;
    return NULL;
}

static void judge_by_audit(const struct matching *matching, struct cleanup_row *row)
{
    struct arena *arena = matching->arena;
    const struct audit_row *audited = row->audited;
    if (audited == NULL) {
        settle(row, CLEANUP_REFUSED, "the audit does not list it: no cluster claims it");
    } else if (!is_same(audited->project, row->reviewed.project)) {
        settle(row, CLEANUP_REFUSED, text_format(arena, "it is in project %s", audited->project));
    } else if (audited->verdict != AUDIT_DEAD) {
        settle(row, CLEANUP_REFUSED,
               text_format(arena, "it is %s: %s", audit_verdict_name(audited->verdict),
                           audited->evidence));
    } else if (audited->action != row->reviewed.action) {
        settle(row, CLEANUP_REFUSED,
               text_format(arena, "the audit says %s: %s", audit_action_name(audited->action),
                           audited->reason));
    } else if (matching->has_verdicts &&
               !is_same(row->reviewed.verdict, audit_verdict_name(AUDIT_DEAD))) {
        settle(row, CLEANUP_REFUSED,
               text_format(arena,
                           "the row's verdict is %s, so no audit gave it this action; audit again",
                           text_or(row->reviewed.verdict, "empty")));
    } else if (unreviewed_cluster(arena, row) != NULL) {
        settle(row, CLEANUP_REFUSED,
               text_format(arena,
                           "it is also cluster %s's, which the row does not name; audit again",
                           unreviewed_cluster(arena, row)));
    } else if (audited->basis->machine != NULL) {
        const struct metal_machine *machine = audited->basis->machine;
        settle(row, CLEANUP_LEFT,
               text_format(arena, "machines come first: %s %s (%s) is still allocated",
                           machine->is_firewall ? "firewall" : "machine", machine->id,
                           text_or(machine->name, "unnamed")));
    } else if (audited->basis->being_collected != NULL) {
        const struct record *record = audited->basis->being_collected;
        settle(row, CLEANUP_LEFT,
               text_format(
                   arena, "the collector is working on it, for another %s; see record %s",
                   duration_format_age(arena, record->state.collecting_until - matching->audit.now),
                   record->name));
    } else {
        settle(row, CLEANUP_DUE, audited->reason);
    }
}

static void judge(const struct matching *matching, const char *key, struct cleanup_row *row)
{
    const struct reviewed_row *reviewed = &row->reviewed;
    const struct earlier_try *earlier =
        map_get(&matching->earlier, key_of(matching->arena, reviewed->id, reviewed->allocation));
    const bool was_tried =
        earlier != NULL && audit_action_of(earlier->entry->verdict.action) == reviewed->action;
    const bool is_there =
        row->audited != NULL || row->ip != NULL || map_get(&matching->networks, key) != NULL;
    const bool is_another =
        row->ip != NULL && !is_same(row->ip->allocation_uuid, reviewed->allocation);
    const bool is_open = was_tried && status_dismissal(&earlier->record->state) == NULL;
    if (is_open && ledger_find_unsettled(&earlier->record->state.ledger, earlier->entry->kind,
                                         earlier->entry->id) != NULL)
        row->record = earlier->record;
    if (is_open && !is_there && earlier->entry->outcome == OUTCOME_POSSIBLY_STRANDED) {
        settle(row, CLEANUP_LEFT,
               text_format(matching->arena, "possibly stranded in IPAM; see record %s",
                           earlier->record->name));
    } else if (!is_there || (is_another && was_tried)) {
        settle(row, CLEANUP_GONE,
               was_tried ? "an earlier run took it" : "metal-api no longer has it");
        row->is_unseen = !was_tried;
    } else if (is_another) {
        settle(row, CLEANUP_REFUSED,
               text_is_empty(reviewed->allocation)
                   ? "the row names no allocation, so no audit wrote it"
                   : "it has been allocated anew since the audit, or the row was edited");
    } else if (reviewed->action == AUDIT_UNTAG && row->ip != NULL &&
               (row->audited == NULL || row->audited->verdict != AUDIT_DEAD) &&
               (text_is_empty(reviewed->cluster) ? was_tried
                                                 : has_lost_its_claims(matching->arena, row))) {
        settle(row, CLEANUP_GONE, "it no longer has the cluster's tags");
    } else {
        judge_by_audit(matching, row);
    }
}

/* A network goes only once it is empty. */
static void hold_back_networks(struct matching *matching)
{
    FOR_EACH (ip, matching->audit.landscape->ips) {
        SCOPED_ARENA(scratch);
        struct cleanup_row *network =
            map_get(&matching->taken, key_of(scratch, ip->network_id, NULL));
        const struct cleanup_row *own =
            map_get(&matching->taken, key_of(scratch, ip->address, NULL));
        if (network != NULL && network->outcome == CLEANUP_DUE &&
            (own == NULL || own->outcome != CLEANUP_DUE))
            settle(network, CLEANUP_LEFT,
                   text_format(matching->arena, "it cannot go while it holds IP %s, which %s",
                               ip->address,
                               own == NULL ? "the file leaves out or keeps" : "is not freed"));
    }
}

struct cleanup_rows cleanup_match(struct arena *arena, struct reviewed_rows reviewed,
                                  struct fresh_audit audit)
{
    CLEANUP(matching_done) struct matching matching = {.arena = arena, .audit = audit};
    /* They stay in place, since `taken` points at them. */
    struct cleanup_rows rows = {.items =
                                    arena_alloc(arena, reviewed.count, sizeof(struct cleanup_row))};
    index_all(&matching, reviewed);
    FOR_EACH (one, reviewed) {
        const char *key = key_of(arena, one->id, NULL);
        const struct cleanup_row *twin = map_get(&matching.taken, key);
        const struct reviewed_row *kept = map_get(&matching.kept, key);
        if (!audit_action_writes(one->action) ||
            (twin != NULL && twin->reviewed.action == one->action &&
             is_same(twin->reviewed.allocation, one->allocation)))
            continue;
        struct cleanup_row *row = &rows.items[rows.count++];
        *row = (struct cleanup_row){.reviewed = *one,
                                    .audited = map_get(&matching.audited, key),
                                    .ip = map_get(&matching.ips, key)};
        if (kept != NULL)
            settle(row, CLEANUP_REFUSED, text_format(arena, "%s says to keep it", kept->place));
        else
            judge(&matching, key, row);
        if (twin == NULL || twin->outcome != CLEANUP_DUE)
            map_put(&matching.taken, key, row);
    }
    hold_back_networks(&matching);
    return rows;
}

void cleanup_limit_to(struct cleanup_rows rows, struct cleanup_rows shown)
{
    CLEANUP(map_done) struct map due = {0};
    FOR_EACH (row, shown)
        if (row->outcome == CLEANUP_DUE)
            map_put(&due, row->reviewed.place, row);
    FOR_EACH (row, rows)
        if (row->outcome == CLEANUP_DUE && map_get(&due, row->reviewed.place) == NULL)
            settle(row, CLEANUP_LEFT, "it was not due when you were asked; run apply again");
}
