#include "providers/gardener/provider.h"

#include <string.h>

#include "providers/gardener/cache.h"
#include "providers/gardener/internal.h"
#include "providers/gardener/stock.h"
#include "providers/internal.h"

struct gardener {
    struct provider provider;
    struct gardener_cache cache;

    /* As a controller. */
    struct arena *arena;
    struct provider_options options;
    struct stock_listener listener;
    struct stock_guard *stock;
    struct heartbeat *heartbeat;
};

static struct gardener *gardener_of(struct provider *provider)
{
    return CONTAINER_OF(provider, struct gardener, provider);
}

static void stock_cleared(struct stock_listener *listener)
{
    gardener_cache_wake_all(&CONTAINER_OF(listener, struct gardener, listener)->cache);
}

static struct provider *create(struct arena *arena, const struct actuator *actuator,
                               const struct provider_options *options)
{
    struct gardener *gardener = ARENA_NEW(arena, struct gardener);
    *gardener = (struct gardener){
        .provider = {&gardener_type, actuator}, .arena = arena, .listener = {stock_cleared}};
    if (options != NULL)
        gardener->options = *options;
    gardener_cache_init(&gardener->cache, arena, actuator->kube,
                        workers_new(arena, &gardener->provider, options),
                        (struct reconcile_policy){gardener->options.ignore_operation_annotation,
                                                  system_clock.wall(&system_clock)});
    if (options != NULL)
        gardener->stock = stock_guard_new(arena, actuator->kube, &gardener->listener);
    return &gardener->provider;
}

static bool load(struct provider *provider, const struct context *ctx, struct error *err)
{
    const struct gardener_cache *cache = &gardener_of(provider)->cache;
    return informer_list_once(cache->infrastructures, ctx, err) &&
           informer_list_once(cache->clusters, ctx, err);
}

static bool list_clusters(struct provider *provider, const struct context *ctx, const char *id,
                          struct roster *entries, struct error *err)
{
    return gardener_cache_list_clusters(&gardener_of(provider)->cache, ctx->arena, id, entries,
                                        err);
}

/* A shoot's spec names only static addresses, which are never freed. */
static bool find_users(struct provider *provider, const struct context *ctx,
                       const struct target *target, struct usable resource, struct strings *users,
                       struct error *err)
{
    return resource.network == NULL ||
           gardener_cache_find_network_users(&gardener_of(provider)->cache, ctx->arena, target,
                                             resource.network, users, err);
}

static struct cluster *read_cluster(struct provider *provider, const struct context *ctx,
                                    const json *object)
{
    struct shoot_infrastructure *resolved = ARENA_NEW(ctx->arena, struct shoot_infrastructure);
    *resolved = resolve_shoot(ctx, provider->actuator->kube, object);
    resolve_course(resolved, gardener_of(provider)->cache.policy);
    return &resolved->cluster;
}

static void complete(struct provider *provider, const struct context *ctx, struct cluster *cluster)
{
    resolve_target(ctx, provider->actuator->kube,
                   CONTAINER_OF(cluster, struct shoot_infrastructure, cluster));
}

static bool check_no_rival(struct provider *provider, const struct context *ctx, const char **pod,
                           struct error *err)
{
    return stock_check_once(ctx, provider->actuator->kube, pod, err);
}

static void diagnose(struct provider *provider, const struct context *ctx,
                     const struct entry *entry, struct blockers *blockers, struct strings *unread)
{
    diagnose_shoot(&(struct diagnosis){ctx, provider->actuator->kube, blockers, unread}, entry);
}

static void watch(struct provider *provider, const struct context *ctx)
{
    informer_start(gardener_of(provider)->cache.infrastructures, ctx);
    informer_start(gardener_of(provider)->cache.clusters, ctx);
    stock_guard_watch(gardener_of(provider)->stock, ctx);
}

static bool has_synced(struct provider *provider, struct error *err)
{
    return gardener_cache_has_synced(&gardener_of(provider)->cache, err) &&
           stock_guard_has_synced(gardener_of(provider)->stock, err);
}

static void work(struct provider *provider, const struct context *ctx)
{
    struct gardener *gardener = gardener_of(provider);
    controller_start(gardener->cache.controller, ctx);
    /* The heartbeat goes on beside the stock controller, or shoots would notice the switch. */
    struct context leading = *ctx;
    leading.gate = gardener->options.lease;
    if (!provider->actuator->dry_run)
        gardener->heartbeat = heartbeat_start(gardener->arena, &leading, provider->actuator->kube,
                                              gardener->options.namespace);
}

static void stop(struct provider *provider)
{
    const struct gardener *gardener = gardener_of(provider);
    controller_stop(gardener->cache.controller);
    /* Each one's handler reads the other's cache, so both end before either is freed. */
    informer_stop(gardener->cache.infrastructures);
    informer_stop(gardener->cache.clusters);
    heartbeat_stop(gardener->heartbeat);
}

static bool permits_writes(struct provider *provider, struct error *err)
{
    return stock_guard_permits(gardener_of(provider)->stock, err);
}

/* A namespace is shoot--PROJECT--NAME, or has single hyphens if it is old. A project may have
 * chosen another namespace in the garden, so this serves only where no Cluster says. */
static const char *guess_garden_key(struct arena *arena, const char *namespace, const char *name)
{
    const char *joint = text_has_prefix(namespace, "shoot--") ? "--" : "-";
    const char *start = text_format(arena, "shoot%s", joint);
    const char *end = text_format(arena, "%s%s", joint, name);
    if (!text_has_prefix(namespace, start) || !text_has_suffix(namespace, end) ||
        strlen(namespace) <= strlen(start) + strlen(end))
        return NULL;
    const char *project = text_slice(arena, namespace + strlen(start),
                                     strlen(namespace) - strlen(start) - strlen(end));
    return text_equal(project, "garden") ? text_format(arena, "garden/%s", name)
                                         : text_format(arena, "garden-%s/%s", project, name);
}

const struct provider_type gardener_type = {
    .name = "infrastructure",
    .resource = &gardener_infrastructures,
    .finalizer = INFRASTRUCTURE_FINALIZER,
    .move_notice = "the shoot is migrating; releasing nothing",
    .has_webhooks = true,
    .namespace_prefix = "shoot-",
    .guess_garden_key = guess_garden_key,
    .replaces_stock = true,
    .advice = gardener_advice,
    .create = create,
    .load = load,
    .list_clusters = list_clusters,
    .find_users = find_users,
    .read = read_cluster,
    .complete = complete,
    .tend = operations_tend,
    .publish = operations_publish,
    .read_remains = remains_read,
    .check_no_rival = check_no_rival,
    .describe_rival = diagnose_stock,
    .diagnose = diagnose,
    .watch = watch,
    .has_synced = has_synced,
    .work = work,
    .stop = stop,
    .permits_writes = permits_writes,
};
