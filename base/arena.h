/* Memory that is released together.
 *
 * Whatever a function allocates "in an arena" lives until that arena's last reference goes, so
 * results need no destructors of their own. Each block is a separate malloc, which keeps the
 * sanitizers exact. Running out of memory ends the process.
 *
 * One thread allocates in an arena. References may be taken and dropped from any thread. */
#pragma once

#include <stddef.h>

struct arena;

struct arena *arena_new(void);
/* Accepts NULL. */
void arena_unref(struct arena *arena);
void arena_unrefp(struct arena **arena);
/* Keeps `other` alive for as long as `arena` lives. */
void arena_keep(struct arena *arena, struct arena *other);
/* Calls `release(resource)` when the arena goes, newest first. */
void arena_adopt(struct arena *arena, void *resource, void (*destroy)(void *));
/* Zeroed. */
__attribute__((returns_nonnull)) void *arena_alloc(struct arena *arena, size_t count, size_t size);
/* `items` if there is room for one more, otherwise a copy with a larger *capacity. */
__attribute__((returns_nonnull)) void *
arena_make_room(struct arena *arena, void *items, size_t count, size_t *capacity, size_t item_size);

/* Ends the process if an allocator returned NULL. */
__attribute__((returns_nonnull)) void *must_have(void *allocated);

#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#define CLEANUP(function) __attribute__((cleanup(function)))
#define SCOPED_ARENA(name) CLEANUP(arena_unrefp) struct arena *name = arena_new()
#define ARENA_NEW(arena, type) ((type *)arena_alloc((arena), 1, sizeof(type)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
/* From an embedded interface struct back to the struct that implements it. */
#define CONTAINER_OF(pointer, type, member) \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))
