/* The housekeeping of Teardown records, which runs whatever --controllers says. */
#include "cmd/metal-teardown/internal.h"
#include "collector/janitor.h"
#include "controller/ticker.h"

struct housekeeping {
    struct ticker_job job;
    struct wiring wiring;
};

static bool pass(struct ticker_job *job, const struct context *ctx, struct error *err)
{
    const struct wiring *wiring = &CONTAINER_OF(job, struct housekeeping, job)->wiring;
    notes_await(wiring->records, ctx);
    return janitor_pass(wiring->actuator, wiring->records, ctx, wiring->options->record_ttl, err);
}

void records_wire(struct wiring *wiring)
{
    wiring->records = notes_watch_new(wiring->arena, wiring->actuator->kube);
    wiring->actuator->record_names = notes_as_names(wiring->arena, wiring->records);
    struct housekeeping *housekeeping = ARENA_NEW(wiring->arena, struct housekeeping);
    *housekeeping = (struct housekeeping){{pass}, *wiring};
    janitor_declare();
    if (!wiring->options->dry_run)
        VECTOR_PUSH(wiring->arena, wiring->tickers,
                    ticker_new(wiring->arena, "records", wiring->options->collect_interval,
                               &housekeeping->job));
}
