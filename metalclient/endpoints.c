#include "metalclient/endpoints.h"

#include <pthread.h>

#include "base/text.h"

#define FIRST_PAUSE SECONDS(5)
#define LONGEST_PAUSE MINUTES(10)
/* A stranding this long after the last one's pause is a new outage, and starts from the first. */
#define CALM MINUTES(5)

struct silence {
    millis last_answer;
    bool holds;
    const struct endpoint_visit *probe;
};

struct endpoint {
    const char *url;
    struct silence whole, operations[METAL_OPERATION_COUNT];
    millis rests_until;
    struct endpoint_frees frees;
    millis stranding_pause, stranding_pause_ends;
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

static void unlock(pthread_mutex_t **lock)
{
    pthread_mutex_unlock(*lock);
}

/* `name` is the visit's endpoint, locked until the end of the block. */
#define LOCKED_ENDPOINT(name, visit)                                      \
    CLEANUP(unlock) pthread_mutex_t *name##_lock = &(visit)->owner->lock; \
    pthread_mutex_lock(name##_lock);                                      \
    struct endpoint *const name = (visit)->endpoint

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
    pthread_mutex_lock(&endpoints->lock);
    struct endpoint **slot = &endpoints->first;
    while (*slot != NULL && !text_equal((*slot)->url, url))
        slot = &(*slot)->next;
    if (*slot == NULL) {
        *slot = ARENA_NEW(endpoints->storage, struct endpoint);
        (*slot)->url = text_copy(endpoints->storage, url);
    }
    struct endpoint *endpoint = *slot;
    pthread_mutex_unlock(&endpoints->lock);
    return endpoint;
}

static bool admit(struct silence *silence, const struct endpoint_visit *visit, struct error *err)
{
    if (silence->holds && silence->probe == NULL)
        silence->probe = visit;
    return !silence->holds || silence->probe == visit ||
           FAIL(err, ERROR_UNREACHABLE,
                "it has stopped answering, and another request is already waiting for it");
}

static void stop_probing(struct silence *silence, const struct endpoint_visit *visit)
{
    if (silence->probe == visit)
        silence->probe = NULL;
}

static void end_visit(void *resource)
{
    const struct endpoint_visit *visit = resource;
    LOCKED_ENDPOINT(endpoint, visit);
    stop_probing(&endpoint->whole, visit);
    for (size_t i = 0; i < METAL_OPERATION_COUNT; i++)
        stop_probing(&endpoint->operations[i], visit);
}

bool endpoint_visit_begin(struct metal_endpoints *endpoints, struct arena *arena, const char *url,
                          struct endpoint_visit **visit, struct error *err)
{
    *visit = ARENA_NEW(arena, struct endpoint_visit);
    **visit = (struct endpoint_visit){endpoints, endpoint_for(endpoints, url)};
    arena_adopt(arena, *visit, end_visit);
    LOCKED_ENDPOINT(endpoint, *visit);
    return admit(&endpoint->whole, *visit, err);
}

const char *endpoint_url(const struct endpoint_visit *visit)
{
    return visit->endpoint->url;
}

bool endpoint_is_same(const struct endpoint_visit *one, const struct endpoint_visit *other)
{
    return one->endpoint == other->endpoint;
}

bool endpoint_is_silent(struct endpoint_visit *visit, enum metal_operation operation)
{
    LOCKED_ENDPOINT(endpoint, visit);
    return endpoint->whole.holds || endpoint->operations[operation].holds;
}

bool endpoint_admits(struct endpoint_visit *visit, enum metal_operation operation, millis now,
                     struct error *err)
{
    LOCKED_ENDPOINT(endpoint, visit);
    if (now < endpoint->rests_until)
        return FAIL(err, ERROR_TRANSIENT, "%s has asked for fewer requests, so none is sent now",
                    endpoint->url);
    return admit(&endpoint->whole, visit, err) &&
           admit(&endpoint->operations[operation], visit, err);
}

void endpoint_answered(struct endpoint_visit *visit, enum metal_operation operation, millis now)
{
    LOCKED_ENDPOINT(endpoint, visit);
    endpoint->whole = endpoint->operations[operation] = (struct silence){.last_answer = now};
}

bool endpoint_unanswered(struct endpoint_visit *visit, millis since, struct error *err)
{
    LOCKED_ENDPOINT(endpoint, visit);
    endpoint->whole.holds |= endpoint->whole.last_answer <= since;
    return admit(&endpoint->whole, visit, err);
}

void endpoint_timed_out(struct endpoint_visit *visit, enum metal_operation operation, millis since)
{
    LOCKED_ENDPOINT(endpoint, visit);
    endpoint->whole.holds |= endpoint->whole.last_answer <= since;
    endpoint->operations[operation].holds |= endpoint->operations[operation].last_answer <= since;
}

void endpoint_rest(struct endpoint_visit *visit, millis until)
{
    LOCKED_ENDPOINT(endpoint, visit);
    if (until > endpoint->rests_until)
        endpoint->rests_until = until;
}

struct endpoint_frees endpoint_frees(struct endpoint_visit *visit)
{
    LOCKED_ENDPOINT(endpoint, visit);
    struct endpoint_frees frees = endpoint->frees;
    frees.hang = endpoint->operations[METAL_IP_FREE].holds;
    frees.have_stranded = endpoint->stranding_pause_ends == frees.paused_until;
    return frees;
}

/* Frees that were in flight together are one stranding: the pause grows only once it has ended. */
static millis pause_for_stranding(struct endpoint *endpoint, millis now)
{
    if (endpoint->stranding_pause == 0 || now > endpoint->stranding_pause_ends + CALM)
        endpoint->stranding_pause = FIRST_PAUSE;
    else if (now >= endpoint->stranding_pause_ends)
        endpoint->stranding_pause = time_earliest(2 * endpoint->stranding_pause, LONGEST_PAUSE);
    endpoint->stranding_pause_ends = now + endpoint->stranding_pause;
    return endpoint->stranding_pause;
}

void endpoint_note_trouble(struct endpoint_visit *visit, enum free_trouble trouble, millis now)
{
    LOCKED_ENDPOINT(endpoint, visit);
    endpoint->frees.troubles++;
    if (trouble == TROUBLE_IPAM_UNREADABLE)
        return;
    /* Only strandings make it grow, or one address that always hangs would stop a whole fleet. */
    const millis until =
        now + (trouble == TROUBLE_STRANDED ? pause_for_stranding(endpoint, now) : FIRST_PAUSE);
    if (until > endpoint->frees.paused_until)
        endpoint->frees.paused_until = until;
}

void endpoint_begin_inquiry(struct endpoint_visit *visit)
{
    LOCKED_ENDPOINT(endpoint, visit);
    endpoint->frees.inquiries++;
    endpoint->frees.troubles++;
}

void endpoint_end_inquiry(struct endpoint_visit *visit)
{
    LOCKED_ENDPOINT(endpoint, visit);
    endpoint->frees.inquiries--;
}
