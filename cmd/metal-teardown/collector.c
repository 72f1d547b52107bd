/* The collector of metal leftovers and of Kubernetes dependents. */
#include "base/metrics.h"
#include "cmd/metal-teardown/internal.h"
#include "collector/dependents/dependents.h"
#include "collector/doubt.h"
#include "collector/leftovers/leftovers.h"
#include "controller/ticker.h"
#include "providers/registry.h"

struct collector {
    struct ticker_job job;
    struct leftovers leftovers;
    struct ticker_job dependents_job;
    struct dependents dependents;
};

static struct metric has_credentials = {
    .name = "metal_teardown_collector_has_credentials",
    .help = "1 if the collector was given credentials for metal-api.",
    .type = METRIC_GAUGE,
};

static bool pass(struct ticker_job *job, const struct context *ctx, struct error *err)
{
    (void)err;
    struct leftovers *leftovers = &CONTAINER_OF(job, struct collector, job)->leftovers;
    notes_await(leftovers->watch, ctx);
    leftovers_pass(leftovers, ctx);
    return true;
}

static bool pass_over_dependents(struct ticker_job *job, const struct context *ctx,
                                 struct error *err)
{
    (void)err;
    dependents_pass(&CONTAINER_OF(job, struct collector, dependents_job)->dependents, ctx);
    return true;
}

bool collector_wire(struct wiring *wiring, struct error *err)
{
    struct arena *arena = wiring->arena;
    const struct options *options = wiring->options;
    if (!metal_access_from_environment(arena, &wiring->actuator->own_access, err))
        return false;
    const bool has_access = !text_is_empty(wiring->actuator->own_access.endpoint);
    metric_set(&has_credentials, NO_LABELS, has_access);
    if (!has_access)
        LOG_INFO("METAL_API_URL is not set, so the collector leaves metal-api alone");
    doubts_declare();
    bool without_webhooks = wiring->actuator->providers.count > 0;
    FOR_EACH (provider, wiring->actuator->providers)
        without_webhooks &= !(*provider)->type->has_webhooks;
    struct collector *collector = ARENA_NEW(arena, struct collector);
    *collector = (struct collector){
        .job = {pass},
        .dependents_job = {pass_over_dependents},
        .dependents = {.kube = wiring->actuator->kube,
                       .min_age = options->orphan_min_age,
                       .dry_run = options->dry_run,
                       .without_webhooks = without_webhooks},
        .leftovers = {.actuator = wiring->actuator,
                      .passive = registry_create_all(arena, wiring->actuator),
                      .watch = wiring->records,
                      .rests = rests_new(arena, options->collect_interval),
                      .window = options->collect_window,
                      .interval = options->collect_interval,
                      .most_writes = (size_t)options->collect_max_writes},
    };
    VECTOR_PUSH(arena, wiring->tickers,
                ticker_new(arena, "leftovers", options->collect_interval, &collector->job));
    VECTOR_PUSH(
        arena, wiring->tickers,
        ticker_new(arena, "dependents", options->collect_interval, &collector->dependents_job));
    return true;
}
