/* Which addresses and networks a teardown in this process is between reading and writing.
 *
 * metal-api replaces an address's tags whole, so two unsynchronised untags would each put the
 * other's tag back. Shared by all threads; nothing here waits. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct resource_locks;

/* Belongs to its holder, and must stay in place until it is released. */
struct resource_lock {
    struct resource_locks *owner; /* NULL unless held */
    const char *id;
    struct resource_lock *next;
};

struct resource_locks *resource_locks_new(struct arena *arena);
MUST_CHECK bool resource_lock_try(struct resource_locks *locks, const char *id,
                                  struct resource_lock *lock);
/* Does nothing unless held. */
void resource_lock_release(struct resource_lock *lock);
