#include "actuator/release/apply.h"

#include "actuator/rules/tags.h"

/* For an address's lock, and for a turn to free. */
#define LOCK_PATIENCE SECONDS(5)
#define LOCK_POLL 5
#define IDLE_POLL 100
/* Requests in a row without any answer, after which the rest would only time out one by one. */
#define UNANSWERED_LIMIT 3
/* A free that the attempt's deadline cuts short would leave a doubt for nothing. */
#define TIME_FOR_A_FREE SECONDS(2)

enum stage {
    STAGE_WAITING,
    STAGE_LOOKING,
    STAGE_READY,
    STAGE_WRITING,
    STAGE_INQUIRING, /* its free has failed, and another look tells what that did */
    STAGE_FINISHED,
};

/* Our frees in one network. Two stand in its line, so that one is looked at while one is written.
 */
struct lane {
    const char *network_id;
    struct task *first, *second;
    size_t unfinished_addresses;
    millis held_up_since; /* by others; 0 if it is not */
    struct ipam_read *ipam;
};

struct task {
    struct applied result;
    enum stage stage;
    struct lane *lane;
    struct resource_lock lock, turn;
    millis locked_out_since;
    struct look look;
    bool waits_for_turn; /* with its look, since one made ahead has grown old */
    struct metal_call *write;
};

struct run {
    const struct context *ctx;
    const struct application *application;
    struct metal_client *metal;
    struct endpoint_visit *endpoint;
    struct {
        VECTOR_OF(struct task);
    } tasks;
    struct {
        VECTOR_OF(struct lane *);
    } lanes;
    size_t unfinished;
    int unanswered;
    bool writes_stopped, frees_stopped;
    millis poll;
};

static enum action action_of(const struct task *task)
{
    return task->result.item->verdict.action;
}

/* Of an address or a network: both go through IPAM. */
static bool is_free(const struct task *task)
{
    return action_of(task) != ACTION_UNTAG;
}

static void finish(struct run *run, struct task *task, enum applied_outcome outcome)
{
    struct lane *lane = task->lane;
    resource_lock_unlock(&task->lock);
    resource_lock_unlock(&task->turn);
    if (lane->first == task)
        lane->first = lane->second;
    if (lane->first == lane->second || lane->second == task)
        lane->second = NULL;
    lane->unfinished_addresses -= action_of(task) == ACTION_FREE;
    task->result.outcome = outcome;
    task->stage = STAGE_FINISHED;
    run->unfinished--;
    run->application->listener->finished(run->application->listener, &task->result);
}

static void note_failure(struct run *run, struct task *task, const struct error *err)
{
    const bool must_rest =
        err->kind == ERROR_TRANSIENT && (err->http_status == 429 || err->http_status == 0);
    task->result.failure = blocker_from_metal_error(run->ctx->arena, task->result.item->id, err);
    run->unanswered += err->kind == ERROR_UNREACHABLE;
    run->writes_stopped |= task->result.failure.cause == CAUSE_INTERRUPTED || must_rest ||
                           run->unanswered >= UNANSWERED_LIMIT;
}

static void fail(struct run *run, struct task *task, const struct error *err)
{
    note_failure(run, task, err);
    finish(run, task, APPLIED_FAILED);
}

/* Before the task gives up its turn, or the next in line would not know. */
static void note_trouble(struct run *run, enum free_trouble trouble)
{
    endpoint_note_trouble(run->endpoint, trouble, context_monotonic(run->ctx));
    run->frees_stopped = true;
}

static void stop_frees(struct run *run, struct task *task, const char *why)
{
    task->result.failure =
        (struct blocker){.cause = CAUSE_FREES_PAUSED,
                         .message = text_format(run->ctx->arena, "frees at %s are paused: %s",
                                                endpoint_url(run->endpoint), why)};
    run->frees_stopped = true;
    finish(run, task, APPLIED_FAILED);
}

static void look_again(struct task *task)
{
    resource_lock_unlock(&task->lock);
    task->waits_for_turn = true;
    task->stage = STAGE_WAITING;
}

static void repeat_late_look(struct run *run, struct task *task)
{
    struct error err;
    look_again(task);
    if (++task->look.late < METAL_MOST_LOOKS)
        return;
    error_set(&err, ERROR_REFUSED, "%s: no write could be sent within a second of a look at it",
              task->result.item->id);
    fail(run, task, &err);
}

static void take_look(struct run *run, struct task *task)
{
    struct error err;
    const enum look_result found =
        look_judge(&task->look, run->ctx, &run->application->basis, &err);
    if (found == LOOK_IPAM_FAILED && err.kind != ERROR_NOT_FOUND)
        note_trouble(run, TROUBLE_IPAM_UNREADABLE);
    if (found == LOOK_FAILED || found == LOOK_IPAM_FAILED) {
        fail(run, task, &err);
        return;
    }
    run->unanswered = 0;
    task->result.former_tags = task->look.ip.tags;
    if (found != LOOK_AS_PLANNED)
        finish(run, task, found == LOOK_GONE ? APPLIED_GONE : APPLIED_CHANGED);
    else if (context_monotonic(run->ctx) > look_good_until(&task->look))
        repeat_late_look(run, task);
    else
        task->stage = STAGE_READY;
}

static void take_failed_free(struct run *run, struct task *task)
{
    const enum metal_effect effect = metal_call_effect(task->write);
    if (effect == METAL_STRANDED) {
        note_trouble(run, TROUBLE_STRANDED);
        finish(run, task, APPLIED_STRANDED);
        return;
    }
    if (effect == METAL_MAY_STILL_RUN)
        note_trouble(run, TROUBLE_UNEXPLAINED);
    else if (effect == METAL_MAY_HAVE_RUN && action_of(task) == ACTION_RELEASE)
        endpoint_note_trouble(run->endpoint, TROUBLE_IPAM_UNREADABLE, context_monotonic(run->ctx));
    if (effect == METAL_NO_EFFECT || action_of(task) == ACTION_RELEASE) {
        finish(run, task, APPLIED_FAILED);
        return;
    }
    endpoint_begin_inquiry(run->endpoint);
    task->stage = STAGE_INQUIRING;
    task->look.late = 0;
    look_start(&task->look, run->metal, &task->lane->ipam);
}

static void take_write(struct run *run, struct task *task)
{
    struct error err;
    if (metal_finish(task->write, NULL, &err)) {
        run->unanswered = 0;
        finish(run, task, APPLIED_WRITTEN);
    } else if (err.kind == ERROR_EXPIRED && err.http_status == 0) {
        repeat_late_look(run, task);
    } else if (err.kind == ERROR_NOT_FOUND) {
        finish(run, task, APPLIED_GONE);
    } else if (is_free(task)) {
        note_failure(run, task, &err);
        take_failed_free(run, task);
    } else {
        fail(run, task, &err);
    }
}

static void take_inquiry(struct run *run, struct task *task)
{
    struct error ignored;
    const enum look_result found =
        look_judge(&task->look, run->ctx, &run->application->basis, &ignored);
    const bool in_doubt =
        found == LOOK_FAILED || metal_call_effect(task->write) == METAL_MAY_STILL_RUN;
    if (found == LOOK_GONE)
        note_trouble(run, TROUBLE_STRANDED);
    else if (in_doubt || found == LOOK_IPAM_FAILED)
        note_trouble(run, TROUBLE_UNEXPLAINED);
    endpoint_end_inquiry(run->endpoint);
    if (in_doubt && found != LOOK_GONE)
        task->result.failure.message = text_format(
            run->ctx->arena, "%s (if the address vanishes now, it is possibly stranded in IPAM)",
            task->result.failure.message);
    finish(run, task,
           found == LOOK_GONE ? APPLIED_STRANDED
           : in_doubt         ? APPLIED_UNCONFIRMED
                              : APPLIED_FAILED);
}

static void poll_within(struct run *run, millis period)
{
    run->poll = time_earliest(run->poll, period);
}

/* Why the lane's first task should not wait for its turn any longer, or NULL. */
static const char *reason_to_leave_line(const struct run *run, struct lane *lane,
                                        struct lock_place place, struct endpoint_frees frees)
{
    const millis now = context_monotonic(run->ctx);
    if (now < frees.paused_until)
        return frees.have_stranded ? "a free has possibly stranded an address, so IPAM may be down"
                                   : "a free has failed or gone unanswered";
    if (run->ctx->deadline != 0 && run->ctx->deadline - now < TIME_FOR_A_FREE)
        return "this attempt is out of time";
    if (place.ahead == 0 && frees.inquiries == 0) {
        lane->held_up_since = 0;
        return NULL;
    }
    lane->held_up_since = time_earliest(lane->held_up_since, now);
    if (frees.hang || now - time_earliest(lane->held_up_since, place.busy_since) > LOCK_PATIENCE)
        return "those of another teardown are slow to end, and they go one at a time";
    return NULL;
}

/* Whether the free has at most `ahead` others before it, and nothing holds frees back. */
static bool is_near_its_turn(struct run *run, struct task *task, size_t ahead)
{
    /* In this order: whoever had the turn has told the endpoint of its trouble by now. */
    const struct lock_place place = resource_lock_place(&task->turn);
    const struct endpoint_frees frees = endpoint_frees(run->endpoint);
    if (task == task->lane->first) {
        const char *why = reason_to_leave_line(run, task->lane, place, frees);
        if (why != NULL) {
            stop_frees(run, task, why);
            return false;
        }
    }
    if (task->stage == STAGE_READY && look_predates_trouble(&task->look, frees)) {
        look_again(task);
        return false;
    }
    if (place.ahead <= ahead && frees.inquiries == 0)
        return true;
    if (task == task->lane->first || place.ahead > 1)
        poll_within(run, LOCK_POLL);
    return false;
}

static bool has_room(const struct run *run, size_t calls)
{
    return metal_in_flight(run->metal) + calls <= METAL_MAX_IN_FLIGHT;
}

static void try_write(struct run *run, struct task *task)
{
    const struct metal_ip *ip = &task->look.ip;
    const millis now = context_monotonic(run->ctx), send_by = look_good_until(&task->look);
    if (now > send_by) {
        look_again(task);
        return;
    }
    if ((is_free(task) && !is_near_its_turn(run, task, 0)) || !has_room(run, 1))
        return;
    task->stage = STAGE_WRITING;
    if (!is_free(task)) {
        const struct strings tags =
            tags_without_our_claims(run->ctx->arena, run->application->basis.target, ip->tags);
        task->write = metal_set_ip_tags(run->metal, "untag", ip, tags, send_by);
        return;
    }
    resource_lock_note_busy(&task->turn, now);
    task->write = action_of(task) == ACTION_FREE
                      ? metal_free_ip(run->metal, ip, send_by)
                      : metal_free_network(run->metal, task->result.item->id, send_by);
}

static bool take_lock(struct run *run, struct task *task)
{
    const char *id = task->result.item->id;
    const millis now = context_monotonic(run->ctx);
    if (resource_lock_try(run->application->locks, endpoint_url(run->endpoint), id, &task->lock)) {
        task->locked_out_since = 0;
        return true;
    }
    poll_within(run, LOCK_POLL);
    task->locked_out_since = time_earliest(task->locked_out_since, now);
    if (now - task->locked_out_since > LOCK_PATIENCE) {
        struct error err;
        error_set(&err, ERROR_CONFLICT, "%s: another teardown is still writing to it", id);
        fail(run, task, &err);
    }
    return false;
}

static bool join_line(const struct run *run, struct task *task)
{
    struct lane *lane = task->lane;
    if (lane->first == task || lane->second == task)
        return true;
    if (lane->second != NULL ||
        (action_of(task) == ACTION_RELEASE && lane->unfinished_addresses > 0))
        return false;
    *(lane->first == NULL ? &lane->first : &lane->second) = task;
    resource_lock_request(run->application->locks, endpoint_url(run->endpoint),
                          text_format(run->ctx->arena, "frees in %s", lane->network_id),
                          run->ctx->transport, &task->turn);
    return true;
}

static void try_look(struct run *run, struct task *task)
{
    if (is_free(task) &&
        !(join_line(run, task) && is_near_its_turn(run, task, task->waits_for_turn ? 0 : 1)))
        return;
    if (!has_room(run, action_of(task) == ACTION_FREE ? 2 : 1) || !take_lock(run, task))
        return;
    task->stage = STAGE_LOOKING;
    look_start(&task->look, run->metal, &task->lane->ipam);
}

static bool has_news(const struct run *run, struct task *task)
{
    if (task->stage == STAGE_WRITING)
        return metal_call_is_finished(task->write);
    return (task->stage == STAGE_LOOKING || task->stage == STAGE_INQUIRING) &&
           look_advance(&task->look, run->metal);
}

static void go_on(struct run *run, enum stage stage, void (*step)(struct run *, struct task *))
{
    FOR_EACH (task, run->tasks) {
        if (task->stage != stage)
            continue;
        if (run->writes_stopped || (run->frees_stopped && is_free(task)))
            finish(run, task, APPLIED_NOT_TRIED);
        else
            step(run, task);
    }
}

/* Writes go before looks, so that a resource that is ready never waits behind new reads. */
static void advance(struct run *run)
{
    run->poll = IDLE_POLL;
    FOR_EACH (task, run->tasks)
        if (has_news(run, task))
            (task->stage == STAGE_LOOKING   ? take_look
             : task->stage == STAGE_WRITING ? take_write
                                            : take_inquiry)(run, task);
    go_on(run, STAGE_READY, try_write);
    go_on(run, STAGE_WAITING, try_look);
}

static void wait_for_news(struct run *run)
{
    FOR_EACH (task, run->tasks)
        if (has_news(run, task))
            return;
    /* With nothing in flight, all that is left waits for other threads or has been stopped. */
    metal_poll(run->metal,
               metal_in_flight(run->metal) > 0 ? run->poll : time_earliest(run->poll, LOCK_POLL));
    run->writes_stopped |= context_is_cancelled(run->ctx);
}

static struct lane *lane_for(struct run *run, const char *network_id)
{
    FOR_EACH (lane, run->lanes)
        if (text_equal((*lane)->network_id, network_id))
            return *lane;
    struct lane *lane = ARENA_NEW(run->ctx->arena, struct lane);
    lane->network_id = network_id;
    VECTOR_PUSH(run->ctx->arena, run->lanes, lane);
    return lane;
}

bool apply_run(const struct context *ctx, const struct application *application)
{
    struct metal_client *metal = application->basis.sources->metal;
    struct run run = {.ctx = ctx,
                      .application = application,
                      .metal = metal,
                      .endpoint = metal_client_visit(metal)};
    FOR_EACH (item, application->items) {
        struct lane *lane = lane_for(&run, item->ip != NULL ? item->ip->network_id : item->id);
        lane->unfinished_addresses += item->verdict.action == ACTION_FREE;
        VECTOR_PUSH(ctx->arena, run.tasks,
                    (struct task){.result.item = item, .lane = lane, .look.item = item});
    }
    run.unfinished = run.tasks.count;
    for (advance(&run); run.unfinished > 0; advance(&run))
        wait_for_news(&run);
    return !run.writes_stopped && !run.frees_stopped;
}
