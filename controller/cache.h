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
    const char *flaw;      /* why some of the object cannot be read, or NULL */
};

/* Terms that no object can spell: for each summary with a flaw, and for one that might have any
 * cluster id, or use any network or address. */
#define TERM_UNREADABLE "\xFF unreadable"
#define TERM_ANY_ID "\xFF id"
#define TERM_ANY_RESOURCE "\xFF resource"

/* Notes a flaw, and the term of what is in doubt because of it, which may be NULL. */
void summary_note_flaw(struct arena *arena, struct summary *summary, const char *flaw,
                       const char *doubt);
/* Does so unless there is a string at `path`. */
void summary_expect_string(struct arena *arena, struct summary *summary, const json *object,
                           const char *path, enum json_presence presence, const char *doubt);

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

/* NULL if `summarize` leaves the object out. `flaw` is json_salvage()'s. */
struct cache_entry *cache_entry_new(summarizer *summarize, const json *object, const char *flaw);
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
