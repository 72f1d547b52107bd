#include "controller/ticker.h"

struct ticker {
    struct reconciler reconciler;
    struct ticker_job *job;
    millis interval;
};

static bool tick(struct reconciler *reconciler, const struct context *ctx, const char *key,
                 millis *again_after, struct error *err)
{
    (void)key;
    const struct ticker *ticker = CONTAINER_OF(reconciler, struct ticker, reconciler);
    *again_after = ticker->interval;
    return ticker->job->run(ticker->job, ctx, err);
}

struct controller *ticker_new(struct arena *arena, const char *name, millis interval,
                              struct ticker_job *job)
{
    struct ticker *ticker = ARENA_NEW(arena, struct ticker);
    *ticker = (struct ticker){{tick}, job, interval};
    struct controller *controller = controller_new(arena, name, 1, &ticker->reconciler);
    controller_enqueue(controller, "pass");
    return controller;
}
