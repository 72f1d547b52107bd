#include "actuator/apply.h"

#include "actuator/ownership.h"

/* A read made ahead, beside a write that takes longer than this, is too old to act on. */
#define SLOW_WRITE SECONDS(1)
#define LOCK_PATIENCE SECONDS(5)
#define LOCK_POLL 5
#define IDLE_POLL 100
/* Requests in a row without any answer, after which the rest would only time out one by one. */
#define UNANSWERED_LIMIT 3

enum stage {
    STAGE_WAITING,
    STAGE_READING,
    STAGE_VERIFIED,
    STAGE_WRITING,
    STAGE_FINISHED,
};

/* The frees of one network: one is written while the next is read. */
struct lane {
    const char *network_id;
    struct task *writing, *next;
    millis write_began;
    size_t unfinished;
};

struct task {
    struct applied *result;
    enum stage stage;
    struct lane *lane; /* a free's own; for a release, the one to wait for */
    struct resource_lock lock;
    millis locked_out_since;
    struct metal_call *call;
    struct metal_ip fresh; /* as read just before the write */
    bool read_is_stale;
};

struct run {
    const struct context *ctx;
    const struct application *application;
    struct {
        VECTOR_OF(struct task);
    } tasks;
    struct {
        VECTOR_OF(struct lane *);
    } lanes;
    size_t unfinished;
    int unanswered;
    bool gave_up, waits_for_lock;
};

static enum action action_of(const struct task *task)
{
    return task->result->item->verdict.action;
}

static void step_out_of_lane(struct task *task)
{
    resource_lock_release(&task->lock);
    if (task->lane->writing == task)
        task->lane->writing = NULL;
    if (task->lane->next == task)
        task->lane->next = NULL;
}

static void finish(struct run *run, struct task *task, enum applied_outcome outcome)
{
    step_out_of_lane(task);
    task->lane->unfinished -= action_of(task) == ACTION_FREE;
    task->result->outcome = outcome;
    task->stage = STAGE_FINISHED;
    run->unfinished--;
}

static void fail(struct run *run, struct task *task, const struct error *err)
{
    if (err->kind == ERROR_NOT_FOUND) {
        finish(run, task, APPLIED_GONE);
        return;
    }
    task->result->failure = blocker_from_metal_error(run->ctx->arena, task->result->item->id, err);
    run->unanswered += err->kind == ERROR_UNREACHABLE;
    run->gave_up |=
        task->result->failure.cause == CAUSE_INTERRUPTED || run->unanswered >= UNANSWERED_LIMIT;
    finish(run, task, APPLIED_FAILED);
}

static void read_again_later(struct task *task)
{
    step_out_of_lane(task);
    task->stage = STAGE_WAITING;
    task->read_is_stale = false;
}

static bool verify_ip(const struct run *run, struct task *task, bool *unchanged, struct error *err)
{
    const struct application *application = run->application;
    const struct metal_ip *planned = task->result->item->ip;
    struct metal_ip ip;
    if (!metal_read_ip(task->call, run->ctx->arena, &ip, err))
        return false;
    task->fresh = ip;
    task->result->former_tags = ip.tags;
    *unchanged =
        text_equal(ip.address, planned->address) &&
        text_equal(ip.allocation_uuid, planned->allocation_uuid) &&
        ip.created == planned->created &&
        ip_verdict(run->ctx->arena, application->target, application->inventory, &ip).action ==
            action_of(task);
    return true;
}

/* A refused free can wreck a dual-stack network, so it is never tried on one that is not empty. */
static bool verify_network(const struct run *run, struct task *task, bool *unchanged,
                           struct error *err)
{
    const struct application *application = run->application;
    struct inventory_network entry = *task->result->item->network;
    int64_t in_use = 0;
    if (!metal_read_network(task->call, run->ctx->arena, &entry.network, err))
        return false;
    *unchanged =
        text_equal(entry.network.id, task->result->item->id) &&
        metal_network_addresses_in_use(&entry.network, &in_use) && in_use == 0 &&
        network_verdict(run->ctx->arena, application->target, application->inventory, &entry)
                .action == ACTION_RELEASE;
    return true;
}

static void take_read(struct run *run, struct task *task)
{
    struct error err;
    bool unchanged = false;
    if (!(action_of(task) == ACTION_RELEASE ? verify_network : verify_ip)(run, task, &unchanged,
                                                                          &err)) {
        fail(run, task, &err);
        return;
    }
    run->unanswered = 0;
    if (!unchanged)
        finish(run, task, APPLIED_CHANGED);
    else if (task->read_is_stale)
        read_again_later(task);
    else
        task->stage = STAGE_VERIFIED;
}

static void take_write(struct run *run, struct task *task)
{
    struct error err;
    task->result->write_was_sent = metal_call_was_sent(task->call);
    if (!metal_finish(task->call, NULL, &err)) {
        fail(run, task, &err);
        return;
    }
    run->unanswered = 0;
    finish(run, task, APPLIED_WRITTEN);
}

static bool is_slow(const struct run *run, const struct lane *lane)
{
    return lane->writing != NULL && context_monotonic(run->ctx) - lane->write_began > SLOW_WRITE;
}

static void discard_stale_reads(const struct run *run)
{
    FOR_EACH (lane, run->lanes) {
        struct task *next = (*lane)->next;
        if (next == NULL || !is_slow(run, *lane))
            continue;
        if (next->stage == STAGE_VERIFIED)
            read_again_later(next);
        else
            next->read_is_stale = true;
    }
}

static void start_write(const struct run *run, struct task *task)
{
    struct metal_client *metal = run->application->metal;
    const char *id = task->result->item->id;
    task->stage = STAGE_WRITING;
    if (action_of(task) == ACTION_FREE) {
        task->lane->writing = task;
        task->lane->next = NULL;
        task->lane->write_began = context_monotonic(run->ctx);
        task->call = metal_free_ip(metal, &task->fresh);
    } else if (action_of(task) == ACTION_UNTAG) {
        task->call = metal_set_ip_tags(
            metal, "untag", &task->fresh,
            tags_without_our_claims(run->ctx->arena, run->application->target, task->fresh.tags));
    } else {
        task->call = metal_free_network(metal, id);
    }
}

static bool take_lock(struct run *run, struct task *task)
{
    const char *id = task->result->item->id;
    const millis now = context_monotonic(run->ctx);
    if (resource_lock_try(run->application->locks, id, &task->lock)) {
        task->locked_out_since = 0;
        return true;
    }
    run->waits_for_lock = true;
    if (task->locked_out_since == 0)
        task->locked_out_since = now;
    if (now - task->locked_out_since > LOCK_PATIENCE) {
        struct error err;
        error_set(&err, ERROR_CONFLICT, "%s: another teardown is still writing to it", id);
        fail(run, task, &err);
    }
    return false;
}

static void start_read(struct run *run, struct task *task)
{
    struct metal_client *metal = run->application->metal;
    const enum action action = action_of(task);
    if ((action == ACTION_FREE && (task->lane->next != NULL || is_slow(run, task->lane))) ||
        (action == ACTION_RELEASE && task->lane->unfinished > 0) || !take_lock(run, task))
        return;
    if (action == ACTION_FREE)
        task->lane->next = task;
    task->stage = STAGE_READING;
    task->call = action == ACTION_RELEASE ? metal_get_network(metal, task->result->item->id)
                                          : metal_get_ip(metal, task->result->item->id);
}

static bool has_room(const struct run *run)
{
    return !run->gave_up && metal_in_flight(run->application->metal) < METAL_MAX_IN_FLIGHT;
}

static bool has_news(const struct task *task)
{
    return (task->stage == STAGE_READING || task->stage == STAGE_WRITING) &&
           metal_call_is_finished(task->call);
}

/* Writes go first, so that a verified resource never waits behind new reads. */
static void advance(struct run *run)
{
    discard_stale_reads(run);
    FOR_EACH (task, run->tasks)
        if (has_news(task))
            (task->stage == STAGE_READING ? take_read : take_write)(run, task);
    FOR_EACH (task, run->tasks)
        if (task->stage == STAGE_VERIFIED && has_room(run) &&
            (action_of(task) != ACTION_FREE || task->lane->writing == NULL))
            start_write(run, task);
    run->waits_for_lock = false;
    FOR_EACH (task, run->tasks) {
        if (run->gave_up && (task->stage == STAGE_WAITING || task->stage == STAGE_VERIFIED))
            finish(run, task, APPLIED_NOT_TRIED);
        else if (task->stage == STAGE_WAITING && has_room(run))
            start_read(run, task);
    }
}

static void wait_for_news(struct run *run)
{
    FOR_EACH (task, run->tasks)
        if (has_news(task))
            return;
    metal_poll(run->application->metal, run->waits_for_lock ? LOCK_POLL : IDLE_POLL);
    run->gave_up |= context_is_cancelled(run->ctx);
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

struct applied_list apply_run(const struct context *ctx, const struct application *application,
                              bool *gave_up)
{
    struct run run = {.ctx = ctx, .application = application};
    struct applied_list results = {0};
    FOR_EACH (item, application->items)
        VECTOR_PUSH(ctx->arena, results, (struct applied){.item = item});
    FOR_EACH (result, results) {
        const struct plan_item *item = result->item;
        struct lane *lane = lane_for(&run, item->ip != NULL ? item->ip->network_id : item->id);
        lane->unfinished += item->verdict.action == ACTION_FREE;
        VECTOR_PUSH(ctx->arena, run.tasks, (struct task){.result = result, .lane = lane});
    }
    run.unfinished = run.tasks.count;
    for (advance(&run); run.unfinished > 0; advance(&run))
        wait_for_news(&run);
    *gave_up = run.gave_up;
    return results;
}
