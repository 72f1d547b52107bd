#include "base/map.h"

#include <stdlib.h>

#include "base/text.h"

enum {
    MIN_BUCKETS = 2
};

/* FNV's low bits are its weakest, so the high ones are folded in. */
static size_t bucket_of(const struct map *map, uint64_t hash)
{
    return (size_t)(hash ^ (hash >> 32)) & (map->bucket_count - 1);
}

/* The link that points at the key's entry, or the NULL that ends its chain. */
static struct map_entry **find_link(const struct map *map, const char *key, uint64_t hash)
{
    struct map_entry **link = &map->buckets[bucket_of(map, hash)];
    while (*link != NULL && ((*link)->hash != hash || !text_equal((*link)->key, key)))
        link = &(*link)->next;
    return link;
}

static void resize(struct map *map, size_t bucket_count)
{
    struct map old = *map;
    map->buckets = must_have(calloc(bucket_count, sizeof(struct map_entry *)));
    map->bucket_count = bucket_count;
    for (size_t i = 0; i < old.bucket_count; i++) {
        while (old.buckets[i] != NULL) {
            struct map_entry *entry = old.buckets[i];
            struct map_entry **bucket = &map->buckets[bucket_of(map, entry->hash)];
            old.buckets[i] = entry->next;
            entry->next = *bucket;
            *bucket = entry;
        }
    }
    free(old.buckets);
}

void *map_get(const struct map *map, const char *key)
{
    if (map->count == 0)
        return NULL;
    const struct map_entry *entry = *find_link(map, key, text_hash(TEXT_HASH_SEED, key));
    return entry != NULL ? entry->value : NULL;
}

void *map_put(struct map *map, const char *key, void *value)
{
    if (map->count == map->bucket_count)
        resize(map, map->count == 0 ? MIN_BUCKETS : map->count * 2);
    uint64_t hash = text_hash(TEXT_HASH_SEED, key);
    struct map_entry **link = find_link(map, key, hash);
    if (*link == NULL) {
        *link = must_have(calloc(1, sizeof(struct map_entry)));
        map->count++;
    }
    void *previous = (*link)->value;
    **link = (struct map_entry){.key = key, .value = value, .hash = hash, .next = (*link)->next};
    return previous;
}

void *map_remove(struct map *map, const char *key)
{
    if (map->count == 0)
        return NULL;
    struct map_entry **link = find_link(map, key, text_hash(TEXT_HASH_SEED, key));
    struct map_entry *entry = *link;
    if (entry == NULL)
        return NULL;
    void *value = entry->value;
    *link = entry->next;
    free(entry);
    map->count--;
    if (map->bucket_count > MIN_BUCKETS && map->count < map->bucket_count / 4)
        resize(map, map->bucket_count / 2);
    return value;
}

void map_done(struct map *map)
{
    for (size_t i = 0; i < map->bucket_count; i++) {
        while (map->buckets[i] != NULL) {
            struct map_entry *entry = map->buckets[i];
            map->buckets[i] = entry->next;
            free(entry);
        }
    }
    free(map->buckets);
    *map = (struct map){0};
}

const struct map_entry *map_next(const struct map *map, const struct map_entry *entry)
{
    if (entry != NULL && entry->next != NULL)
        return entry->next;
    for (size_t i = entry == NULL ? 0 : bucket_of(map, entry->hash) + 1; i < map->bucket_count; i++)
        if (map->buckets[i] != NULL)
            return map->buckets[i];
    return NULL;
}
