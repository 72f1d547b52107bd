#include "inspect/roster.h"

#include <string.h>

#include "base/map.h"
#include "inspect/suggest.h"
#include "inspect/typed_name.h"
#include "kubeclient/names.h"
#include "kubeclient/object.h"

/* Past this many, one list is quicker than a request each. */
#define MOST_READ_BY_NAME 500

const char *entry_kind(const struct entry *entry)
{
    return entry->provider != NULL ? entry->provider->type->resource->kind
                                   : entry->record->target.source.kind;
}

bool entry_is_leaving(const struct entry *entry)
{
    return !entry->is_gone && entry->standing != STANDING_LIVE;
}

bool entry_is_a_cleanup(const struct entry *entry)
{
    return entry->record != NULL && record_is_of_a_cleanup(entry->record);
}

static const char *garden_key_of(struct arena *arena, const struct entry *entry)
{
    const struct provider_type *type = registry_find(entry_kind(entry));
    return text_is_empty(entry->garden_key) && type != NULL && type->guess_garden_key != NULL
               ? type->guess_garden_key(arena, entry->namespace, entry->name)
               : entry->garden_key;
}

/* A later cluster may have the same name, and even the same id. */
static bool is_record_of(const struct record *record, const struct entry *cluster)
{
    return !standing_is_live(cluster->standing) && !record_is_of_a_cleanup(record) &&
           text_equal(record->target.source.kind, entry_kind(cluster)) &&
           (cluster->ids.count == 0 || text_is_empty(record->target.cluster_id) ||
            strings_contain(cluster->ids, record->target.cluster_id)) &&
           (!phase_has_ended(record->state.phase) || record->state.ended_at >= cluster->since);
}

/* While clusters cannot be listed, only the end of its teardown shows that one has gone. */
static struct entry record_entry(struct arena *arena, const struct record *record,
                                 bool saw_all_clusters)
{
    const millis began = record->target.deletion_began;
    return (struct entry){.namespace = record->target.source.namespace,
                          .name = record->target.source.name,
                          .key = target_key(arena, &record->target),
                          .ids = target_ids(arena, &record->target),
                          .record = record,
                          .is_gone = saw_all_clusters || phase_has_ended(record->state.phase) ||
                                     record_is_of_a_cleanup(record),
                          .standing = STANDING_DELETING,
                          .since = began != 0 ? began : record->created};
}

/* Where a namespace holds one cluster, it is how operators know it. */
static void set_short_names(struct roster roster)
{
    CLEANUP(map_done) struct map last = {0}, shared = {0};
    FOR_EACH (entry, roster) {
        const struct entry *other = map_put(&last, entry->namespace, entry);
        if (other != NULL && !text_equal(other->key, entry->key))
            map_put(&shared, entry->namespace, entry);
    }
    FOR_EACH (entry, roster) {
        const struct provider_type *type = registry_find(entry_kind(entry));
        const bool is_alone = type != NULL && type->namespace_prefix != NULL &&
                              text_has_prefix(entry->namespace, type->namespace_prefix) &&
                              map_get(&shared, entry->namespace) == NULL;
        entry->short_name = is_alone ? entry->namespace : entry->key;
    }
}

struct roster roster_join(struct arena *arena, struct roster clusters, struct records records,
                          bool saw_all_clusters)
{
    /* The records of one key form a chain, in their order. */
    struct link {
        struct link *next;
        const struct record *record;
        bool is_taken;
    } *links = arena_alloc(arena, records.count + 1, sizeof(struct link));
    CLEANUP(map_done) struct map by_key = {0};
    for (size_t i = records.count; i-- > 0;) {
        links[i].record = &records.items[i];
        links[i].next = map_put(&by_key, target_key(arena, &records.items[i].target), &links[i]);
    }

    struct roster roster = {0};
    FOR_EACH (cluster, clusters) {
        struct entry entry = *cluster;
        entry.key = entry_key(arena, cluster);
        for (struct link *link = map_get(&by_key, entry.key); link != NULL; link = link->next) {
            const struct record *record = link->record;
            if (is_record_of(record, cluster) &&
                (entry.record == NULL || record->created > entry.record->created))
                entry.record = record;
        }
        if (entry.record != NULL)
            links[entry.record - records.items].is_taken = true;
        VECTOR_PUSH(arena, roster, entry);
    }
    FOR_EACH (record, records)
        if (!links[record - records.items].is_taken)
            VECTOR_PUSH(arena, roster, record_entry(arena, record, saw_all_clusters));
    set_short_names(roster);
    FOR_EACH (entry, roster)
        entry->garden_key = garden_key_of(arena, entry);
    return roster;
}

struct roster roster_in_namespace(struct arena *arena, struct roster roster, const char *namespace)
{
    if (text_is_empty(namespace))
        return roster;
    struct roster narrowed = {0};
    const char *prefix = text_format(arena, "%s/", namespace);
    FOR_EACH (entry, roster)
        if (text_has_prefix(entry->key, prefix) || text_has_prefix(entry->garden_key, prefix))
            VECTOR_PUSH(arena, narrowed, *entry);
    return narrowed;
}

/* All that a cluster answers to, or that its record does. */
static struct strings names_of(struct arena *arena, const struct entry *entry, bool by_record)
{
    struct strings names = {0};
    if (by_record ? entry->record == NULL || entry_is_a_cleanup(entry) : entry->provider == NULL)
        return names;
    const struct provider_type *type = registry_find(entry_kind(entry));
    strings_add(arena, &names, entry->key);
    if (type != NULL && type->namespace_prefix != NULL)
        strings_add(arena, &names, entry->namespace);
    strings_add(arena, &names, entry->name);
    if (!text_is_empty(entry->garden_key)) {
        strings_add(arena, &names, entry->garden_key);
        strings_add(arena, &names, strrchr(entry->garden_key, '/') + 1);
    }
    const struct strings ids = by_record ? target_ids(arena, &entry->record->target) : entry->ids;
    FOR_EACH (id, ids) {
        strings_add(arena, &names, *id);
        const char *other = type != NULL && type->name_in_id != NULL
                                ? type->name_in_id(entry->namespace, *id)
                                : NULL;
        if (other != NULL) {
            strings_add(arena, &names, other);
            strings_add(arena, &names, text_format(arena, "%s/%s", entry->namespace, other));
        }
    }
    if (by_record)
        strings_add(arena, &names, entry->record->name);
    return names;
}

/* An id may have been cleaned up several times. */
static bool find_cleanup(struct roster roster, const char *name, struct entry *found)
{
    const struct entry *newest = NULL;
    FOR_EACH (entry, roster)
        if (entry_is_a_cleanup(entry) &&
            (text_equal(entry->record->name, name) || text_equal(entry->key, name) ||
             strings_contain(entry->ids, name)) &&
            (newest == NULL || entry->record->created > newest->record->created))
            newest = entry;
    if (newest != NULL)
        *found = *newest;
    return newest != NULL;
}

static bool check_is_one(struct arena *arena, const char *name, struct strings keys,
                         struct strings known, struct error *err)
{
    if (keys.count > 0)
        return keys.count == 1 ||
               FAIL(err, ERROR_INVALID, "\"%s\" fits several clusters; name one of: %s", name,
                    strings_join(arena, keys, ", "));
    const char *near = suggest_name(arena, name, known);
    return FAIL(err, ERROR_NOT_FOUND, "no cluster or Teardown record is called \"%s\"%s", name,
                near != NULL ? text_format(arena, "; did you mean \"%s\"?", near) : "");
}

bool roster_find(struct arena *arena, struct roster roster, const char *name, struct entry *found,
                 struct error *err)
{
    struct strings known = {0}, keys = {0};
    for (int by_record = 0; by_record <= 1 && keys.count == 0; by_record++) {
        /* A key must always do, even if it is also another cluster's second name. */
        bool is_key = false;
        FOR_EACH (entry, roster)
            is_key |= text_equal(entry->key, name) && (by_record || entry->provider != NULL);
        FOR_EACH (entry, roster) {
            const struct strings names = names_of(arena, entry, by_record);
            FOR_EACH (one, names)
                VECTOR_PUSH(arena, known, *one);
            if (!strings_contain(names, name) || (is_key && !text_equal(entry->key, name)))
                continue;
            if (keys.count == 0 || (by_record && entry->record->created > found->record->created))
                *found = *entry;
            strings_add(arena, &keys, entry->key);
        }
    }
    return (keys.count == 0 && find_cleanup(roster, name, found)) ||
           check_is_one(arena, name, keys, known, err);
}

bool roster_find_typed(struct arena *arena, struct roster roster, const char *word,
                       struct entry *found, struct error *err)
{
    struct strings known = {0}, keys = {0};
    const bool is_record = name_after_type(word, &teardown_records) != NULL;
    for (int by_record = 0; by_record <= 1 && keys.count == 0; by_record++)
        FOR_EACH (entry, roster) {
            if ((entry->provider == NULL) != by_record || (entry_is_a_cleanup(entry) && !is_record))
                continue;
            const struct strings names = typed_names_of(arena, entry, entry_kind(entry), word);
            FOR_EACH (one, names)
                VECTOR_PUSH(arena, known, *one);
            if (!strings_contain(names, word))
                continue;
            if (keys.count == 0 || (by_record && entry->record->created > found->record->created))
                *found = *entry;
            strings_add(arena, &keys, entry->key);
        }
    return check_is_one(arena, word, keys, known, err);
}

static struct roster list_clusters(struct site *site)
{
    struct roster clusters = {0};
    struct error err;
    if (!providers_list_clusters(site->actuator.providers, site->ctx, NULL, &clusters, &err))
        site_note_unread(site, "could not list clusters", err.message);
    return clusters;
}

static struct roster add_records(struct site *site, struct roster clusters)
{
    const bool saw_all_clusters = site->unread.count == 0;
    struct records records = {0};
    struct error err;
    if (!records_list(site->ctx, site->actuator.kube, NULL, &records, &err))
        site_note_unread(site, "could not list Teardown records", err.message);
    return roster_join(site->ctx->arena, clusters, records, saw_all_clusters);
}

struct roster roster_take(struct site *site)
{
    return add_records(site, list_clusters(site));
}

static struct source_ref source_of(const struct entry *cluster)
{
    return (struct source_ref){.kind = entry_kind(cluster),
                               .namespace = cluster->namespace,
                               .name = cluster->name,
                               .uid = cluster->uid};
}

/* By name where the source object gives one, since a list makes the API server go through all. */
static bool read_records_of_leaving(const struct site *site, struct roster clusters,
                                    bool with_others, struct records *records, struct error *err)
{
    const struct context *ctx = site->ctx;
    struct strings names = {0}, sources = {0}, nameless = {0};
    FOR_EACH (cluster, clusters) {
        if (!entry_is_leaving(cluster))
            continue;
        const struct source_ref source = source_of(cluster);
        const char *label = record_source_label(ctx->arena, &source);
        VECTOR_PUSH(ctx->arena, sources, label);
        if (source.uid != NULL)
            VECTOR_PUSH(ctx->arena, names, record_name(ctx->arena, &source));
        else
            VECTOR_PUSH(ctx->arena, nameless, label);
    }
    if (with_others || names.count > MOST_READ_BY_NAME)
        return records_list_of(ctx, site->actuator.kube, sources, with_others, records, err);
    return records_get_each(ctx, site->actuator.kube, names, records, err) &&
           records_list_of(ctx, site->actuator.kube, nameless, false, records, err);
}

struct roster roster_outline(struct site *site, bool with_gone)
{
    const struct roster clusters = list_clusters(site);
    const bool saw_all_clusters = site->unread.count == 0;
    struct records records = {0};
    struct error err;
    /* An open record may be all that shows of a cluster that could not be listed. */
    if (!read_records_of_leaving(site, clusters, with_gone || !saw_all_clusters, &records, &err))
        site_note_unread(site, "could not list Teardown records", err.message);
    return roster_join(site->ctx->arena, clusters, records, saw_all_clusters);
}

/* An earlier cluster of the same name has its own record, so go by the source object's UID, which
 * gives the record's name. With that object gone, go by the cluster's id: the cluster itself may
 * live on. */
static bool find_record(const struct site *site, const struct entry *cluster,
                        const struct record **newest, struct error *err)
{
    const struct context *ctx = site->ctx;
    struct kube_client *kube = site->actuator.kube;
    struct source_ref source = source_of(cluster);
    struct kube_ref ref =
        KUBE_REF(cluster->provider->type->resource, cluster->namespace, cluster->name);
    struct records records = {0};
    const json *object = NULL;
    ref.metadata_only = true;
    if (!kube_find(ctx, kube, ref, &object, err))
        return false;
    source.uid = kube_uid(object);
    if (object != NULL ? !records_get(ctx, kube, record_name(ctx->arena, &source), &records, err)
                       : !records_list(ctx, kube, &source, &records, err))
        return false;
    FOR_EACH (record, records) {
        const bool fits = object != NULL
                              ? text_equal(record->target.source.uid, source.uid)
                              : cluster->standing != STANDING_MOVING &&
                                    strings_contain(cluster->ids, record->target.cluster_id);
        if (fits && (*newest == NULL || record->created > (*newest)->created))
            *newest = record;
    }
    return true;
}

static const struct record *record_of(struct site *site, const struct entry *cluster)
{
    const struct record *record = NULL;
    struct error err;
    if (!find_record(site, cluster, &record, &err))
        strings_add(site->ctx->arena, &site->unread, text_copy(site->ctx->arena, err.message));
    return record;
}

/* With only the record of that name if there is one, or else with all. */
static struct roster add_records_for(struct site *site, struct roster clusters, const char *name)
{
    struct records named = {0};
    struct error told_by_the_list;
    if (text_contains(name, ".") && name_is_dns_subdomain(name) &&
        records_get(site->ctx, site->actuator.kube, name, &named, &told_by_the_list) &&
        named.count > 0)
        return roster_join(site->ctx->arena, clusters, named, site->unread.count == 0);
    return add_records(site, clusters);
}

static bool find_in_namespace(const struct site *site, struct roster roster, const char *name,
                              struct entry *found, struct error *err)
{
    struct arena *arena = site->ctx->arena;
    const char *namespace = site->options.namespace;
    return roster_find(arena, roster_in_namespace(arena, roster, namespace), name, found, err) ||
           (!text_is_empty(namespace) && WRAP(err, "in namespace %s", namespace));
}

static bool find_by_plain_name(struct site *site, const char *name, struct entry *found,
                               struct error *err)
{
    struct arena *arena = site->ctx->arena;
    const struct roster here = roster_join(arena, list_clusters(site), (struct records){0}, true);
    if (find_in_namespace(site, here, name, found, err)) {
        found->record = record_of(site, found);
        return true;
    }
    if (err->kind != ERROR_NOT_FOUND ||
        !find_in_namespace(site, add_records_for(site, here, name), name, found, err))
        return false;
    /* A record's name may stand for a cluster that is still here. */
    *found = record_entry(arena, found->record, true);
    FOR_EACH (entry, here) {
        entry->record = text_equal(entry->key, found->key) ? record_of(site, entry) : NULL;
        if (entry->record != NULL && text_equal(entry->record->name, found->record->name))
            *found = *entry;
    }
    return true;
}

static bool find_by_typed_name(struct site *site, const char *word, struct entry *found,
                               struct error *err)
{
    struct arena *arena = site->ctx->arena;
    const char *namespace = site->options.namespace;
    const struct roster roster = roster_in_namespace(arena, roster_take(site), namespace);
    if (!roster_find_typed(arena, roster, word, found, err))
        return !text_is_empty(namespace) && WRAP(err, "in namespace %s", namespace);
    if (found->provider == NULL || name_after_type(word, &teardown_records) != NULL)
        return find_by_plain_name(site, found->record->name, found, err);
    found->record = record_of(site, found);
    return true;
}

bool site_find(struct site *site, const char *name, struct entry *found, struct error *err)
{
    /* A namespace may be called "infra", and namespace/name must always do. */
    if (find_by_plain_name(site, name, found, err) ||
        (err->kind == ERROR_NOT_FOUND && is_typed_name(name) &&
         find_by_typed_name(site, name, found, err)))
        return true;
    return err->kind == ERROR_NOT_FOUND && site->unread.count > 0 &&
           FAIL(err, ERROR_NOT_FOUND, "%s (not everything could be read: %s)", err->message,
                strings_join(site->ctx->arena, site->unread, "; "));
}
