#include "providers/gardener/internal.h"

#include "base/log.h"
#include "controller/leader_lease.h"
#include "controller/thread.h"

#define HEARTBEAT_LEASE "gardener-extension-heartbeat"
#define EXTENSION_NAME "metal-teardown"
#define INTERVAL SECONDS(30)
#define RETRY_INTERVAL SECONDS(5)

struct heartbeat {
    struct kube_client *client;
    struct kube_ref ref;
    struct context parent;
    pthread_t thread;
    bool running;
};

static bool beat(const struct heartbeat *heartbeat, const struct context *parent, struct error *err)
{
    SCOPED_CONTEXT(ctx, parent);
    struct lease lease;
    if (!lease_read(&ctx, heartbeat->client, heartbeat->ref, &lease, err))
        return false;
    lease = lease_claimed(&lease, EXTENSION_NAME, INTERVAL, context_wall(&ctx));
    return lease_write(&ctx, heartbeat->client, heartbeat->ref, &lease, err);
}

static void *run(void *argument)
{
    const struct heartbeat *heartbeat = argument;
    SCOPED_ARENA(arena);
    const struct context ctx = context_for_thread(&heartbeat->parent, arena);
    bool failing = false;
    do {
        struct error err;
        const bool renewed = beat(heartbeat, &ctx, &err);
        if (renewed && failing)
            LOG_INFO("renewing Gardener's heartbeat again");
        else if (!renewed && !failing && !context_is_cancelled(&ctx))
            LOG_WARNING("cannot renew Gardener's heartbeat, and will keep trying",
                        {"error", err.message});
        failing = !renewed;
    } while (context_sleep(&ctx, failing ? RETRY_INTERVAL : INTERVAL));
    return NULL;
}

void heartbeat_stop(struct heartbeat *heartbeat)
{
    if (heartbeat == NULL || !heartbeat->running)
        return;
    pthread_join(heartbeat->thread, NULL);
    heartbeat->running = false;
}

static void release(void *resource)
{
    heartbeat_stop(resource);
}

struct heartbeat *heartbeat_start(struct arena *arena, const struct context *ctx,
                                  struct kube_client *client, const char *namespace)
{
    struct heartbeat *heartbeat = ARENA_NEW(arena, struct heartbeat);
    *heartbeat = (struct heartbeat){
        .client = client,
        .ref = KUBE_REF(&kube_leases, text_copy(arena, namespace), HEARTBEAT_LEASE),
        .parent = *ctx,
        .running = true,
    };
    heartbeat->thread = thread_start("heartbeat", run, heartbeat);
    arena_adopt(arena, heartbeat, release);
    return heartbeat;
}
