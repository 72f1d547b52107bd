/* The Gardener extension: its controller, the guard against the stock one, and its heartbeat. */
#include "cmd/metal-teardown/component.h"
#include "providers/gardener/heartbeat.h"
#include "providers/gardener/provider.h"

struct extension {
    struct component component;
    struct stock_listener listener;
    struct wiring wiring;
    struct gardener *gardener;
    struct stock_guard *stock;
    struct heartbeat *heartbeat;
};

static struct extension *extension_of(struct component *component)
{
    return CONTAINER_OF(component, struct extension, component);
}

static void watch(struct component *component, const struct context *ctx)
{
    gardener_watch(extension_of(component)->gardener, ctx);
    stock_guard_watch(extension_of(component)->stock, ctx);
}

static bool has_synced(struct component *component, struct error *err)
{
    return gardener_has_synced(extension_of(component)->gardener, err) &&
           stock_guard_has_synced(extension_of(component)->stock, err);
}

static void work(struct component *component, const struct context *ctx)
{
    struct extension *extension = extension_of(component);
    const struct wiring *wiring = &extension->wiring;
    gardener_work(extension->gardener, ctx);
    if (wiring->options->dry_run)
        return;
    /* The heartbeat goes on beside the stock controller, or shoots would notice the switch. */
    struct context leading = *ctx;
    leading.gate = wiring->gate->leader != NULL ? leader_gate(wiring->gate->leader) : NULL;
    extension->heartbeat =
        heartbeat_start(wiring->arena, &leading, wiring->actuator->kube, wiring->namespace);
}

static void stop(struct component *component)
{
    gardener_stop(extension_of(component)->gardener);
    heartbeat_stop(extension_of(component)->heartbeat);
}

static void stock_cleared(struct stock_listener *listener)
{
    gardener_wake_all(CONTAINER_OF(listener, struct extension, listener)->gardener);
}

bool infrastructure_component_new(const struct wiring *wiring, struct component **component,
                                  struct error *err)
{
    (void)err;
    struct arena *arena = wiring->arena;
    const struct gardener_options options = {
        .workers = (int)wiring->options->workers,
        .ignore_operation_annotation = wiring->options->ignore_operation_annotation,
    };
    struct extension *extension = ARENA_NEW(arena, struct extension);
    *extension = (struct extension){
        .component = {.watch = watch, .has_synced = has_synced, .work = work, .stop = stop},
        .listener = {stock_cleared},
        .wiring = *wiring,
        .gardener = gardener_new(arena, wiring->actuator, options),
    };
    extension->stock = stock_guard_new(arena, wiring->actuator->kube, &extension->listener);
    wiring->gate->stock = extension->stock;
    VECTOR_PUSH(arena, wiring->actuator->providers, gardener_provider(extension->gardener));
    *component = &extension->component;
    return true;
}
