#include "inspect/roster.h"

#include <string.h>

/* A later cluster may have the same name, and even the same id. */
static bool is_record_of(const struct record *record, const struct entry *cluster)
{
    const struct source_ref *source = &record->target.source;
    return !standing_is_live(cluster->standing) &&
           text_equal(source->namespace, cluster->namespace) &&
           text_equal(source->name, cluster->name) &&
           text_equal(source->kind, cluster->provider->type->resource->kind) &&
           (cluster->ids.count == 0 || text_is_empty(record->target.cluster_id) ||
            strings_contain(cluster->ids, record->target.cluster_id)) &&
           (!phase_has_ended(record->state.phase) || record->state.ended_at >= cluster->since);
}

static struct roster_entry cluster_entry(struct arena *arena, const struct entry *cluster,
                                         struct records records)
{
    struct roster_entry entry = {.key = entry_key(arena, cluster),
                                 .ids = cluster->ids,
                                 .cluster = cluster,
                                 .standing = cluster->standing,
                                 .since = cluster->since};
    FOR_EACH (record, records)
        if (is_record_of(record, cluster) &&
            (entry.record == NULL || record->created > entry.record->created))
            entry.record = record;
    return entry;
}

/* While clusters cannot be listed, only the end of its teardown shows that one has gone. */
static struct roster_entry record_entry(struct arena *arena, const struct record *record,
                                        bool saw_all_clusters)
{
    const millis began = record->target.deletion_began;
    return (struct roster_entry){.key = target_key(arena, &record->target),
                                 .ids = target_ids(arena, &record->target),
                                 .record = record,
                                 .is_gone =
                                     saw_all_clusters || phase_has_ended(record->state.phase),
                                 .standing = STANDING_DELETING,
                                 .since = began != 0 ? began : record->created};
}

/* Where a namespace holds one cluster, it is how operators know it. */
static const char *short_name(struct arena *arena, struct roster roster,
                              const struct roster_entry *entry)
{
    const struct provider_type *type =
        registry_find(entry->cluster != NULL ? entry->cluster->provider->type->resource->kind
                                             : entry->record->target.source.kind);
    const char *key = entry->key;
    const char *prefix = text_slice(arena, key, strcspn(key, "/") + 1);
    if (type == NULL || type->namespace_prefix == NULL ||
        !text_has_prefix(key, type->namespace_prefix))
        return key;
    FOR_EACH (other, roster)
        if (text_has_prefix(other->key, prefix) && !text_equal(other->key, key))
            return key;
    return text_slice(arena, key, strcspn(key, "/"));
}

static void note_unread(struct site *site, const char *what, const struct error *err)
{
    struct arena *arena = site->ctx->arena;
    strings_add(arena, &site->unread,
                text_format(arena, "could not list %s: %s", what, err->message));
}

struct roster roster_take(struct site *site)
{
    struct arena *arena = site->ctx->arena;
    struct entries clusters = {0};
    struct records records = {0};
    struct error err;
    if (!providers_list_clusters(site->actuator.providers, site->ctx, NULL, &clusters, &err))
        note_unread(site, "clusters", &err);
    const bool saw_all_clusters = site->unread.count == 0;
    if (!site_list_records(site, site->ctx, &records, &err))
        note_unread(site, "Teardown records", &err);

    struct roster roster = {0};
    bool *is_taken = arena_alloc(arena, records.count + 1, sizeof(bool));
    FOR_EACH (cluster, clusters) {
        const struct roster_entry entry = cluster_entry(arena, cluster, records);
        if (entry.record != NULL)
            is_taken[entry.record - records.items] = true;
        VECTOR_PUSH(arena, roster, entry);
    }
    FOR_EACH (record, records)
        if (!is_taken[record - records.items])
            VECTOR_PUSH(arena, roster, record_entry(arena, record, saw_all_clusters));
    FOR_EACH (entry, roster)
        entry->name = short_name(arena, roster, entry);
    return roster;
}

bool roster_entry_is_being_deleted(const struct roster_entry *entry)
{
    return !entry->is_gone && !standing_is_live(entry->standing);
}
