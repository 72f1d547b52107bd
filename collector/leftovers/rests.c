#include "collector/leftovers/rests.h"

#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "base/text.h"

#define LONGEST_REST HOURS(1)

struct rest {
    bool has_begun;
    struct grounds grounds;
    millis quiet_since;
    size_t seen_in; /* the pass */
    char name[];
};

struct rests {
    struct map by_name;
    millis interval;
    size_t pass;
};

static void destroy(void *resource)
{
    struct rests *rests = resource;
    MAP_EACH (entry, &rests->by_name)
        free(entry->value);
    map_done(&rests->by_name);
}

struct rests *rests_new(struct arena *arena, millis interval)
{
    struct rests *rests = ARENA_NEW(arena, struct rests);
    rests->interval = interval;
    arena_adopt(arena, rests, destroy);
    return rests;
}

/* A power of two, so that a record keeps its slot as its period grows. */
static size_t period_of(const struct rests *rests, millis quiet)
{
    size_t period = 1;
    for (millis longer = 2 * rests->interval;
         longer <= quiet && longer <= LONGEST_REST && period < MOST_REST_PASSES; longer *= 2)
        period *= 2;
    return period;
}

bool rests_allow(struct rests *rests, const char *name, struct grounds now, millis wall)
{
    struct rest *rest = rests != NULL ? map_get(&rests->by_name, name) : NULL;
    if (rest == NULL)
        return false;
    rest->seen_in = rests->pass;
    const struct grounds then = rest->grounds;
    /* The name picks the slot, so that records of one age do not all wake in the same pass. */
    const size_t slot = (size_t)(text_hash(TEXT_HASH_SEED, name) >> 16);
    rest->has_begun &= then.record == now.record && then.skips == now.skips &&
                       (then.clusters == 0 || then.clusters == now.clusters) &&
                       (rests->pass + slot) % period_of(rests, wall - rest->quiet_since) != 0;
    return rest->has_begun;
}

static struct rest *find_or_add(struct rests *rests, const char *name, millis quiet_since)
{
    struct rest *rest = map_get(&rests->by_name, name);
    if (rest == NULL) {
        const size_t size = strlen(name) + 1;
        rest = must_have(calloc(1, sizeof(struct rest) + size));
        rest->quiet_since = quiet_since;
        map_put(&rests->by_name, memcpy(rest->name, name, size), rest);
    }
    rest->seen_in = rests->pass;
    return rest;
}

void rests_begin(struct rests *rests, const char *name, struct grounds grounds, millis changed_at,
                 millis wall)
{
    if (rests == NULL)
        return;
    struct rest *rest = find_or_add(rests, name, changed_at < wall ? changed_at : wall);
    rest->has_begun = true;
    rest->grounds = grounds;
}

void rests_cancel(struct rests *rests, const char *name, millis wall)
{
    if (rests == NULL)
        return;
    struct rest *rest = find_or_add(rests, name, wall);
    rest->has_begun = false;
    rest->quiet_since = wall;
}

void rests_end_pass(struct rests *rests)
{
    if (rests == NULL)
        return;
    struct map kept = {0};
    MAP_EACH (entry, &rests->by_name) {
        struct rest *rest = entry->value;
        if (rest->seen_in == rests->pass)
            map_put(&kept, rest->name, rest);
        else
            free(rest);
    }
    map_done(&rests->by_name);
    rests->by_name = kept;
    rests->pass++;
}
