#include "base/arena.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* glibc's calloc() skips the thread's cache of small blocks, but leaves fresh pages untouched. */
#define SMALL_BLOCK 1000

struct block {
    struct block *next;
    void (*destroy)(void *); /* if set, `payload` holds a pointer to an adopted resource */
    max_align_t payload[];
};

struct arena {
    struct block *blocks;
    atomic_int references;
};

void *must_have(void *allocated)
{
    if (allocated == NULL) {
        fputs("out of memory\n", stderr);
        abort();
    }
    return allocated;
}

struct arena *arena_new(void)
{
    struct arena *arena = must_have(malloc(sizeof(*arena)));
    arena->blocks = NULL;
    atomic_init(&arena->references, 1);
    return arena;
}

void arena_unref(struct arena *arena)
{
    if (arena == NULL || atomic_fetch_sub(&arena->references, 1) > 1)
        return;
    while (arena->blocks != NULL) {
        struct block *block = arena->blocks;
        arena->blocks = block->next;
        if (block->destroy != NULL) {
            void *resource = NULL;
            memcpy(&resource, block->payload, sizeof(resource));
            block->destroy(resource);
        }
        free(block);
    }
    free(arena);
}

void arena_unrefp(struct arena **arena)
{
    arena_unref(*arena);
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    size_t bytes = 0;
    const bool fits = !__builtin_mul_overflow(count, size, &bytes) && bytes < SIZE_MAX / 2;
    const bool is_small = bytes <= SMALL_BLOCK;
    struct block *block = must_have(!fits      ? NULL
                                    : is_small ? malloc(sizeof(*block) + bytes)
                                               : calloc(1, sizeof(*block) + bytes));
    *block = (struct block){.next = arena->blocks};
    arena->blocks = block;
    return is_small ? memset(block->payload, 0, bytes) : block->payload;
}

void arena_adopt(struct arena *arena, void *resource, void (*destroy)(void *))
{
    void **slot = arena_alloc(arena, 1, sizeof(void *));
    *slot = resource;
    arena->blocks->destroy = destroy;
}

static void destroy_kept(void *other)
{
    arena_unref(other);
}

void arena_keep(struct arena *arena, struct arena *other)
{
    atomic_fetch_add(&other->references, 1);
    arena_adopt(arena, other, destroy_kept);
}

void *arena_make_room(struct arena *arena, void *items, size_t count, size_t *capacity,
                      size_t item_size)
{
    if (items != NULL && count < *capacity)
        return items;
    *capacity = count == 0 ? 2 : count * 2;
    void *grown = arena_alloc(arena, *capacity, item_size);
    if (items != NULL)
        memcpy(grown, items, count * item_size);
    return grown;
}
