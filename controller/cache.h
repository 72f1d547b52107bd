/* Summaries by key and by term. A plain data structure without a lock; a zeroed cache is empty.
 *
 * Each summary has an arena of its own, which readers share, so it outlives its place here for as
 * long as one of them needs it. */
#pragma once

#include "base/format/json.h"
#include "base/map.h"

/* The first member of each kind's summary struct. */
struct summary {
    const char *key, *uid; /* set by the informer */
    struct strings terms;  /* what informer_find() finds it by */
};

struct summaries {
    VECTOR_OF(const struct summary *);
};

/* Copies what is needed into `arena`. NULL leaves the object out, as if it did not exist. */
typedef struct summary *summarizer(struct arena *arena, const json *object);

/* Lives in its own arena. Whoever holds the entry holds one reference to that arena. */
struct cache_entry {
    struct arena *arena;
    const struct summary *summary;
};

struct cache {
    struct map entries; /* key to struct cache_entry */
    struct map terms;
};

/* NULL if `summarize` leaves the object out. */
struct cache_entry *cache_entry_new(summarizer *summarize, const json *object);
/* Both accept NULL. */
const struct summary *cache_entry_summary(const struct cache_entry *entry);
void cache_entry_free(struct cache_entry *entry);

/* Takes `entry`, or removes the key if that is NULL. Hands back the key's former entry, or NULL. */
struct cache_entry *cache_replace(struct cache *cache, const char *key, struct cache_entry *entry);
void cache_done(struct cache *cache);

/* What these return stays valid for the life of `arena`. Lists are in no particular order. */
const struct summary *cache_get(const struct cache *cache, struct arena *arena, const char *key);
struct summaries cache_find(const struct cache *cache, struct arena *arena, const char *term);
struct summaries cache_all(const struct cache *cache, struct arena *arena);
