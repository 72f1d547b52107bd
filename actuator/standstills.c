#include "actuator/standstills.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/map.h"

#define RETRIES_REMEMBERED 20
#define LONGEST_MEMORY MINUTES(10)

struct memory {
    uint64_t digest;
    millis until;
};

struct standstill {
    struct memory attempt, event;
    struct arena *arena; /* of the blockers; may be NULL */
    struct blockers blockers;
    char key[];
};

struct standstills {
    millis lifetime;
    pthread_mutex_t lock;
    struct map by_key;
};

static void standstill_free(struct standstill *standstill)
{
    if (standstill != NULL)
        arena_unref(standstill->arena);
    free(standstill);
}

static void destroy_standstills(void *resource)
{
    struct standstills *standstills = resource;
    MAP_EACH (entry, &standstills->by_key)
        standstill_free(entry->value);
    map_done(&standstills->by_key);
}

struct standstills *standstills_new(struct arena *arena, millis requeue_after)
{
    struct standstills *standstills = ARENA_NEW(arena, struct standstills);
    *standstills = (struct standstills){
        .lifetime = time_earliest(RETRIES_REMEMBERED * requeue_after, LONGEST_MEMORY),
        .lock = PTHREAD_MUTEX_INITIALIZER};
    arena_adopt(arena, standstills, destroy_standstills);
    return standstills;
}

/* Takes the lock, and adds an entry if there is none. */
static struct standstill *lock_entry(struct standstills *standstills,
                                     const struct source_ref *source)
{
    SCOPED_ARENA(arena);
    const char *key = text_format(arena, "%s/%s/%s", source->kind, source->namespace, source->name);
    pthread_mutex_lock(&standstills->lock);
    struct standstill *standstill = map_get(&standstills->by_key, key);
    if (standstill == NULL) {
        const size_t size = strlen(key) + 1;
        standstill = must_have(calloc(1, sizeof(*standstill) + size));
        memcpy(standstill->key, key, size);
        map_put(&standstills->by_key, standstill->key, standstill);
    }
    return standstill;
}

static bool holds(struct memory memory, uint64_t digest, millis now)
{
    return memory.digest == digest && now < memory.until;
}

static struct blockers blockers_copy(struct arena *arena, struct blockers blockers)
{
    struct blockers copy = {0};
    FOR_EACH (blocker, blockers)
        VECTOR_PUSH(arena, copy,
                    (struct blocker){blocker->cause, text_copy(arena, blocker->resource),
                                     text_copy(arena, blocker->holder),
                                     text_copy(arena, blocker->message), blocker->since});
    return copy;
}

void standstills_note_attempt(struct standstills *standstills, const struct source_ref *source,
                              uint64_t inputs, struct blockers blockers, millis now)
{
    if (standstills == NULL)
        return;
    struct standstill *standstill = lock_entry(standstills, source);
    arena_unref(standstill->arena);
    standstill->arena = arena_new();
    standstill->blockers = blockers_copy(standstill->arena, blockers);
    standstill->attempt = (struct memory){inputs, now + standstills->lifetime};
    pthread_mutex_unlock(&standstills->lock);
}

struct blockers standstills_recall(struct standstills *standstills, struct arena *arena,
                                   const struct source_ref *source, uint64_t inputs, millis now)
{
    struct blockers blockers = {0};
    if (standstills == NULL)
        return blockers;
    const struct standstill *standstill = lock_entry(standstills, source);
    if (holds(standstill->attempt, inputs, now))
        blockers = blockers_copy(arena, standstill->blockers);
    pthread_mutex_unlock(&standstills->lock);
    return blockers;
}

void standstills_note_event(struct standstills *standstills, const struct source_ref *source,
                            uint64_t digest, millis now)
{
    if (standstills == NULL)
        return;
    lock_entry(standstills, source)->event = (struct memory){digest, now + standstills->lifetime};
    pthread_mutex_unlock(&standstills->lock);
}

bool standstills_have_event(struct standstills *standstills, const struct source_ref *source,
                            uint64_t digest, millis now)
{
    if (standstills == NULL)
        return false;
    const bool is_known = holds(lock_entry(standstills, source)->event, digest, now);
    pthread_mutex_unlock(&standstills->lock);
    return is_known;
}

void standstills_forget(struct standstills *standstills, const char *kind, const char *key)
{
    SCOPED_ARENA(arena);
    if (standstills == NULL)
        return;
    const char *whole = text_format(arena, "%s/%s", kind, key);
    pthread_mutex_lock(&standstills->lock);
    struct standstill *standstill = map_remove(&standstills->by_key, whole);
    pthread_mutex_unlock(&standstills->lock);
    standstill_free(standstill);
}
