#include "providers/gardener/reconciler.h"

#include "base/log.h"
#include "providers/gardener/decide.h"
#include "providers/gardener/resolve.h"
#include "providers/gardener/status.h"

/* Always fails, with the blockers as the error. */
static bool report_blocked(const struct actuator *actuator, const struct context *ctx,
                           struct subject *subject, enum operation_type type,
                           struct blockers blockers, struct error *err)
{
    const char *summary = blockers_summary(ctx->arena, blockers);
    if (blockers_have(blockers, CAUSE_INTERRUPTED))
        return FAIL(err, ERROR_CANCELLED, "%s", summary);
    if (!status_blocked(ctx, actuator->kube, subject, type, blockers, err))
        return WRAP(err, "%s; and reporting that failed", summary);
    return FAIL(err, ERROR_REFUSED, "%s is blocked: %s", operation_type_name(type), summary);
}

static bool let_go(const struct actuator *actuator, const struct context *ctx,
                   struct subject *subject, struct error *err)
{
    return kube_remove_finalizer(ctx, actuator->kube, subject->resource, &subject->object,
                                 subject->finalizer, err);
}

static bool tear_down(const struct actuator *actuator, const struct context *ctx,
                      struct shoot_infrastructure *resolved, struct error *err)
{
    struct subject *subject = &resolved->subject;
    /* On a retry the last error stays in view. */
    if (resolved->infrastructure.last.type != OPERATION_DELETE &&
        !status_processing(ctx, actuator->kube, subject, OPERATION_DELETE, err))
        return false;
    resolve_target(ctx, actuator->kube, resolved);
    const struct teardown teardown = teardown_advance(actuator, ctx, subject);
    struct blockers blockers = teardown.state.blockers;
    if (phase_has_ended(teardown.state.phase)) {
        if (status_succeeded(ctx, actuator->kube, subject, OPERATION_DELETE, err) &&
            let_go(actuator, ctx, subject, err)) {
            LOG_INFO("teardown finished", {"object", target_key(ctx->arena, &subject->target)},
                     {"phase", phase_name(teardown.state.phase)});
            return true;
        }
        VECTOR_PUSH(ctx->arena, blockers, blocker_from_kube_error(ctx->arena, NULL, err));
    }
    return report_blocked(actuator, ctx, subject, OPERATION_DELETE, blockers, err);
}

static bool attempt(const struct actuator *actuator, const struct context *ctx, const char *key,
                    struct error *err)
{
    const json *object = NULL;
    if (!kube_find(ctx, actuator->kube,
                   kube_ref_from_key(ctx->arena, &gardener_infrastructures, key), &object, err))
        return false;
    if (object == NULL)
        return true;
    struct shoot_infrastructure resolved = resolve_shoot(ctx, actuator->kube, object);
    switch (decide(&resolved.infrastructure, &resolved.shoot)) {
    case DECIDE_NOTHING:
        if (resolved.shoot.last.state == STATE_FAILED)
            LOG_INFO("the shoot has failed; waiting until it is retried", {"object", key});
        return true;
    case DECIDE_LET_GO:
        LOG_INFO("the shoot is migrating; releasing nothing", {"object", key});
        return let_go(actuator, ctx, &resolved.subject, err);
    case DECIDE_DELETE:
        return tear_down(actuator, ctx, &resolved, err);
    }
    return true;
}

bool infrastructure_reconcile(const struct actuator *actuator, const struct context *ctx,
                              const char *key, millis *again_after, struct error *err)
{
    if (attempt(actuator, ctx, key, err))
        return true;
    *again_after = actuator->requeue_after;
    return false;
}
