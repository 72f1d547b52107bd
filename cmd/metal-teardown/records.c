/* The housekeeping of Teardown records, which runs whatever --controllers says. */
#include "cmd/metal-teardown/internal.h"
#include "collector/janitor.h"
#include "controller/ticker.h"

struct housekeeping {
    struct component component;
    struct ticker_job job;
    struct wiring wiring;
    struct controller *ticker;
};

static bool pass(struct ticker_job *job, const struct context *ctx, struct error *err)
{
    const struct wiring *wiring = &CONTAINER_OF(job, struct housekeeping, job)->wiring;
    return janitor_pass(wiring->actuator, ctx, wiring->options->record_ttl, err);
}

static void work(struct component *component, const struct context *ctx)
{
    const struct housekeeping *housekeeping =
        CONTAINER_OF(component, struct housekeeping, component);
    if (!housekeeping->wiring.options->dry_run)
        controller_start(housekeeping->ticker, ctx);
}

static void stop(struct component *component)
{
    controller_stop(CONTAINER_OF(component, struct housekeeping, component)->ticker);
}

struct component *records_component_new(const struct wiring *wiring)
{
    struct housekeeping *housekeeping = ARENA_NEW(wiring->arena, struct housekeeping);
    *housekeeping = (struct housekeeping){{.work = work, .stop = stop}, {pass}, *wiring, NULL};
    housekeeping->ticker =
        ticker_new(wiring->arena, "records", wiring->options->collect_interval, &housekeeping->job);
    return &housekeeping->component;
}
