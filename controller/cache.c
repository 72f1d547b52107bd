#include "controller/cache.h"

#include <stdlib.h>
#include <string.h>

#include "kubeclient/object.h"

/* Exists only while some entry has the term. */
struct term_index {
    struct map entries;
    char term[];
};

void summary_note_flaw(struct arena *arena, struct summary *summary, const char *flaw,
                       const char *doubt)
{
    if (summary->flaw == NULL)
        summary->flaw = text_copy(arena, flaw);
    strings_add(arena, &summary->terms, TERM_UNREADABLE);
    strings_add(arena, &summary->terms, doubt);
}

void summary_expect_string(struct arena *arena, struct summary *summary, const json *object,
                           const char *path, enum json_presence presence, const char *doubt)
{
    const char *text = NULL;
    struct error err;
    if (!json_read_string(object, path, presence, &text, &err))
        summary_note_flaw(arena, summary, err.message, doubt);
}

struct cache_entry *cache_entry_new(summarizer *summarize, const json *object, const char *flaw)
{
    struct arena *arena = arena_new();
    struct summary *summary = summarize(arena, object);
    if (summary == NULL) {
        arena_unref(arena);
        return NULL;
    }
    if (flaw != NULL)
        summary_note_flaw(arena, summary, flaw, NULL);
    summary->key = kube_key(arena, object);
    summary->uid = text_copy(arena, kube_uid(object));
    struct cache_entry *entry = ARENA_NEW(arena, struct cache_entry);
    *entry = (struct cache_entry){.arena = arena, .summary = summary};
    return entry;
}

const struct summary *cache_entry_summary(const struct cache_entry *entry)
{
    return entry != NULL ? entry->summary : NULL;
}

void cache_entry_free(struct cache_entry *entry)
{
    if (entry != NULL)
        arena_unref(entry->arena);
}

static void free_index(struct term_index *index)
{
    map_done(&index->entries);
    free(index);
}

static void index_terms(struct cache *cache, struct cache_entry *entry)
{
    FOR_EACH (term, entry->summary->terms) {
        if (text_is_empty(*term))
            continue;
        struct term_index *index = map_get(&cache->terms, *term);
        if (index == NULL) {
            size_t size = strlen(*term) + 1;
            index = must_have(calloc(1, sizeof(*index) + size));
            memcpy(index->term, *term, size);
            map_put(&cache->terms, index->term, index);
        }
        map_put(&index->entries, entry->summary->key, entry);
    }
}

static void forget_terms(struct cache *cache, const struct cache_entry *entry)
{
    FOR_EACH (term, entry->summary->terms) {
        struct term_index *index = map_get(&cache->terms, *term);
        if (index == NULL)
            continue;
        map_remove(&index->entries, entry->summary->key);
        if (index->entries.count == 0)
            free_index(map_remove(&cache->terms, *term));
    }
}

struct cache_entry *cache_replace(struct cache *cache, const char *key, struct cache_entry *entry)
{
    struct cache_entry *former = entry != NULL
                                     ? map_put(&cache->entries, entry->summary->key, entry)
                                     : map_remove(&cache->entries, key);
    if (former != NULL)
        forget_terms(cache, former);
    if (entry != NULL)
        index_terms(cache, entry);
    return former;
}

void cache_done(struct cache *cache)
{
    MAP_EACH (term, &cache->terms)
        free_index(term->value);
    MAP_EACH (entry, &cache->entries)
        cache_entry_free(entry->value);
    map_done(&cache->terms);
    map_done(&cache->entries);
}

static const struct summary *share(const struct cache_entry *entry, struct arena *arena)
{
    arena_keep(arena, entry->arena);
    return entry->summary;
}

static struct summaries share_all(const struct map *entries, struct arena *arena)
{
    struct summaries summaries = {0};
    MAP_EACH (entry, entries)
        VECTOR_PUSH(arena, summaries, share(entry->value, arena));
    return summaries;
}

const struct summary *cache_get(const struct cache *cache, struct arena *arena, const char *key)
{
    const struct cache_entry *entry = map_get(&cache->entries, key);
    return entry != NULL ? share(entry, arena) : NULL;
}

struct summaries cache_find(const struct cache *cache, struct arena *arena, const char *term)
{
    const struct term_index *index = map_get(&cache->terms, term);
    return index != NULL ? share_all(&index->entries, arena) : (struct summaries){0};
}

struct summaries cache_all(const struct cache *cache, struct arena *arena)
{
    return share_all(&cache->entries, arena);
}
