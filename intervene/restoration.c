#include "intervene/restoration.h"

#include "actuator/rules/tags.h"

static bool was_sent(const struct resource_entry *entry)
{
    return entry->outcome == OUTCOME_DONE || resource_is_in_doubt(entry);
}

static bool fail_for_kind(struct arena *arena, const struct resource_entry *entry,
                          struct error *err)
{
    if (entry->kind != ITEM_NETWORK)
        return FAIL(err, ERROR_INVALID, "%s is a %s, and only an address can be restored",
                    entry->id, item_kind_name(entry->kind));
    return FAIL(err, ERROR_INVALID,
                "a network cannot be restored: metal-api chooses a new one's id and prefix itself. "
                "%s had the name %s, the partition %s and the prefixes %s",
                entry->id, text_or(entry->name, "(not recorded)"),
                text_or(entry->partition_id, "(not recorded)"),
                text_or(strings_join(arena, entry->prefixes, ", "), "(not recorded)"));
}

bool loss_find(struct arena *arena, struct records records, const char *id, struct loss *loss,
               struct error *err)
{
    const struct resource_entry *mention = NULL;
    bool is_truncated = false;
    *loss = (struct loss){0};
    FOR_EACH (record, records) {
        is_truncated |= record->state.is_truncated;
        FOR_EACH (entry, record->state.ledger.resources) {
            if (!text_equal(entry->id, id) && !strings_contain(entry->prefixes, id))
                continue;
            mention = entry;
            if (entry->kind == ITEM_IP && action_writes_metal(entry->verdict.action) &&
                (loss->entry == NULL || was_sent(entry) || !was_sent(loss->entry)))
                *loss = (struct loss){record, entry};
        }
    }
    if (loss->entry != NULL)
        return true;
    if (mention == NULL)
        return FAIL(err, ERROR_NOT_FOUND, "no record of the cluster lists %s%s", id,
                    is_truncated ? ", but not every resource fitted into them" : "");
    if (mention->kind != ITEM_IP)
        return fail_for_kind(arena, mention, err);
    return FAIL(err, ERROR_REFUSED, "%s was neither freed nor untagged: %s", id,
                mention->verdict.message);
}

/* `tags`, then those of `more` that are new, then the keep mark unless there is one. */
static struct strings with_keep_mark(struct arena *arena, struct strings tags, struct strings more)
{
    struct strings all = {0};
    bool is_kept = false;
    FOR_EACH (tag, tags)
        strings_add(arena, &all, *tag);
    FOR_EACH (tag, more)
        strings_add(arena, &all, *tag);
    FOR_EACH (tag, all)
        is_kept |= is_keep_mark(*tag);
    if (!is_kept)
        strings_add(arena, &all, KEEP_KEY);
    return all;
}

static bool fail_taken(struct arena *arena, const struct metal_ip *today, struct error *err)
{
    return FAIL(err, ERROR_CONFLICT,
                "someone else has %s now: it is allocated in project %s as \"%s\", with %s",
                today->address, today->project_id, text_or(today->name, ""),
                text_or(strings_join(arena, today->tags, ", "), "no tags"));
}

static bool is_in_place(struct loss loss, const struct metal_ip *today)
{
    return text_equal(today->project_id, loss.record->target.project_id) &&
           (text_is_empty(loss.entry->network_id) ||
            text_equal(today->network_id, loss.entry->network_id));
}

/* An older record has no uuid, so there the address must be older than the record's end. */
static bool is_same_allocation(struct loss loss, const struct metal_ip *today)
{
    const millis ended = loss.record->state.ended_at;
    if (!is_in_place(loss, today))
        return false;
    if (!text_is_empty(loss.entry->allocation))
        return text_equal(loss.entry->allocation, today->allocation_uuid);
    return today->created != 0 && today->created <= (ended != 0 ? ended : loss.record->created);
}

/* Only the cluster's own claims come back: what others have removed since is their business. */
static bool plan_retag(struct arena *arena, struct loss loss, const struct metal_ip *today,
                       struct restoration *restoration, struct error *err)
{
    const struct strings former = loss.entry->former_tags;
    if (today == NULL)
        return FAIL(err, ERROR_NOT_FOUND,
                    "%s was only untagged for this cluster, and has been freed since; `whois` "
                    "shows whether another cluster's record can restore it",
                    loss.entry->id);
    if (!is_same_allocation(loss, today))
        return fail_taken(arena, today, err);
    const struct strings spared = tags_without_our_claims(arena, &loss.record->target, former);
    struct strings removed = {0};
    FOR_EACH (tag, former)
        if (!strings_contain(spared, *tag))
            strings_add(arena, &removed, *tag);
    restoration->wanted = *today;
    restoration->wanted.tags = with_keep_mark(arena, today->tags, removed);
    restoration->remedy =
        restoration->wanted.tags.count > today->tags.count ? REMEDY_RETAG : REMEDY_NONE;
    return true;
}

static bool was_restored_before(struct arena *arena, struct loss loss, const struct metal_ip *today)
{
    const struct strings former = loss.entry->former_tags;
    const struct ip_marks marks = ip_marks_of(&loss.record->target, today);
    return is_in_place(loss, today) &&
           with_keep_mark(arena, today->tags, former).count == today->tags.count &&
           (marks.ours || (!marks.foreign && text_equal(today->name, loss.entry->name)));
}

bool restoration_plan(struct arena *arena, struct loss loss, const char *network,
                      const struct metal_ip *today, struct restoration *restoration,
                      struct error *err)
{
    const struct resource_entry *entry = loss.entry;
    const char *network_id = text_or(entry->network_id, network);
    if (!text_is_empty(network) && !text_equal(network, network_id))
        return FAIL(err, ERROR_INVALID, "%s was in network %s, not in %s", entry->id, network_id,
                    network);
    if (entry->verdict.action == ACTION_UNTAG)
        return plan_retag(arena, loss, today, restoration, err);
    if (today != NULL) {
        *restoration = (struct restoration){REMEDY_NONE, *today};
        if (was_restored_before(arena, loss, today))
            return true;
        if (entry->outcome != OUTCOME_DONE && is_same_allocation(loss, today))
            return FAIL(err, ERROR_REFUSED, "%s has not been freed, so there is nothing to restore",
                        entry->id);
        return fail_taken(arena, today, err);
    }
    if (text_is_empty(network_id))
        return FAIL(err, ERROR_INVALID,
                    "record %s does not say which network %s was in; name it with --network",
                    loss.record->name, entry->id);
    /* If the type is not recorded it was ephemeral, since no static address is ever freed. */
    *restoration = (struct restoration){
        REMEDY_ALLOCATE,
        {.address = entry->id,
         .name = entry->name,
         .network_id = network_id,
         .project_id = loss.record->target.project_id,
         .is_static = entry->type == ADDRESS_STATIC,
         .tags = with_keep_mark(arena, entry->former_tags, (struct strings){0})}};
    return true;
}
