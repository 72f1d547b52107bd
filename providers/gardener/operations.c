#include "providers/gardener/internal.h"

#include "actuator/reconcile.h"
#include "base/log.h"
#include "providers/gardener/provision/provision.h"
#include "providers/gardener/status.h"

struct work {
    struct provider *provider;
    const struct context *ctx;
    struct shoot_infrastructure *resolved;
    millis *again_after;
};

static bool fail_request(struct work *work, struct error *err)
{
    struct blocker blocker = blocker_from_kube_error(work->ctx->arena, NULL, err);
    return teardown_fail_blocked(work->provider, work->ctx, &work->resolved->cluster,
                                 (struct blockers){.items = &blocker, .count = 1}, err);
}

/* Conditional on the version that we hold, so that a request made meanwhile is not lost. */
static bool remove_request(struct work *work, struct error *err)
{
    struct cluster *cluster = &work->resolved->cluster;
    if (infrastructure_read(cluster->source.object).request !=
        work->resolved->infrastructure.request)
        return FAIL(err, ERROR_CONFLICT, "another operation was requested meanwhile");
    if (work->resolved->infrastructure.request == REQUEST_NONE)
        return true;
    json *patch = json_new_object(work->ctx->arena);
    json_set_string(patch, "metadata.resourceVersion",
                    json_string(cluster->source.object, "metadata.resourceVersion"));
    json_put_string(json_ensure_object(patch, "metadata.annotations"), OPERATION_ANNOTATION, NULL);
    return kube_merge_patch(work->ctx, work->provider->actuator->kube,
                            kube_ref_to(cluster->source.resource, cluster->source.object), patch,
                            &cluster->source.object, err);
}

static bool retry_or_fail(struct work *work, struct error *err)
{
    if (err->kind != ERROR_CONFLICT)
        return fail_request(work, err);
    *work->again_after = AT_ONCE;
    return true;
}

/* The status says Processing before the request goes: gardenlet must never see a stale Succeeded,
 * and a crash in between must leave something to resume. */
static bool accept_request(struct work *work, enum operation_type type, struct error *err)
{
    struct cluster *cluster = &work->resolved->cluster;
    struct kube_client *kube = work->provider->actuator->kube;
    const char *asked_at = kube_annotation(cluster->source.object, TIMESTAMP_ANNOTATION);
    if (!kube_add_finalizer(work->ctx, kube, cluster->source.resource, &cluster->source.object,
                            cluster->source.finalizer, err) ||
        !operation_processing(work->ctx, kube, cluster, type, err))
        return false;
    if (json_integer(cluster->source.object, "metadata.generation") != cluster->source.generation ||
        !text_equal(kube_annotation(cluster->source.object, TIMESTAMP_ANNOTATION), asked_at))
        return FAIL(err, ERROR_CONFLICT, "the Infrastructure changed meanwhile");
    return remove_request(work, err);
}

static bool create_or_reconcile(struct work *work, struct error *err)
{
    const struct actuator *actuator = work->provider->actuator;
    const enum operation_type type = provision_type(&work->resolved->infrastructure);
    const char *key = target_key(work->ctx->arena, &work->resolved->cluster.target);
    if (!actuator->dry_run && !accept_request(work, type, err))
        return retry_or_fail(work, err);
    const struct blockers blockers = provision_run(actuator, work->ctx, work->resolved, type);
    if (actuator->dry_run) {
        LOG_INFO(blockers.count > 0 ? "dry run: the operation would fail"
                                    : "dry run: the operation would succeed",
                 {"object", key}, {"operation", operation_type_name(type)},
                 {"blockers", blockers_summary(work->ctx->arena, blockers)});
        return true;
    }
    if (blockers.count > 0)
        return teardown_fail_blocked(work->provider, work->ctx, &work->resolved->cluster, blockers,
                                     err);
    LOG_INFO("provisioned", {"object", key}, {"operation", operation_type_name(type)});
    return operation_succeeded(work->ctx, actuator->kube, &work->resolved->cluster, type, err);
}

static bool migrate(struct work *work, struct error *err)
{
    const struct context *ctx = work->ctx;
    struct kube_client *kube = work->provider->actuator->kube;
    struct cluster *cluster = &work->resolved->cluster;
    return (operation_processing(ctx, kube, cluster, OPERATION_MIGRATE, err) &&
            migrate_unblock_secrets(ctx, kube, cluster, err) &&
            operation_succeeded(ctx, kube, cluster, OPERATION_MIGRATE, err)) ||
           fail_request(work, err);
}

bool operations_tend(struct provider *provider, const struct context *ctx, struct cluster *cluster,
                     millis *again_after, struct error *err)
{
    struct work work = {provider, ctx, CONTAINER_OF(cluster, struct shoot_infrastructure, cluster),
                        again_after};
    if (work.resolved->decision == DECIDE_PROVISION)
        return create_or_reconcile(&work, err);
    return work.resolved->decision != DECIDE_MIGRATE || provider->actuator->dry_run ||
           migrate(&work, err);
}

bool operations_publish(struct provider *provider, const struct context *ctx,
                        struct cluster *cluster, enum milestone milestone, struct blockers blockers,
                        struct error *err)
{
    struct kube_client *kube = provider->actuator->kube;
    struct work work = {provider, ctx, CONTAINER_OF(cluster, struct shoot_infrastructure, cluster),
                        NULL};
    const enum decision decision = work.resolved->decision;
    const struct last_operation last = work.resolved->infrastructure.last;
    switch (milestone) {
    case MILESTONE_BEGUN: /* on a retry the deletion's own last error stays in view */
        if (last.type != OPERATION_DELETE ||
            (last.state != STATE_ERROR && !text_is_empty(cluster->last_error)))
            operation_start_processing(ctx, kube, cluster, OPERATION_DELETE);
        return true;
    case MILESTONE_WAITING:
        return operation_waiting(ctx, kube, cluster, blockers, err);
    case MILESTONE_BLOCKED:
        return decision == DECIDE_LET_GO ||
               operation_blocked(ctx, kube, cluster,
                                 decision == DECIDE_PROVISION
                                     ? provision_type(&work.resolved->infrastructure)
                                 : decision == DECIDE_MIGRATE ? OPERATION_MIGRATE
                                                              : OPERATION_DELETE,
                                 blockers, err);
    case MILESTONE_ENDED:
        return operation_succeeded(ctx, kube, cluster, OPERATION_DELETE, err);
    case MILESTONE_MOVED:
        break;
    }
    return cluster->source.deleted_at != 0 || remove_request(&work, err);
}
