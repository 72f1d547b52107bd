#include "base/context.h"

#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct cancellation {
    atomic_bool triggered;
    int ends[2]; /* of a pipe, which is readable for good once triggered */
};

static void destroy_cancellation(void *resource)
{
    const struct cancellation *cancellation = resource;
    close(cancellation->ends[0]);
    close(cancellation->ends[1]);
}

struct cancellation *cancellation_new(struct arena *arena)
{
    struct cancellation *cancellation = ARENA_NEW(arena, struct cancellation);
    if (pipe(cancellation->ends) != 0) {
        perror("pipe");
        abort();
    }
    fcntl(cancellation->ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(cancellation->ends[1], F_SETFD, FD_CLOEXEC);
    arena_adopt(arena, cancellation, destroy_cancellation);
    return cancellation;
}

void cancellation_trigger(struct cancellation *cancellation)
{
    /* Only the first call writes, so the pipe never fills. */
    if (!atomic_exchange(&cancellation->triggered, true) && write(cancellation->ends[1], "", 1) < 0)
        abort();
}

bool cancellation_is_triggered(const struct cancellation *cancellation)
{
    return cancellation != NULL && atomic_load(&cancellation->triggered);
}

int cancellation_descriptor(const struct cancellation *cancellation)
{
    return cancellation != NULL ? cancellation->ends[0] : -1;
}

struct context context_with_arena(const struct context *parent, struct arena *arena)
{
    struct context ctx = *parent;
    ctx.arena = arena;
    return ctx;
}

struct context context_with_timeout(const struct context *parent, millis timeout)
{
    struct context ctx = *parent;
    const millis deadline = context_monotonic(parent) + timeout;
    if (ctx.deadline == 0 || deadline < ctx.deadline)
        ctx.deadline = deadline;
    return ctx;
}

struct context context_for_closing(const struct context *parent)
{
    if (!context_is_cancelled(parent))
        return *parent;
    struct context ctx = context_with_timeout(parent, SECONDS(2));
    ctx.cancellation = NULL;
    return ctx;
}

millis context_monotonic(const struct context *ctx)
{
    return ctx->clock->monotonic(ctx->clock);
}

millis context_wall(const struct context *ctx)
{
    return ctx->clock->wall(ctx->clock);
}

bool context_is_cancelled(const struct context *ctx)
{
    return cancellation_is_triggered(ctx->cancellation);
}

bool context_sleep(const struct context *ctx, millis duration)
{
    const millis until = system_clock.monotonic(&system_clock) + duration;
    struct pollfd wake = {.fd = cancellation_descriptor(ctx->cancellation), .events = POLLIN};
    while (duration > 0 && !context_is_cancelled(ctx)) {
        poll(&wake, 1, (int)(duration < HOURS(1) ? duration : HOURS(1)));
        duration = until - system_clock.monotonic(&system_clock);
    }
    return !context_is_cancelled(ctx);
}
