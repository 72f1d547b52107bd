/* The controller for Cluster API's MetalStackClusters. */
#include "cmd/metal-teardown/component.h"
#include "providers/clusterapi/hold/hold.h"
#include "providers/clusterapi/provider.h"

struct cluster_component {
    struct component component;
    struct clusterapi *clusterapi;
    struct hold_watch *hold; /* NULL in a dry run; readiness does not wait for it */
};

static struct clusterapi_cache *cache_of(struct component *component)
{
    return &CONTAINER_OF(component, struct cluster_component, component)->clusterapi->cache;
}

static struct hold_watch *hold_of(struct component *component)
{
    return CONTAINER_OF(component, struct cluster_component, component)->hold;
}

static void watch(struct component *component, const struct context *ctx)
{
    informer_start(cache_of(component)->clusters, ctx);
    informer_start(cache_of(component)->owners, ctx);
    if (hold_of(component) != NULL)
        hold_watch_start(hold_of(component), ctx);
}

static bool has_synced(struct component *component, struct error *err)
{
    return clusterapi_cache_has_synced(cache_of(component), err);
}

static void work(struct component *component, const struct context *ctx)
{
    controller_start(cache_of(component)->controller, ctx);
    if (hold_of(component) != NULL)
        controller_start(hold_of(component)->controller, ctx);
}

static void stop(struct component *component)
{
    controller_stop(cache_of(component)->controller);
    /* Each one's handler reads the other's cache, so both end before either is freed. */
    informer_stop(cache_of(component)->clusters);
    informer_stop(cache_of(component)->owners);
    if (hold_of(component) != NULL) {
        controller_stop(hold_of(component)->controller);
        hold_watch_stop(hold_of(component));
    }
}

bool metalstackcluster_component_new(const struct wiring *wiring, struct component **component,
                                     struct error *err)
{
    struct actuator *actuator = wiring->actuator;
    if (!metal_access_from_environment(wiring->arena, &actuator->own_access, err))
        return false;
    if (text_is_empty(actuator->own_access.endpoint))
        return FAIL(
            err, ERROR_INVALID,
            "it needs METAL_API_URL with METAL_API_HMAC or METAL_API_TOKEN in the environment");
    struct cluster_component *own = ARENA_NEW(wiring->arena, struct cluster_component);
    *own = (struct cluster_component){
        .component = {.watch = watch, .has_synced = has_synced, .work = work, .stop = stop},
        .clusterapi = clusterapi_new(wiring->arena, actuator, (int)wiring->options->workers),
    };
    SCOPED_ARENA(scratch);
    const struct context ctx = context_new(scratch);
    if (!clusterapi_cache_discover(&own->clusterapi->cache, &ctx, actuator->kube, err))
        return false;
    if (!actuator->dry_run)
        own->hold = hold_new(wiring->arena, actuator->kube, &own->clusterapi->cache.owner_kind);
    VECTOR_PUSH(wiring->arena, actuator->providers, &own->clusterapi->provider);
    *component = &own->component;
    return true;
}
