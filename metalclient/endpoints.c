#include "metalclient/endpoints.h"

#include <pthread.h>

#include "base/text.h"

struct endpoint {
    const char *url;
    millis last_answer;
    bool silent;
    const struct endpoint_visit *probe;
    struct endpoint *next;
};

struct metal_endpoints {
    pthread_mutex_t lock;
    struct arena *storage;
    struct endpoint *first;
};

struct endpoint_visit {
    struct metal_endpoints *owner;
    struct endpoint *endpoint;
};

struct metal_endpoints *metal_endpoints_new(struct arena *arena)
{
    SCOPED_ARENA(storage);
    arena_keep(arena, storage);
    struct metal_endpoints *endpoints = ARENA_NEW(arena, struct metal_endpoints);
    *endpoints = (struct metal_endpoints){.lock = PTHREAD_MUTEX_INITIALIZER, .storage = storage};
    return endpoints;
}

static struct endpoint *endpoint_for(struct metal_endpoints *endpoints, const char *url)
{
    struct endpoint **slot = &endpoints->first;
    while (*slot != NULL && !text_equal((*slot)->url, url))
        slot = &(*slot)->next;
    if (*slot == NULL) {
        *slot = ARENA_NEW(endpoints->storage, struct endpoint);
        (*slot)->url = text_copy(endpoints->storage, url);
    }
    return *slot;
}

static bool admit(const struct endpoint_visit *visit)
{
    struct endpoint *endpoint = visit->endpoint;
    if (endpoint->silent && endpoint->probe == NULL)
        endpoint->probe = visit;
    return !endpoint->silent || endpoint->probe == visit;
}

static void end_visit(void *resource)
{
    const struct endpoint_visit *visit = resource;
    pthread_mutex_lock(&visit->owner->lock);
    if (visit->endpoint->probe == visit)
        visit->endpoint->probe = NULL;
    pthread_mutex_unlock(&visit->owner->lock);
}

struct endpoint_visit *endpoint_visit_begin(struct metal_endpoints *endpoints, struct arena *arena,
                                            const char *url)
{
    struct endpoint_visit *visit = ARENA_NEW(arena, struct endpoint_visit);
    pthread_mutex_lock(&endpoints->lock);
    *visit = (struct endpoint_visit){.owner = endpoints, .endpoint = endpoint_for(endpoints, url)};
    const bool admitted = admit(visit);
    pthread_mutex_unlock(&endpoints->lock);
    arena_adopt(arena, visit, end_visit);
    return admitted ? visit : NULL;
}

bool endpoint_visit_is_admitted(struct endpoint_visit *visit)
{
    pthread_mutex_lock(&visit->owner->lock);
    const bool admitted = admit(visit);
    pthread_mutex_unlock(&visit->owner->lock);
    return admitted;
}

void endpoint_visit_answered(struct endpoint_visit *visit, millis now)
{
    pthread_mutex_lock(&visit->owner->lock);
    visit->endpoint->last_answer = now;
    visit->endpoint->silent = false;
    visit->endpoint->probe = NULL;
    pthread_mutex_unlock(&visit->owner->lock);
}

bool endpoint_visit_unanswered(struct endpoint_visit *visit, millis since)
{
    pthread_mutex_lock(&visit->owner->lock);
    if (visit->endpoint->last_answer <= since)
        visit->endpoint->silent = true;
    const bool admitted = admit(visit);
    pthread_mutex_unlock(&visit->owner->lock);
    return admitted;
}
