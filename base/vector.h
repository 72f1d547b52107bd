/* Typed, growing arrays in an arena. A zeroed vector is empty.
 *
 * Growth leaves the old storage in the arena, so a copy of a vector stays readable. Push only to
 * one of the copies. */
#pragma once

#include "base/arena.h"

/* struct ip_list { VECTOR_OF(struct ip); }; */
#define VECTOR_OF(type) \
    type *items;        \
    size_t count, capacity

#define VECTOR_PUSH(arena, vector, ...)                                                            \
    do {                                                                                           \
        (vector).items = arena_make_room((arena), (vector).items, (vector).count,                  \
                                         &(vector).capacity, sizeof(__typeof__(*(vector).items))); \
        (vector).items[(vector).count] = (__VA_ARGS__);                                            \
        (vector).count++;                                                                          \
    } while (0)

/* `item` points at each element in turn. */
#define FOR_EACH(item, vector)                               \
    for (__typeof__(*(vector).items) *item = (vector).items; \
         item != NULL && item < (vector).items + (vector).count; item++)
