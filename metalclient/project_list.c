#include "metalclient/project_list.h"

#include <pthread.h>

/* A list that has been under way for this long no longer holds up the next. */
#define PATIENCE SECONDS(2)
#define POLL 2

enum role {
    ROLE_NONE,
    ROLE_WAITING, /* for the next list */
    ROLE_SENDER,
    ROLE_GUEST,
    ROLE_SERVED,
};

struct project_list {
    struct metal_client *client;
    const char *project;
    struct metal_call *call;
    struct metal_ip_filter anyones;
    bool has_guests;

    /* Under the lock. */
    enum role role;
    millis sent, gathers_until;
    struct metal_ip_filter *filter;
    const struct project_list *sender; /* of a guest */
    struct arena *keeper;              /* of `found` */
    struct metal_ips found;            /* what any of those who shared the list wanted */
    struct project_list *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct project_list *first;

static bool may_share(const struct project_list *one, const struct project_list *other)
{
    return one != other && text_equal(one->project, other->project) &&
           metal_clients_are_alike(one->client, other->client);
}

/* Under the lock. Behind a list under way, moves `gathers_until` so that the wait outlasts that
 * list by the time it took. Its readers soon need another, and can then share the next. Without
 * this pause, two groups keep metal-api listing in turns. */
static bool must_wait(struct project_list *list, millis now)
{
    bool is_gathering = now < list->gathers_until;
    for (const struct project_list *other = first; other != NULL; other = other->next) {
        if (!may_share(list, other))
            continue;
        if (other->role == ROLE_SENDER && now - other->sent < PATIENCE) {
            list->gathers_until = time_earliest(now + (now - other->sent), other->sent + PATIENCE);
            return true;
        }
        is_gathering = is_gathering || (other->role == ROLE_WAITING && now < other->gathers_until);
    }
    return is_gathering;
}

/* Under the lock. The request leaves afterwards, so it is newer than each guest's need. */
static bool become_sender(struct project_list *list, millis now)
{
    if (must_wait(list, now))
        return false;
    list->role = ROLE_SENDER;
    list->sent = now;
    for (struct project_list *other = first; other != NULL; other = other->next)
        if (other->role == ROLE_WAITING && may_share(list, other)) {
            other->role = ROLE_GUEST;
            other->sender = list;
            list->has_guests = true;
        }
    return true;
}

static bool is_guest_of(const struct project_list *guest, const struct project_list *sender)
{
    return guest->role == ROLE_GUEST && guest->sender == sender;
}

/* Guests that were not served go on alone. May be repeated. */
static void leave(struct project_list *list)
{
    pthread_mutex_lock(&lock);
    for (struct project_list **slot = &first; *slot != NULL;) {
        if (is_guest_of(*slot, list))
            (*slot)->role = ROLE_NONE;
        if (*slot == list)
            *slot = list->next;
        else
            slot = &(*slot)->next;
    }
    pthread_mutex_unlock(&lock);
}

static void destroy(void *resource)
{
    struct project_list *list = resource;
    leave(list);
    arena_unref(list->keeper);
}

static bool anyone_wants(struct metal_ip_filter *filter, const struct metal_ip *ip)
{
    const struct project_list *list = CONTAINER_OF(filter, struct project_list, anyones);
    bool wants = list->filter->wants(list->filter, ip);
    pthread_mutex_lock(&lock);
    for (const struct project_list *other = first; other != NULL && !wants; other = other->next)
        wants = is_guest_of(other, list) && other->filter->wants(other->filter, ip);
    pthread_mutex_unlock(&lock);
    return wants;
}

struct project_list *project_list_ask(struct metal_client *client, const char *project)
{
    const struct context *ctx = metal_client_context(client);
    struct project_list *list = ARENA_NEW(ctx->arena, struct project_list);
    *list = (struct project_list){.client = client,
                                  .project = text_copy(ctx->arena, project),
                                  .anyones = {anyone_wants},
                                  .keeper = arena_new()};
    arena_adopt(ctx->arena, list, destroy);
    const millis now = context_monotonic(ctx);
    pthread_mutex_lock(&lock);
    list->next = first;
    first = list;
    const bool sends = become_sender(list, now);
    pthread_mutex_unlock(&lock);
    if (sends)
        list->call = FIND_IPS(client, .project = project);
    return list;
}

/* Returns ROLE_NONE where a request of its own would end sooner, if only by failing. */
static enum role await_role(struct project_list *list, struct metal_ip_filter *filter)
{
    const struct context *ctx = metal_client_context(list->client);
    pthread_mutex_lock(&lock);
    list->filter = filter;
    if (list->role == ROLE_NONE)
        list->role = ROLE_WAITING;
    pthread_mutex_unlock(&lock);
    for (;; metal_poll(list->client, POLL)) {
        const millis now = context_monotonic(ctx);
        const bool gives_up = context_is_cancelled(ctx) ||
                              (ctx->deadline != 0 && ctx->deadline - now < 2 * PATIENCE) ||
                              endpoint_is_silent(metal_client_visit(list->client), METAL_IP_FIND);
        pthread_mutex_lock(&lock);
        if (gives_up && (list->role == ROLE_WAITING || list->role == ROLE_GUEST))
            list->role = ROLE_NONE;
        if (list->role == ROLE_WAITING)
            become_sender(list, now);
        const enum role role = list->role;
        pthread_mutex_unlock(&lock);
        if (role != ROLE_WAITING && role != ROLE_GUEST)
            return role;
    }
}

static bool serve_all(struct project_list *list, struct error *err)
{
    SCOPED_ARENA(arena);
    struct metal_ips found = {0};
    if (!metal_read_ips(list->call, arena, &list->anyones, &found, err))
        return false;
    pthread_mutex_lock(&lock);
    for (struct project_list *other = first; other != NULL; other = other->next)
        if (other == list || is_guest_of(other, list)) {
            other->role = ROLE_SERVED;
            other->found = found;
            arena_keep(other->keeper, arena);
        }
    pthread_mutex_unlock(&lock);
    return true;
}

bool project_list_read(struct project_list *list, struct arena *arena,
                       struct metal_ip_filter *filter, struct metal_ips *ips, struct error *err)
{
    const enum role role = await_role(list, filter);
    if (role == ROLE_SENDER && list->call == NULL)
        list->call = FIND_IPS(list->client, .project = list->project);
    if (role == ROLE_SENDER && !list->has_guests) {
        const bool was_read = metal_read_ips(list->call, arena, filter, ips, err);
        leave(list);
        return was_read;
    }
    const bool is_served = role == ROLE_SERVED || (role == ROLE_SENDER && serve_all(list, err));
    leave(list);
    FOR_EACH (ip, list->found)
        if (filter->wants(filter, ip))
            VECTOR_PUSH(arena, *ips, metal_ip_copy(arena, ip));
    /* A row that cannot be read may have been a guest's. */
    if (is_served || (role == ROLE_SENDER && err->kind != ERROR_MALFORMED))
        return is_served;
    return metal_read_ips(FIND_IPS(list->client, .project = list->project), arena, filter, ips,
                          err);
}
