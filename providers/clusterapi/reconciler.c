#include "providers/clusterapi/reconciler.h"

#include "actuator/record/records.h"
#include "actuator/report.h"
#include "base/log.h"

static bool let_go(const struct actuator *actuator, const struct context *ctx,
                   struct cluster *cluster, struct error *err)
{
    return kube_remove_finalizer(ctx, actuator->kube, cluster->resource, &cluster->object,
                                 cluster->finalizer, err);
}

/* Beside the provider, waiting for it is the normal course of a deletion. */
static bool only_waits_for_provider(struct blockers blockers)
{
    return blockers.count == 1 && blockers.items[0].cause == CAUSE_PROVIDER_HOLD;
}

static bool tear_down(const struct actuator *actuator, const struct context *ctx,
                      struct cluster *cluster, millis *again_after, struct error *err)
{
    if (actuator->dry_run) {
        report_plan(actuator, ctx, cluster);
        *again_after = actuator->requeue_after;
        return true;
    }
    struct teardown teardown = teardown_advance(actuator, ctx, cluster);
    struct blockers blockers = teardown.state.blockers;
    const bool ended = phase_has_ended(teardown.state.phase);
    teardown.let_go = ended && let_go(actuator, ctx, cluster, err);
    report_progress(ctx, &teardown);
    if (teardown.let_go)
        return true;
    if (ended) {
        struct blocker refusal = blocker_from_kube_error(ctx->arena, NULL, err);
        blockers = (struct blockers){0};
        VECTOR_PUSH(ctx->arena, blockers, refusal);
        if (refusal.cause != CAUSE_INTERRUPTED)
            blockers = teardown_hold(actuator, ctx, cluster, blockers);
    } else if (teardown.again_after != 0 || only_waits_for_provider(blockers)) {
        *again_after = teardown.again_after != 0 ? teardown.again_after : actuator->requeue_after;
        report_waiting(ctx, &teardown);
        return true;
    }
    return report_blocked(actuator, ctx, cluster, blockers, err);
}

static bool add_finalizer(const struct actuator *actuator, const struct context *ctx,
                          struct cluster *cluster, millis *again_after, struct error *err)
{
    if (actuator->dry_run)
        return true;
    return kube_add_finalizer(ctx, actuator->kube, cluster->resource, &cluster->object,
                              cluster->finalizer, err) &&
           (cluster->standing != STANDING_AWAITED ||
            teardown_run_ahead(actuator, ctx, cluster, again_after, err));
}

static bool act(const struct actuator *actuator, const struct context *ctx,
                struct resolved_cluster *resolved, millis *again_after, struct error *err)
{
    struct cluster *cluster = &resolved->cluster;
    const char *key = target_key(ctx->arena, &cluster->target);
    const enum cluster_decision decision = cluster_decide(&resolved->source, &resolved->owner);
    if (move_follows_deletion(&resolved->source, &resolved->owner) && !actuator->dry_run &&
        !records_discard(ctx, actuator->kube, &cluster->target.source, err))
        return false;
    /* The Cluster might be paused, and then nothing may be written. */
    if (resolved->owner.presence == OWNER_UNKNOWN && decision != CLUSTER_LET_GO) {
        if (cluster->deleted_at != 0)
            report_silently(actuator, ctx, cluster, cluster->blockers);
        *err = resolved->owner_trouble;
        return false;
    }
    if (decision == CLUSTER_HOLD) {
        report_silently(actuator, ctx, cluster, cluster->holds);
        LOG_WARNING("waiting", {"object", key},
                    {"detail", blockers_summary(ctx->arena, cluster->holds)});
        return true;
    }
    if (decision == CLUSTER_RUN_AHEAD)
        return teardown_run_ahead(actuator, ctx, cluster, again_after, err);
    if (decision == CLUSTER_ADD_FINALIZER)
        return add_finalizer(actuator, ctx, cluster, again_after, err);
    if (decision == CLUSTER_TEAR_DOWN && !tear_down(actuator, ctx, cluster, again_after, err))
        return false;
    if (decision == CLUSTER_LET_GO) {
        LOG_INFO("the cluster is moving; releasing nothing", {"object", key});
        if (!actuator->dry_run && !let_go(actuator, ctx, cluster, err))
            return false;
    }
    if (*again_after == 0)
        report_unblocked(actuator, cluster->resource, key);
    return true;
}

static bool run(const struct actuator *actuator, const struct clusterapi_cache *cache,
                const struct context *ctx, const char *key, millis *again_after, struct error *err)
{
    const json *object = NULL;
    if (!kube_find(ctx, actuator->kube, kube_ref_from_key(ctx->arena, &metal_stack_clusters, key),
                   &object, err))
        return false;
    if (object != NULL) {
        struct resolved_cluster resolved = resolve_cluster(ctx, actuator, cache, object);
        if (resolved.cluster.standing != STANDING_RELEASED)
            return act(actuator, ctx, &resolved, again_after, err);
    }
    report_unblocked(actuator, &metal_stack_clusters, key);
    return actuator->dry_run ||
           records_close_stripped(ctx, actuator->kube,
                                  providers_find(actuator->providers, metal_stack_clusters.kind),
                                  key, err);
}

bool cluster_reconcile(const struct actuator *actuator, const struct clusterapi_cache *cache,
                       const struct context *ctx, const char *key, millis *again_after,
                       struct error *err)
{
    *again_after = 0;
    if (run(actuator, cache, ctx, key, again_after, err))
        return true;
    *again_after = actuator->requeue_after;
    return false;
}
