#include "inspect/dossier.h"

#include <stdlib.h>
#include <string.h>

#include "inspect/typed_name.h"

static int compare_ages(const void *left, const void *right)
{
    const struct record *one = left, *other = right;
    if (one->created != other->created)
        return one->created < other->created ? -1 : 1;
    /* Creation times are whole seconds, and a cleanup comes after the teardown. */
    const int order = (int)record_is_of_a_cleanup(one) - (int)record_is_of_a_cleanup(other);
    return order != 0 ? order : strcmp(one->name, other->name);
}

static bool has_any_id(const struct record *record, struct strings ids)
{
    FOR_EACH (id, ids)
        if (target_has_id(&record->target, *id, strlen(*id)))
            return true;
    return false;
}

/* The newest, unless one has this very name. */
static const struct record *find_by_name_or_id(struct records all, const char *name)
{
    const struct record *found = NULL;
    FOR_EACH (record, all) {
        if (text_equal(record->name, name))
            return record;
        if (!text_is_empty(name) && has_any_id(record, STRINGS(name)))
            found = record;
    }
    return found;
}

static const struct record *find_predecessor(struct arena *arena, struct records all,
                                             const struct entry *live)
{
    const struct record *found = NULL;
    FOR_EACH (record, all) {
        if (has_any_id(record, live->ids))
            return NULL;
        if (text_equal(target_key(arena, &record->target), live->key))
            found = record;
    }
    return found;
}

bool dossier_open(struct site *site, const char *name, struct dossier *dossier, struct error *err)
{
    struct arena *arena = site->ctx->arena;
    struct records all = {0};
    *dossier = (struct dossier){0};
    if (!records_list(site->ctx, site->actuator.kube, NULL, &all, err))
        return WRAP(err, "listing the Teardown records");
    if (all.count > 1)
        qsort(all.items, all.count, sizeof(struct record), compare_ages);

    /* To the roster, an id with records of several sources is ambiguous. Here it is not. */
    const char *bare = text_or(name_after_type(name, &teardown_records), name);
    const struct record *anchor = find_by_name_or_id(all, bare);
    if (anchor != NULL && !text_equal(anchor->name, bare))
        anchor = find_by_name_or_id(all, name);
    else if (anchor != NULL)
        dossier->named = anchor->name;
    if (!site_find(site, name, &dossier->entry, err) &&
        (anchor == NULL || !site_find(site, anchor->name, &dossier->entry, err)))
        return false;
    const struct entry *entry = &dossier->entry;
    if (anchor == NULL)
        anchor = entry->record;
    if (anchor == NULL && standing_is_live(entry->standing))
        anchor = find_predecessor(arena, all, entry);

    const struct strings ids = anchor != NULL ? target_ids(arena, &anchor->target) : entry->ids;
    FOR_EACH (record, all) {
        if (has_any_id(record, ids) || (anchor != NULL && text_equal(record->name, anchor->name)))
            VECTOR_PUSH(arena, dossier->records, *record);
        else
            VECTOR_PUSH(arena, dossier->others, *record);
    }
    return true;
}

const struct record *records_find_skip(struct records records, const char *id)
{
    FOR_EACH (record, records)
        if (target_skip(&record->target, id) != NULL)
            return record;
    return NULL;
}
