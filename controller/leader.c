#include "controller/leader.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/log.h"
#include "base/metrics.h"
#include "controller/thread.h"

/* A standby looks this often, so that a released lease is taken at once. */
#define LONGEST_POLL 400
#define RELEASE_ATTEMPTS 3

static struct metric master_status = {
    .name = "leader_election_master_status",
    .help = "1 if this process holds the named lease, 0 if it stands by.",
    .type = METRIC_GAUGE,
    .labels = {"name"},
};
static struct metric slow_path = {
    .name = "leader_election_slowpath_total",
    .help = "Renewals that had to read the lease again.",
    .labels = {"name"},
};

struct leader {
    struct write_gate gate;
    struct kube_client *client;
    struct kube_ref ref;
    const char *key, *identity;
    struct leader_timing timing;
    struct cancellation *on_loss, *stop;
    struct context parent; /* of the thread */
    pthread_t thread;
    bool renewing;
    bool claimed; /* a claim was sent, so the Lease may name us whatever the answer was */

    /* As last stored. The thread's own while it runs. */
    struct lease stored;
    struct arena *stored_arena;

    pthread_mutex_t lock; /* guards what follows */
    millis held_until;    /* monotonic; 0 before the lease is taken and after its release */
    struct error loss;
};

static millis shorter(millis left, millis right)
{
    return left < right ? left : right;
}

/* Short enough that a hung connection leaves time for another try before the deadline. */
static struct context for_request(const struct leader *leader, const struct context *ctx)
{
    struct context bounded = context_with_timeout(ctx, (leader->timing.renew_deadline + 1) / 2);
    bounded.gate = NULL;
    return bounded;
}

static bool read_lease(const struct leader *leader, const struct context *ctx, struct lease *lease,
                       struct error *err)
{
    const struct context bounded = for_request(leader, ctx);
    return lease_read(&bounded, leader->client, leader->ref, lease, err);
}

/* Writes our name over `current`. Others count from when they see it, so counting from before it
 * is sent always ends our time first. */
static bool claim(struct leader *leader, const struct context *ctx, const struct lease *current,
                  struct error *err)
{
    const struct context bounded = for_request(leader, ctx);
    const millis sent = context_monotonic(ctx);
    struct lease lease =
        lease_claimed(current, leader->identity, leader->timing.lease_duration, context_wall(ctx));
    leader->claimed = true;
    if (!lease_write(&bounded, leader->client, leader->ref, &lease, err))
        return false;
    arena_unref(leader->stored_arena);
    leader->stored_arena = arena_new();
    leader->stored = lease;
    leader->stored.holder = leader->identity;
    leader->stored.version = text_copy(leader->stored_arena, lease.version);

    pthread_mutex_lock(&leader->lock);
    leader->held_until = sent + leader->timing.renew_deadline;
    pthread_mutex_unlock(&leader->lock);
    return true;
}

enum renewal {
    RENEWED,
    RENEWAL_FAILED,
    RENEWAL_DISPLACED,
};

static enum renewal renew(struct leader *leader, const struct context *parent, struct error *err)
{
    SCOPED_CONTEXT(ctx, parent);
    if (claim(leader, &ctx, &leader->stored, err))
        return RENEWED;
    if (err->kind != ERROR_CONFLICT && err->kind != ERROR_NOT_FOUND)
        return RENEWAL_FAILED;
    metric_add(&slow_path, LABELS(leader->ref.name), 1);
    struct lease lease;
    if (!read_lease(leader, &ctx, &lease, err))
        return RENEWAL_FAILED;
    if (lease.exists && !text_equal(lease.holder, leader->identity)) {
        error_set(err, ERROR_CONFLICT, "it is now held by %s",
                  text_printable(ctx.arena, text_or(lease.holder, "nobody")));
        return RENEWAL_DISPLACED;
    }
    return claim(leader, &ctx, &lease, err) ? RENEWED : RENEWAL_FAILED;
}

/* Returns true when told to stop, and false when the lease is lost. */
static bool keep_renewing(struct leader *leader, struct context *ctx, struct error *err)
{
    struct error failure = {0};
    for (;;) {
        ctx->deadline = leader->held_until; /* only this thread changes it */
        const millis pause = failure.kind == ERROR_NONE ? leader->timing.retry_period
                                                        : (leader->timing.retry_period + 1) / 2;
        if (!context_sleep(ctx, shorter(pause, ctx->deadline - context_monotonic(ctx))))
            return true;
        if (context_monotonic(ctx) >= ctx->deadline)
            return FAIL(err, ERROR_UNREACHABLE, "it was not renewed within %s: %s",
                        duration_format(ctx->arena, leader->timing.renew_deadline),
                        text_or(failure.message, "this process was held up"));
        const enum renewal outcome = renew(leader, ctx, err);
        if (outcome == RENEWAL_DISPLACED)
            return false;
        failure = outcome == RENEWED ? (struct error){0} : *err;
        if (outcome == RENEWAL_FAILED && !context_is_cancelled(ctx))
            LOG_WARNING("cannot renew the lease", {"lease", leader->key}, {"error", err->message});
    }
}

static void *run(void *argument)
{
    struct leader *leader = argument;
    SCOPED_ARENA(arena);
    struct context ctx = context_for_thread(&leader->parent, arena);
    struct error err = {0};
    if (keep_renewing(leader, &ctx, &err))
        return NULL;
    error_prefix(&err, "lost the lease %s", leader->key);
    pthread_mutex_lock(&leader->lock);
    leader->loss = err;
    pthread_mutex_unlock(&leader->lock);
    metric_set(&master_status, LABELS(leader->ref.name), 0);
    if (leader->on_loss != NULL)
        cancellation_trigger(leader->on_loss);
    return NULL;
}

static void start_renewing(struct leader *leader)
{
    metric_set(&master_status, LABELS(leader->ref.name), 1);
    LOG_INFO("took the lease", {"lease", leader->key}, {"identity", leader->identity});
    leader->thread = thread_start("lease", run, leader);
    leader->renewing = true;
}

static void stop_renewing(struct leader *leader)
{
    cancellation_trigger(leader->stop);
    if (leader->renewing)
        pthread_join(leader->thread, NULL);
    leader->renewing = false;
}

/* One look, and one claim if the rules allow it. ERROR_CONFLICT means that another is ahead. */
static bool campaign(struct leader *leader, const struct context *parent,
                     struct lease_sighting *sighting, struct error *err)
{
    SCOPED_CONTEXT(ctx, parent);
    struct lease lease;
    if (!read_lease(leader, &ctx, &lease, err))
        return false;
    if (!lease_may_take(sighting, &lease, leader->identity, leader->timing.lease_duration,
                        context_monotonic(&ctx)))
        return FAIL(err, ERROR_CONFLICT, "the lease %s is held by %s", leader->key,
                    text_printable(ctx.arena, text_or(lease.holder, "its last holder")));
    if (!claim(leader, &ctx, &lease, err))
        return false;
    start_renewing(leader);
    return true;
}

static millis poll_period(const struct leader *leader)
{
    return shorter(LONGEST_POLL, leader->timing.retry_period);
}

bool leader_acquire(struct leader *leader, const struct context *ctx)
{
    struct lease_sighting sighting = {0};
    struct error err = {0}, logged = {0};
    while (!campaign(leader, ctx, &sighting, &err)) {
        const bool outrun = err.kind == ERROR_CONFLICT;
        /* Other messages differ in details such as timings. */
        const bool news =
            err.kind != logged.kind || (outrun && !text_equal(err.message, logged.message));
        if (news && outrun)
            LOG_INFO("standing by", {"reason", err.message});
        else if (news && !context_is_cancelled(ctx))
            LOG_WARNING("cannot take the lease, and will keep trying", {"error", err.message});
        logged = err;
        if (!context_sleep(ctx, outrun ? poll_period(leader) : leader->timing.retry_period))
            return false;
    }
    return true;
}

bool leader_try_acquire(struct leader *leader, const struct context *ctx, millis patience,
                        struct error *err)
{
    const millis until = context_monotonic(ctx) + patience;
    struct lease_sighting sighting = {0};
    while (!campaign(leader, ctx, &sighting, err)) {
        const millis left = until - context_monotonic(ctx);
        if (err->kind != ERROR_CONFLICT || sighting.renewals > 0 || left <= 0)
            return false;
        if (!context_sleep(ctx, shorter(poll_period(leader), left)))
            return FAIL(err, ERROR_CANCELLED, "cancelled");
    }
    return true;
}

bool leader_is_held(struct leader *leader, struct error *err)
{
    pthread_mutex_lock(&leader->lock);
    const millis held_until = leader->held_until;
    const struct error loss = leader->loss;
    pthread_mutex_unlock(&leader->lock);
    if (loss.kind != ERROR_NONE)
        return FAIL(err, ERROR_WRITE_GATED, "%s", loss.message);
    if (held_until == 0)
        return FAIL(err, ERROR_WRITE_GATED, "this process does not hold the lease %s", leader->key);
    return context_monotonic(&leader->parent) < held_until ||
           FAIL(err, ERROR_WRITE_GATED, "the lease %s was not renewed in time", leader->key);
}

static bool permits(struct write_gate *gate, const struct http_request *request, struct error *err)
{
    (void)request;
    return leader_is_held(CONTAINER_OF(gate, struct leader, gate), err);
}

struct write_gate *leader_gate(struct leader *leader)
{
    return &leader->gate;
}

/* Reads first, and tries again after a conflict: an interrupted renewal may yet have landed. */
static bool give_up(const struct leader *leader, const struct context *parent, struct error *err)
{
    SCOPED_CONTEXT(scoped, parent);
    struct context ctx = scoped;
    ctx.cancellation = NULL;
    ctx.deadline = 0;
    ctx = for_request(leader, &ctx);
    for (int attempt = 0; attempt < RELEASE_ATTEMPTS; attempt++) {
        struct lease lease;
        if (!read_lease(leader, &ctx, &lease, err))
            return false;
        if (!text_equal(lease.holder, leader->identity))
            return true;
        lease = lease_resigned(&lease, context_wall(&ctx));
        if (lease_write(&ctx, leader->client, leader->ref, &lease, err)) {
            LOG_INFO("released the lease", {"lease", leader->key});
            return true;
        }
        if (err->kind != ERROR_CONFLICT)
            break;
    }
    return false;
}

bool leader_resign(struct leader *leader, const struct context *ctx, struct error *err)
{
    stop_renewing(leader);
    pthread_mutex_lock(&leader->lock);
    leader->held_until = 0;
    pthread_mutex_unlock(&leader->lock);
    metric_set(&master_status, LABELS(leader->ref.name), 0);
    if (leader->loss.kind != ERROR_NONE) {
        *err = leader->loss;
        return false;
    }
    struct error failure;
    if (leader->claimed && !give_up(leader, ctx, &failure))
        LOG_WARNING("cannot release the lease; it will expire", {"error", failure.message});
    leader->claimed = false;
    return true;
}

/* A restarted container has the same host name, and must not pass for its former self. */
static const char *new_identity(struct arena *arena, const char *role)
{
    char host[HOST_NAME_MAX + 1] = "";
    unsigned long long chance = 0;
    if (gethostname(host, sizeof(host) - 1) != 0 ||
        getrandom(&chance, sizeof(chance), 0) != (ssize_t)sizeof(chance))
        abort();
    return text_format(arena, "%s%s%s_%016llx", text_or(role, ""), text_is_empty(role) ? "" : "@",
                       host, chance);
}

static void destroy(void *resource)
{
    struct leader *leader = resource;
    stop_renewing(leader);
    arena_unref(leader->stored_arena);
    pthread_mutex_destroy(&leader->lock);
}

struct leader *leader_new(struct arena *arena, struct kube_client *client,
                          struct leader_options options)
{
    struct leader *leader = ARENA_NEW(arena, struct leader);
    *leader = (struct leader){
        .gate = {.permits = permits},
        .client = client,
        .ref = KUBE_REF(&kube_leases, text_copy(arena, options.namespace),
                        text_copy(arena, options.name)),
        .key = text_format(arena, "%s/%s", options.namespace, options.name),
        .identity = new_identity(arena, options.role),
        .timing = options.timing,
        .on_loss = options.on_loss,
        .stop = cancellation_new(arena),
    };
    leader->parent = (struct context){.clock = &system_clock, .cancellation = leader->stop};
    pthread_mutex_init(&leader->lock, NULL);
    arena_adopt(arena, leader, destroy);
    metric_set(&master_status, LABELS(leader->ref.name), 0);
    metric_add(&slow_path, LABELS(leader->ref.name), 0);
    return leader;
}
