#include "providers/clusterapi/provider.h"

#include <string.h>

#include "actuator/report.h"
#include "base/net/ip_address.h"
#include "providers/clusterapi/hold/hold.h"
#include "providers/clusterapi/internal.h"
#include "providers/clusterapi/resolve.h"
#include "providers/clusterapi/templates/templates.h"
#include "providers/internal.h"

struct clusterapi {
    struct provider provider;
    struct clusterapi_cache cache;
    struct hold_watch *hold; /* only in a controller that writes; readiness does not wait for it */
    struct template_hold *templates; /* likewise */
};

static struct clusterapi *clusterapi_of(struct provider *provider)
{
    return CONTAINER_OF(provider, struct clusterapi, provider);
}

static struct clusterapi_cache *cache_of(struct provider *provider)
{
    return &clusterapi_of(provider)->cache;
}

/* The reverse of cluster_api_id(). */
static const char *name_in_id(const char *namespace, const char *id)
{
    const size_t length = strlen(namespace);
    return text_has_prefix(id, namespace) && id[length] == '.' ? id + length + 1 : NULL;
}

static struct provider *create(struct arena *arena, const struct actuator *actuator,
                               const struct provider_options *options)
{
    struct clusterapi *clusterapi = ARENA_NEW(arena, struct clusterapi);
    clusterapi->provider = (struct provider){&clusterapi_type, actuator};
    clusterapi_cache_init(&clusterapi->cache, arena, actuator->kube,
                          workers_new(arena, &clusterapi->provider, options));
    return &clusterapi->provider;
}

static bool load(struct provider *provider, const struct context *ctx, struct error *err)
{
    struct clusterapi_cache *cache = cache_of(provider);
    return clusterapi_cache_discover(cache, ctx, provider->actuator->kube, err) &&
           informer_list_once(cache->clusters, ctx, err) &&
           informer_list_once(cache->owners, ctx, err);
}

static bool list_clusters(struct provider *provider, const struct context *ctx, const char *id,
                          struct roster *entries, struct error *err)
{
    return clusterapi_cache_list_clusters(cache_of(provider), ctx->arena, id, entries, err);
}

/* A cluster drains through its control plane, so it needs that address while it is deleted too. */
static bool may_have_machines(enum standing standing)
{
    return standing != STANDING_RELEASED;
}

static bool find_users(struct provider *provider, const struct context *ctx,
                       const struct target *target, struct usable resource, struct strings *users,
                       struct error *err)
{
    const bool is_network = resource.network != NULL;
    return clusterapi_cache_find_others(
        cache_of(provider), ctx->arena,
        is_network ? resource.network->id : address_normalize(ctx->arena, resource.ip->address),
        target->source.uid, is_network ? standing_is_live : may_have_machines, users, err);
}

static struct cluster *read_cluster(struct provider *provider, const struct context *ctx,
                                    const json *object)
{
    struct resolved_cluster *resolved = ARENA_NEW(ctx->arena, struct resolved_cluster);
    *resolved = resolve_cluster(ctx, provider->actuator, cache_of(provider), object);
    return &resolved->cluster;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the table's signature
static bool tend(struct provider *provider, const struct context *ctx, struct cluster *cluster,
                 millis *again_after, struct error *err)
{
    (void)again_after;
    const struct resolved_cluster *resolved =
        CONTAINER_OF(cluster, struct resolved_cluster, cluster);
    struct source *source = &cluster->source;
    if (resolved->waits_for_owner) {
        if (source->deleted_at != 0)
            report_silently(provider->actuator, ctx, cluster, cluster->blockers);
        *err = resolved->owner_trouble;
        return false;
    }
    return !resolved->needs_finalizer || provider->actuator->dry_run ||
           kube_add_finalizer(ctx, provider->actuator->kube, source->resource, &source->object,
                              source->finalizer, err);
}

static void diagnose(struct provider *provider, const struct context *ctx,
                     const struct entry *entry, struct blockers *blockers, struct strings *unread)
{
    clusterapi_diagnose(&(struct diagnosis){ctx, provider->actuator->kube, blockers, unread},
                        cache_of(provider), entry);
}

static bool prepare(struct provider *provider, const struct context *ctx, struct error *err)
{
    struct clusterapi *clusterapi = clusterapi_of(provider);
    struct kube_client *kube = provider->actuator->kube;
    SCOPED_ARENA(scratch);
    const struct context brief = context_for_thread(ctx, scratch);
    if (!clusterapi_cache_discover(&clusterapi->cache, &brief, kube, err))
        return false;
    if (provider->actuator->dry_run)
        return true;
    clusterapi->hold = hold_new(ctx->arena, kube, &clusterapi->cache.owner_kind);
    clusterapi->templates = template_hold_new(ctx->arena, provider->actuator, &clusterapi->cache);
    return true;
}

static void watch(struct provider *provider, const struct context *ctx)
{
    informer_start(cache_of(provider)->clusters, ctx);
    informer_start(cache_of(provider)->owners, ctx);
    if (clusterapi_of(provider)->hold != NULL) {
        hold_watch_start(clusterapi_of(provider)->hold, ctx);
        template_hold_watch(clusterapi_of(provider)->templates, ctx);
    }
}

static bool has_synced(struct provider *provider, struct error *err)
{
    return clusterapi_cache_has_synced(cache_of(provider), err);
}

static void work(struct provider *provider, const struct context *ctx)
{
    controller_start(cache_of(provider)->controller, ctx);
    if (clusterapi_of(provider)->hold != NULL) {
        controller_start(clusterapi_of(provider)->hold->controller, ctx);
        template_hold_work(clusterapi_of(provider)->templates, ctx);
    }
}

static void stop(struct provider *provider)
{
    const struct clusterapi *clusterapi = clusterapi_of(provider);
    controller_stop(clusterapi->cache.controller);
    /* Each one's handler reads the other's cache, so both end before either is freed. */
    informer_stop(clusterapi->cache.clusters);
    informer_stop(clusterapi->cache.owners);
    if (clusterapi->hold != NULL) {
        controller_stop(clusterapi->hold->controller);
        hold_watch_stop(clusterapi->hold);
        template_hold_stop(clusterapi->templates);
    }
}

const struct provider_type clusterapi_type = {
    .name = "metalstackcluster",
    .resource = &metal_stack_clusters,
    .finalizer = CLUSTER_FINALIZER,
    .move_notice = "the cluster is moving; releasing nothing",
    .needs_own_access = true,
    .can_pause = true,
    .name_in_id = name_in_id,
    .manager_finalizer = PROVIDER_FINALIZER,
    .advice = clusterapi_advice,
    .create = create,
    .load = load,
    .list_clusters = list_clusters,
    .find_users = find_users,
    .read = read_cluster,
    .tend = tend,
    .diagnose = diagnose,
    .prepare = prepare,
    .watch = watch,
    .has_synced = has_synced,
    .work = work,
    .stop = stop,
};
