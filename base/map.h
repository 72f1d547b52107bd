/* A hash map from strings to pointers, on the heap. A zeroed map is empty, and its memory shrinks
 * as entries go.
 *
 * It owns neither keys nor values: a key must live as long as its entry, so it usually points into
 * the value. Values are never NULL. A map may be read by many threads or changed by one. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct map_entry {
    const char *key;
    void *value;

    /* Private. */
    uint64_t hash;
    struct map_entry *next;
};

struct map {
    struct map_entry **buckets;
    size_t count, bucket_count;
};

/* Each returns the value that the key had, or NULL. map_put() replaces the stored key too. */
void *map_get(const struct map *map, const char *key);
void *map_put(struct map *map, const char *key, void *value);
void *map_remove(struct map *map, const char *key);
/* Leaves the map empty. It reads no key, so the values may be freed first. */
void map_done(struct map *map);

/* The entry after `entry`, or the first one after NULL, in no particular order. */
const struct map_entry *map_next(const struct map *map, const struct map_entry *entry);
/* The loop must not change the map. */
#define MAP_EACH(entry, map)                                                   \
    for (const struct map_entry *entry = map_next((map), NULL); entry != NULL; \
         entry = map_next((map), entry))
