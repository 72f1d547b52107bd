#include "actuator/locks.h"

#include <pthread.h>

#include "base/text.h"

struct resource_locks {
    pthread_mutex_t mutex;
    struct resource_lock *held;
};

struct resource_locks *resource_locks_new(struct arena *arena)
{
    struct resource_locks *locks = ARENA_NEW(arena, struct resource_locks);
    *locks = (struct resource_locks){.mutex = PTHREAD_MUTEX_INITIALIZER};
    return locks;
}

bool resource_lock_try(struct resource_locks *locks, const char *id, struct resource_lock *lock)
{
    pthread_mutex_lock(&locks->mutex);
    const struct resource_lock *rival = locks->held;
    while (rival != NULL && !text_equal(rival->id, id))
        rival = rival->next;
    if (rival == NULL) {
        *lock = (struct resource_lock){.owner = locks, .id = id, .next = locks->held};
        locks->held = lock;
    }
    pthread_mutex_unlock(&locks->mutex);
    return rival == NULL;
}

void resource_lock_release(struct resource_lock *lock)
{
    struct resource_locks *locks = lock->owner;
    if (locks == NULL)
        return;
    pthread_mutex_lock(&locks->mutex);
    struct resource_lock **slot = &locks->held;
    while (*slot != lock)
        slot = &(*slot)->next;
    *slot = lock->next;
    lock->owner = NULL;
    pthread_mutex_unlock(&locks->mutex);
}
