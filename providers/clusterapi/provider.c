#include "providers/clusterapi/provider.h"

#include "base/net/ip_address.h"
#include "providers/clusterapi/diagnose.h"
#include "providers/clusterapi/reconciler.h"

static struct clusterapi *clusterapi_of(struct provider *provider)
{
    return CONTAINER_OF(provider, struct clusterapi, provider);
}

static bool load(struct provider *provider, const struct context *ctx, struct error *err)
{
    struct clusterapi *clusterapi = clusterapi_of(provider);
    struct clusterapi_cache *cache = &clusterapi->cache;
    return clusterapi_cache_discover(cache, ctx, clusterapi->actuator->kube, err) &&
           informer_list_once(cache->clusters, ctx, err) &&
           informer_list_once(cache->owners, ctx, err);
}

static bool list_clusters(struct provider *provider, const struct context *ctx, const char *id,
                          struct entries *entries, struct error *err)
{
    const bool current = clusterapi_cache_list_clusters(&clusterapi_of(provider)->cache, ctx->arena,
                                                        id, entries, err);
    FOR_EACH (entry, *entries)
        entry->provider = entry->provider != NULL ? entry->provider : provider;
    return current;
}

static bool find_network_users(struct provider *provider, const struct context *ctx,
                               const struct target *target, const struct metal_network *network,
                               struct strings *users, struct error *err)
{
    return clusterapi_cache_find_others(&clusterapi_of(provider)->cache, ctx->arena, network->id,
                                        target->source.uid, standing_is_live, users, err);
}

/* A cluster drains through its control plane, so it needs that address while it is deleted too. */
static bool may_have_machines(enum standing standing)
{
    return standing != STANDING_RELEASED;
}

static bool find_address_users(struct provider *provider, const struct context *ctx,
                               const struct target *target, const char *address,
                               struct strings *users, struct error *err)
{
    return clusterapi_cache_find_others(&clusterapi_of(provider)->cache, ctx->arena,
                                        address_normalize(ctx->arena, address), target->source.uid,
                                        may_have_machines, users, err);
}

static bool resolve(struct provider *provider, const struct context *ctx, const char *key,
                    struct cluster *cluster, struct error *err)
{
    const struct clusterapi *clusterapi = clusterapi_of(provider);
    const json *object = NULL;
    if (!kube_get(ctx, clusterapi->actuator->kube,
                  kube_ref_from_key(ctx->arena, provider->resource, key), &object, err))
        return false;
    *cluster = resolve_cluster(ctx, clusterapi->actuator, &clusterapi->cache, object).cluster;
    return true;
}

static bool reconcile(struct provider *provider, const struct context *ctx, const char *key,
                      millis *again_after, struct error *err)
{
    const struct clusterapi *clusterapi = clusterapi_of(provider);
    return cluster_reconcile(clusterapi->actuator, &clusterapi->cache, ctx, key, again_after, err);
}

static bool work_on(struct reconciler *reconciler, const struct context *ctx, const char *key,
                    millis *again_after, struct error *err)
{
    return reconcile(&CONTAINER_OF(reconciler, struct clusterapi, reconciler)->provider, ctx, key,
                     again_after, err);
}

struct clusterapi *clusterapi_new(struct arena *arena, const struct actuator *actuator, int workers)
{
    struct clusterapi *clusterapi = ARENA_NEW(arena, struct clusterapi);
    *clusterapi = (struct clusterapi){
        .provider =
            {
                .resource = &metal_stack_clusters,
                .finalizer = CLUSTER_FINALIZER,
                .load = load,
                .list_clusters = list_clusters,
                .find_network_users = find_network_users,
                .find_address_users = find_address_users,
                .resolve = resolve,
                .reconcile = reconcile,
                .diagnose = clusterapi_diagnose,
            },
        .reconciler = {work_on},
        .actuator = actuator,
    };
    clusterapi_cache_init(
        &clusterapi->cache, arena, actuator->kube,
        workers > 0 ? controller_new(arena, "metalstackcluster", workers, &clusterapi->reconciler)
                    : NULL);
    return clusterapi;
}
