#include "providers/gardener/gardener.h"

#include "providers/gardener/reconciler.h"
#include "providers/gardener/seed.h"

struct gardener {
    struct provider provider;
    struct reconciler reconciler;
    const struct actuator *actuator;
    struct seed seed;
};

static bool reconcile(struct reconciler *reconciler, const struct context *ctx, const char *key,
                      millis *again_after, struct error *err)
{
    const struct gardener *gardener = CONTAINER_OF(reconciler, struct gardener, reconciler);
    return infrastructure_reconcile(gardener->actuator, gardener->seed.policy, ctx, key,
                                    again_after, err);
}

static bool find_network_users(struct provider *provider, const struct context *ctx,
                               const struct target *target, const struct metal_network *network,
                               struct strings *users, struct error *err)
{
    const struct gardener *gardener = CONTAINER_OF(provider, struct gardener, provider);
    return seed_find_network_users(&gardener->seed, ctx->arena, target, network, users, err);
}

struct gardener *gardener_new(struct arena *arena, const struct actuator *actuator,
                              struct gardener_options options)
{
    struct gardener *gardener = ARENA_NEW(arena, struct gardener);
    *gardener = (struct gardener){.provider = {.find_network_users = find_network_users},
                                  .reconciler = {reconcile},
                                  .actuator = actuator};
    seed_init(&gardener->seed, arena, actuator->kube,
              controller_new(arena, "infrastructure", options.workers, &gardener->reconciler),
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
    informer_start(gardener->seed.infrastructures, ctx);
    informer_start(gardener->seed.clusters, ctx);
}

bool gardener_has_synced(const struct gardener *gardener, struct error *err)
{
    return seed_has_synced(&gardener->seed, err);
}

void gardener_work(struct gardener *gardener, const struct context *ctx)
{
    controller_start(gardener->seed.controller, ctx);
}

void gardener_wake_all(struct gardener *gardener)
{
    seed_wake_all(&gardener->seed);
}

void gardener_stop(struct gardener *gardener)
{
    controller_stop(gardener->seed.controller);
}
