#include "providers/gardener/provider.h"

#include "providers/gardener/cache.h"
#include "providers/gardener/diagnose.h"
#include "providers/gardener/reconciler.h"
#include "providers/gardener/resolve.h"
#include "providers/gardener/stock.h"

struct gardener {
    struct provider provider;
    struct reconciler reconciler;
    const struct actuator *actuator;
    struct gardener_cache cache;
};

static struct gardener *gardener_of(struct provider *provider)
{
    return CONTAINER_OF(provider, struct gardener, provider);
}

static bool load(struct provider *provider, const struct context *ctx, struct error *err)
{
    const struct gardener_cache *cache = &gardener_of(provider)->cache;
    return informer_list_once(cache->infrastructures, ctx, err) &&
           informer_list_once(cache->clusters, ctx, err);
}

static bool list_clusters(struct provider *provider, const struct context *ctx, const char *id,
                          struct entries *entries, struct error *err)
{
    const bool current =
        gardener_cache_list_clusters(&gardener_of(provider)->cache, ctx->arena, id, entries, err);
    FOR_EACH (entry, *entries)
        entry->provider = entry->provider != NULL ? entry->provider : provider;
    return current;
}

static bool find_network_users(struct provider *provider, const struct context *ctx,
                               const struct target *target, const struct metal_network *network,
                               struct strings *users, struct error *err)
{
    return gardener_cache_find_network_users(&gardener_of(provider)->cache, ctx->arena, target,
                                             network, users, err);
}

static bool resolve(struct provider *provider, const struct context *ctx, const char *key,
                    struct cluster *cluster, struct error *err)
{
    struct kube_client *kube = gardener_of(provider)->actuator->kube;
    const json *object = NULL;
    if (!kube_get(ctx, kube, kube_ref_from_key(ctx->arena, provider->resource, key), &object, err))
        return false;
    struct shoot_infrastructure resolved = resolve_shoot(ctx, kube, object);
    if (!resolved.infrastructure.is_ours)
        return FAIL(err, ERROR_INVALID, "Infrastructure %s is not a shoot's on metal", key);
    resolve_target(ctx, kube, &resolved);
    *cluster = resolved.cluster;
    return true;
}

static bool reconcile(struct provider *provider, const struct context *ctx, const char *key,
                      millis *again_after, struct error *err)
{
    const struct gardener *gardener = gardener_of(provider);
    return infrastructure_reconcile(gardener->actuator, gardener->cache.policy, ctx, key,
                                    again_after, err);
}

static bool work_on(struct reconciler *reconciler, const struct context *ctx, const char *key,
                    millis *again_after, struct error *err)
{
    return reconcile(&CONTAINER_OF(reconciler, struct gardener, reconciler)->provider, ctx, key,
                     again_after, err);
}

static bool check_no_rival(struct provider *provider, const struct context *ctx, struct error *err)
{
    return stock_check_once(ctx, gardener_of(provider)->actuator->kube, err);
}

static void diagnose(struct provider *provider, const struct context *ctx,
                     const struct entry *entry, struct blockers *outside_blockers,
                     struct strings *unread)
{
    diagnose_shoot(
        &(struct diagnosis){ctx, gardener_of(provider)->actuator->kube, outside_blockers, unread},
        entry);
}

struct gardener *gardener_new(struct arena *arena, const struct actuator *actuator,
                              struct gardener_options options)
{
    struct gardener *gardener = ARENA_NEW(arena, struct gardener);
    *gardener = (struct gardener){.provider =
                                      {
                                          .resource = &gardener_infrastructures,
                                          .finalizer = INFRASTRUCTURE_FINALIZER,
                                          .load = load,
                                          .list_clusters = list_clusters,
                                          .find_network_users = find_network_users,
                                          .resolve = resolve,
                                          .reconcile = reconcile,
                                          .check_no_rival = check_no_rival,
                                          .diagnose = diagnose,
                                      },
                                  .reconciler = {work_on},
                                  .actuator = actuator};
    gardener_cache_init(&gardener->cache, arena, actuator->kube,
                        options.workers > 0 ? controller_new(arena, "infrastructure",
                                                             options.workers, &gardener->reconciler)
                                            : NULL,
                        (struct reconcile_policy){options.ignore_operation_annotation,
                                                  system_clock.wall(&system_clock)});
    return gardener;
}

struct provider *gardener_provider(struct gardener *gardener)
{
    return &gardener->provider;
}

void gardener_watch(struct gardener *gardener, const struct context *ctx)
{
    informer_start(gardener->cache.infrastructures, ctx);
    informer_start(gardener->cache.clusters, ctx);
}

bool gardener_has_synced(const struct gardener *gardener, struct error *err)
{
    return gardener_cache_has_synced(&gardener->cache, err);
}

void gardener_work(struct gardener *gardener, const struct context *ctx)
{
    controller_start(gardener->cache.controller, ctx);
}

void gardener_wake_all(struct gardener *gardener)
{
    gardener_cache_wake_all(&gardener->cache);
}

void gardener_stop(struct gardener *gardener)
{
    controller_stop(gardener->cache.controller);
    /* Each one's handler reads the other's cache, so both end before either is freed. */
    informer_stop(gardener->cache.infrastructures);
    informer_stop(gardener->cache.clusters);
}
