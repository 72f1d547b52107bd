#include "inspect/suggest.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

/* Anything shorter is part of too many names, and one slip away from too many. */
#define SHORT_WORD 3

static bool same_letter(char left, char right)
{
    return tolower((unsigned char)left) == tolower((unsigned char)right);
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(struct arena *arena, const char *from, const char *to)
{
    const size_t height = strlen(from) + 1, width = strlen(to) + 1;
    size_t *cost = arena_alloc(arena, height * width, sizeof(size_t));
    for (size_t row = 0; row < height; row++)
        for (size_t column = 0; column < width; column++) {
            const size_t at = row * width + column;
            if (row == 0 || column == 0) {
                cost[at] = row + column;
                continue;
            }
            const size_t replace =
                cost[at - width - 1] + !same_letter(from[row - 1], to[column - 1]);
            cost[at] = MIN(cost[at - 1], cost[at - width]) + 1;
            cost[at] = MIN(cost[at], replace);
            if (row > 1 && column > 1 && same_letter(from[row - 1], to[column - 2]) &&
                same_letter(from[row - 2], to[column - 1]))
                cost[at] = MIN(cost[at], cost[at - 2 * width - 2] + 1);
        }
    return cost[height * width - 1];
}

const char *suggest_name(struct arena *arena, const char *typed, struct strings known)
{
    const size_t length = strlen(typed);
    size_t too_far = length > SHORT_WORD + 1 ? 3 : 2;
    const char *nearest = NULL, *container = NULL;
    FOR_EACH (name, known) {
        if (container == NULL && length >= SHORT_WORD && strcasestr(*name, typed) != NULL)
            container = *name;
        if (strlen(*name) >= length + too_far || length >= strlen(*name) + too_far)
            continue;
        SCOPED_ARENA(scratch);
        const size_t distance = edit_distance(scratch, typed, *name);
        if (distance < too_far) {
            too_far = distance;
            nearest = *name;
        }
    }
    nearest = nearest != NULL ? nearest : container;
    return nearest != NULL ? text_copy(arena, nearest) : NULL;
}
