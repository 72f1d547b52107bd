/* Who in this process may write a resource of an endpoint, and who is next.
 *
 * metal-api replaces an address's tags whole, so two unsynchronised untags would each put the
 * other's tag back. And frees in one network collide in IPAM, so they line up for the network's
 * lock. Shared by all threads; nothing here waits. */
#pragma once

#include "base/net/http.h"

struct resource_locks;

/* Belongs to its holder, and must stay in place until it is released. */
struct resource_lock {
    struct resource_locks *owner; /* NULL unless held or in line */
    const char *endpoint, *id;
    millis busy_since;
    struct transport *waiter;
    struct resource_lock *next;
};

struct lock_place {
    size_t ahead;      /* 0 if the lock is held */
    millis busy_since; /* of the holder, if that is another and has said so; else 0 */
};

struct resource_locks *resource_locks_new(struct arena *arena);
/* Lines up, first come first served. `waiter`, if any, is woken whenever the line moves up. */
void resource_lock_request(struct resource_locks *locks, const char *endpoint, const char *id,
                           struct transport *waiter, struct resource_lock *lock);
struct lock_place resource_lock_place(const struct resource_lock *lock);
/* Takes the lock only if nobody has it. */
MUST_CHECK bool resource_lock_try(struct resource_locks *locks, const char *endpoint,
                                  const char *id, struct resource_lock *lock);
/* Tells those in line since when the holder has been waiting for metal-api. */
void resource_lock_note_busy(struct resource_lock *lock, millis now);
/* Also leaves the line. Does nothing to a lock that was never requested. */
void resource_lock_unlock(struct resource_lock *lock);
