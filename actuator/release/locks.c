#include "actuator/release/locks.h"

#include <pthread.h>

#include "base/text.h"

struct resource_locks {
    pthread_mutex_t mutex;
    struct resource_lock *first; /* in the order of their requests */
};

struct resource_locks *resource_locks_new(struct arena *arena)
{
    struct resource_locks *locks = ARENA_NEW(arena, struct resource_locks);
    *locks = (struct resource_locks){.mutex = PTHREAD_MUTEX_INITIALIZER};
    return locks;
}

void resource_lock_request(struct resource_locks *locks, const char *endpoint, const char *id,
                           struct transport *waiter, struct resource_lock *lock)
{
    pthread_mutex_lock(&locks->mutex);
    struct resource_lock **slot = &locks->first;
    while (*slot != NULL)
        slot = &(*slot)->next;
    *lock =
        (struct resource_lock){.owner = locks, .endpoint = endpoint, .id = id, .waiter = waiter};
    *slot = lock;
    pthread_mutex_unlock(&locks->mutex);
}

static bool is_same_line(const struct resource_lock *one, const struct resource_lock *other)
{
    return text_equal(one->id, other->id) && text_equal(one->endpoint, other->endpoint);
}

struct lock_place resource_lock_place(const struct resource_lock *lock)
{
    struct lock_place place = {0};
    pthread_mutex_lock(&lock->owner->mutex);
    for (const struct resource_lock *rival = lock->owner->first; rival != lock; rival = rival->next)
        if (is_same_line(rival, lock)) {
            place.busy_since = time_earliest(place.busy_since, rival->busy_since);
            place.ahead++;
        }
    pthread_mutex_unlock(&lock->owner->mutex);
    return place;
}

bool resource_lock_try(struct resource_locks *locks, const char *endpoint, const char *id,
                       struct resource_lock *lock)
{
    resource_lock_request(locks, endpoint, id, NULL, lock);
    if (resource_lock_place(lock).ahead == 0)
        return true;
    resource_lock_unlock(lock);
    return false;
}

void resource_lock_note_busy(struct resource_lock *lock, millis now)
{
    pthread_mutex_lock(&lock->owner->mutex);
    lock->busy_since = now;
    pthread_mutex_unlock(&lock->owner->mutex);
}

void resource_lock_unlock(struct resource_lock *lock)
{
    struct resource_locks *locks = lock->owner;
    if (locks == NULL)
        return;
    pthread_mutex_lock(&locks->mutex);
    struct resource_lock **slot = &locks->first;
    while (*slot != lock)
        slot = &(*slot)->next;
    *slot = lock->next;
    for (const struct resource_lock *behind = lock->next; behind != NULL; behind = behind->next)
        if (behind->waiter != NULL && behind->waiter->wake != NULL && is_same_line(behind, lock))
            behind->waiter->wake(behind->waiter);
    lock->owner = NULL;
    pthread_mutex_unlock(&locks->mutex);
}
