/* The life of a request: admitted on arrival, applied when its latency has passed, and answered
 * as its fault, if any, allows. */
#include <string.h>

#include "tests/mock/model.h"

struct call {
    struct mock_call visible;
    struct arena *arena;
    const struct route *route; /* NULL if it was refused on arrival */
    const char *id, *body;
    size_t log_number;
    millis ready;
    bool reached_fault, applied, finished;

    int fault_id;
    struct mock_fault fault; /* a MOCK_DELAY of 0 if there is none */

    /* IP frees. All addresses of a prefix share one versioned record in IPAM, so each free that
     * lands costs every other one in flight an attempt. */
    const char *network_id;
    LIST_ENTRY(call) frees;
    int64_t collisions;

    /* Once its client has left. */
    struct arena *keeper; /* the mock's reference to `arena` */
    LIST_ENTRY(call) left;
};

static void join_frees(struct mock *mock, struct call *call)
{
    const struct record *ip = table_get(&mock->tables[MOCK_IP], call->id);
    if (ip == NULL)
        return;
    call->network_id = text_copy(call->arena, ip->network_id);
    LIST_INSERT_HEAD(&mock->frees, call, frees);
    size_t in_flight = 0;
    for (struct call *other = LIST_FIRST(&mock->frees); other; other = LIST_NEXT(other, frees))
        in_flight += text_equal(other->network_id, call->network_id);
    journal_note_frees(&mock->journal, call->network_id, in_flight);
}

static void collide(struct mock *mock, const struct call *landed)
{
    /* One that is held has not reached IPAM yet. */
    for (struct call *other = LIST_FIRST(&mock->frees); other; other = LIST_NEXT(other, frees))
        if (other->fault.effect != MOCK_HOLD && text_equal(other->network_id, landed->network_id))
            other->collisions++;
}

static void attach_fault(struct mock *mock, struct call *call, const char *method, const char *path)
{
    call->fault_id = faults_match(&mock->faults, method, path, call->body);
    const struct armed_fault *armed = faults_get(&mock->faults, call->fault_id);
    if (armed == NULL) {
        call->fault = (struct mock_fault){.effect = MOCK_DELAY};
        return;
    }
    const struct mock_fault *rule = &armed->rule;
    call->fault = (struct mock_fault){
        .effect = rule->effect,
        .after = rule->after,
        .status = rule->status == 0 ? 500 : rule->status,
        .body = rule->body == NULL ? NULL : text_copy(call->arena, rule->body),
        .delay = rule->delay,
        .retry_after = rule->retry_after,
        .ipam = rule->ipam,
        .location = rule->location == NULL ? NULL : text_copy(call->arena, rule->location),
    };
}

struct mock_call *mock_begin(struct mock *mock, struct arena *arena,
                             const struct mock_request *request, millis now)
{
    struct call *call = ARENA_NEW(arena, struct call);
    struct mock_reply *refusal = &call->visible.reply;
    call->arena = arena;
    call->body = text_copy(arena, request->body);
    mock_catch_up(mock, now);

    SCOPED_LOCK(mock);
    const char *below = route_below_base(mock, request->path);
    const char *path = text_or(below, request->path);
    const struct route *route = route_find(arena, request->method, below, &call->id, refusal);
    if (route != NULL && auth_admits(&mock->settings, arena, request, route->role, now, refusal))
        call->route = route;
    bool reads = text_equal(request->method, "GET") ||
                 (text_equal(request->method, "POST") && text_has_suffix(path, "/find"));
    call->log_number = journal_begin(&mock->journal, (struct mock_log_entry){
                                                         .method = request->method,
                                                         .path = path,
                                                         .body = call->body,
                                                         .writes = !reads,
                                                         .started = now,
                                                     });
    attach_fault(mock, call, request->method, path);
    if (call->route != NULL && call->route->handle == ips_free)
        join_frees(mock, call);
    call->ready = call->visible.due = now + mock->settings.latency;
    return &call->visible;
}

static struct mock_reply run_handler(struct mock *mock, const struct call *call, millis now)
{
    json *body = NULL;
    struct error err;
    if (call->route->takes_body) {
        if (!json_parse(call->arena, call->body, strlen(call->body), &body, &err))
            return reply_error(call->arena, 400, "%s", err.message);
        if (!json_is_object(body) && !cJSON_IsNull(body))
            return reply_error(call->arena, 400, "json: cannot unmarshal into an object");
    }
    return call->route->handle(&(struct operation){
        .mock = mock,
        .arena = call->arena,
        .id = call->id,
        .body = body,
        .now = now,
        .ignores_filter = call->fault.effect == MOCK_IGNORE_FILTER,
        .ipam = now < mock->settings.outage.until ? mock->settings.outage.ipam : MOCK_IPAM_UP,
        .collides =
            call->fault.effect == MOCK_STRAND || call->collisions >= mock->settings.free_attempts,
    });
}

static void apply(struct mock *mock, struct call *call, millis now)
{
    if (call->applied || call->route == NULL)
        return;
    call->applied = true;
    machines_release_due_ips(mock, now);
    call->visible.reply = run_handler(mock, call, now);
    if (call->network_id != NULL && call->visible.reply.status == 200)
        collide(mock, call);
}

static struct mock_reply answer(struct mock *mock, struct call *call, millis now)
{
    const struct mock_fault *fault = &call->fault;
    if (fault->effect == MOCK_HANG || fault->effect == MOCK_DROP)
        return (struct mock_reply){.delivery = MOCK_DELIVER_NOTHING, .body = ""};
    if (fault->effect == MOCK_STATUS) {
        struct mock_reply reply = fault->body != NULL
                                      ? reply_text(call->arena, fault->status, fault->body)
                                      : reply_error(call->arena, fault->status, "injected fault");
        reply.retry_after = fault->retry_after;
        reply.location = fault->location;
        return reply;
    }
    apply(mock, call, now);
    if (fault->effect == MOCK_CUT_OFF)
        call->visible.reply.delivery = MOCK_DELIVER_HALF;
    return call->visible.reply;
}

static void finish(struct mock *mock, struct call *call, struct mock_reply reply, millis now)
{
    call->finished = true;
    call->visible = (struct mock_call){.due = now, .reply = reply};
    if (call->network_id != NULL)
        LIST_REMOVE(call, frees);
    journal_end(&mock->journal, call->log_number, reply.status, now);
}

static bool is_held(const struct mock *mock, const struct call *call)
{
    const struct armed_fault *armed = faults_get(&mock->faults, call->fault_id);
    return (call->fault.effect == MOCK_HANG || call->fault.effect == MOCK_HOLD) &&
           call->reached_fault && armed != NULL && !armed->removed;
}

static bool advance(struct mock *mock, struct call *call, millis now)
{
    struct mock_call *visible = &call->visible;
    if (call->finished || now < call->ready)
        return call->finished;

    struct armed_fault *armed = faults_get(&mock->faults, call->fault_id);
    if (!call->reached_fault) {
        call->reached_fault = true;
        if (call->fault.after)
            apply(mock, call, now);
        if (armed != NULL)
            armed->hits++;
        millis delay = call->fault.delay;
        if (call->fault.effect == MOCK_IPAM_OUTAGE)
            mock->settings.outage =
                (struct outage){call->fault.ipam, delay == 0 ? MOCK_NEVER : now + delay};
        if (call->fault.effect == MOCK_DELAY)
            call->ready = visible->due = call->ready + delay;
        if (now < call->ready)
            return false;
    }
    visible->hangs = call->fault.effect == MOCK_HANG;
    if (is_held(mock, call)) {
        visible->due = MOCK_NEVER;
        return false;
    }
    finish(mock, call, answer(mock, call, now), now);
    return true;
}

static struct call *next_left(const struct mock *mock, millis now)
{
    struct call *next = NULL;
    for (struct call *call = LIST_FIRST(&mock->left); call; call = LIST_NEXT(call, left))
        if (call->ready <= now && !is_held(mock, call) &&
            (next == NULL || call->ready <= next->ready))
            next = call;
    return next;
}

static void drop_left(struct call *call)
{
    LIST_REMOVE(call, left);
    arena_unref(call->keeper);
}

void calls_drop_left(struct mock *mock)
{
    while (!LIST_EMPTY(&mock->left))
        drop_left(LIST_FIRST(&mock->left));
}

void mock_catch_up(struct mock *mock, millis now)
{
    SCOPED_LOCK(mock);
    struct call *call = NULL;
    while ((call = next_left(mock, now)) != NULL)
        if (advance(mock, call, call->fault.effect == MOCK_HOLD ? now : call->ready))
            drop_left(call);
}

static void keep(struct mock *mock, struct call *call)
{
    SCOPED_LOCK(mock);
    if (call->fault.effect == MOCK_HANG)
        call->fault.effect = MOCK_DROP;
    call->keeper = arena_new();
    arena_keep(call->keeper, call->arena);
    LIST_INSERT_HEAD(&mock->left, call, left);
}

void mock_leave(struct mock *mock, struct mock_call *call, millis now)
{
    if (mock_advance(mock, call, now))
        return;
    if (call->hangs)
        mock_abandon(mock, call, now);
    else
        keep(mock, CONTAINER_OF(call, struct call, visible));
}

bool mock_advance(struct mock *mock, struct mock_call *call, millis now)
{
    mock_catch_up(mock, now);
    SCOPED_LOCK(mock);
    return advance(mock, CONTAINER_OF(call, struct call, visible), now);
}

void mock_abandon(struct mock *mock, struct mock_call *call, millis now)
{
    struct call *whole = CONTAINER_OF(call, struct call, visible);
    SCOPED_LOCK(mock);
    if (!whole->finished)
        finish(mock, whole, (struct mock_reply){.delivery = MOCK_DELIVER_NOTHING, .body = ""}, now);
}

struct mock_reply mock_handle(struct mock *mock, struct arena *arena,
                              const struct mock_request *request, millis now)
{
    struct mock_call *call = mock_begin(mock, arena, request, now);
    while (!mock_advance(mock, call, now)) {
        if (call->due == MOCK_NEVER)
            mock_abandon(mock, call, now);
        now = call->due;
    }
    return call->reply;
}
