#include "providers/gardener/reconciler.h"

#include "actuator/record/records.h"
#include "actuator/report.h"
#include "base/log.h"
#include "providers/gardener/provision/migrate.h"
#include "providers/gardener/provision/provision.h"
#include "providers/gardener/status.h"

/* For an object that changed under us before the work began. */
#define AT_ONCE 50

struct attempt {
    const struct actuator *actuator;
    const struct context *ctx;
    const char *key;
    struct shoot_infrastructure resolved;
    millis again_after;
};

/* Always fails, with the blockers as the error. */
static bool fail_blocked(struct attempt *attempt, enum operation_type type,
                         struct blockers blockers, struct error *err)
{
    struct cluster *cluster = &attempt->resolved.cluster;
    struct error unreported;
    report_blocked(attempt->actuator, attempt->ctx, cluster, blockers, err);
    if (err->kind != ERROR_CANCELLED && !status_blocked(attempt->ctx, attempt->actuator->kube,
                                                        cluster, type, blockers, &unreported))
        error_set(err, err->kind, "%s; and writing the status failed: %s", err->message,
                  unreported.message);
    return false;
}

/* As fail_blocked(), for the failed Kubernetes request in `err`. */
static bool fail_request(struct attempt *attempt, enum operation_type type, struct error *err)
{
    struct blocker blocker = blocker_from_kube_error(attempt->ctx->arena, NULL, err);
    struct blockers blockers = {.items = &blocker, .count = 1};
    if (type == OPERATION_DELETE && blocker.cause != CAUSE_INTERRUPTED &&
        err->kind != ERROR_NOT_FOUND)
        blockers =
            teardown_hold(attempt->actuator, attempt->ctx, &attempt->resolved.cluster, blockers);
    return fail_blocked(attempt, type, blockers, err);
}

static bool let_go(struct attempt *attempt, struct error *err)
{
    struct cluster *cluster = &attempt->resolved.cluster;
    return kube_remove_finalizer(attempt->ctx, attempt->actuator->kube, cluster->resource,
                                 &cluster->object, cluster->finalizer, err);
}

static bool tear_down(struct attempt *attempt, struct error *err)
{
    const struct context *ctx = attempt->ctx;
    struct kube_client *kube = attempt->actuator->kube;
    struct cluster *cluster = &attempt->resolved.cluster;
    resolve_target(ctx, kube, &attempt->resolved);
    if (attempt->actuator->dry_run) {
        report_plan(attempt->actuator, ctx, cluster);
        attempt->again_after = attempt->actuator->requeue_after;
        return true;
    }
    /* On a retry the last error stays in view. */
    if (attempt->resolved.infrastructure.last.type != OPERATION_DELETE &&
        !status_processing(ctx, kube, cluster, OPERATION_DELETE, err))
        return fail_request(attempt, OPERATION_DELETE, err);

    struct teardown teardown = teardown_advance(attempt->actuator, ctx, cluster);
    const bool ended = phase_has_ended(teardown.state.phase);
    teardown.let_go = ended && status_succeeded(ctx, kube, cluster, OPERATION_DELETE, err) &&
                      let_go(attempt, err);
    report_progress(ctx, &teardown);
    if (!ended && teardown.again_after != 0) {
        attempt->again_after = teardown.again_after;
        report_waiting(ctx, &teardown);
        return status_waiting(ctx, kube, cluster, teardown.state.blockers, err);
    }
    if (!ended)
        return fail_blocked(attempt, OPERATION_DELETE, teardown.state.blockers, err);
    return teardown.let_go || fail_request(attempt, OPERATION_DELETE, err);
}

/* Conditional on the version that we hold, so that a request made meanwhile is not lost. */
static bool remove_request(struct attempt *attempt, struct error *err)
{
    struct cluster *cluster = &attempt->resolved.cluster;
    if (infrastructure_read(cluster->object).request != attempt->resolved.infrastructure.request)
        return FAIL(err, ERROR_CONFLICT, "another operation was requested meanwhile");
    if (attempt->resolved.infrastructure.request == REQUEST_NONE)
        return true;
    json *patch = json_new_object(attempt->ctx->arena);
    json_set_string(patch, "metadata.resourceVersion",
                    json_string(cluster->object, "metadata.resourceVersion"));
    json_put_string(json_ensure_object(patch, "metadata.annotations"), OPERATION_ANNOTATION, NULL);
    return kube_merge_patch(attempt->ctx, attempt->actuator->kube,
                            kube_ref_to(cluster->resource, cluster->object), patch,
                            &cluster->object, err);
}

static bool retry_or_fail(struct attempt *attempt, enum operation_type type, struct error *err)
{
    if (err->kind != ERROR_CONFLICT)
        return fail_request(attempt, type, err);
    attempt->again_after = AT_ONCE;
    return true;
}

/* The status says Processing before the request goes: gardenlet must never see a stale Succeeded,
 * and a crash in between must leave something to resume. */
static bool accept_request(struct attempt *attempt, enum operation_type type, struct error *err)
{
    struct cluster *cluster = &attempt->resolved.cluster;
    struct kube_client *kube = attempt->actuator->kube;
    const char *asked_at = kube_annotation(cluster->object, TIMESTAMP_ANNOTATION);
    if (!kube_add_finalizer(attempt->ctx, kube, cluster->resource, &cluster->object,
                            cluster->finalizer, err) ||
        !status_processing(attempt->ctx, kube, cluster, type, err))
        return false;
    if (json_integer(cluster->object, "metadata.generation") != cluster->generation ||
        !text_equal(kube_annotation(cluster->object, TIMESTAMP_ANNOTATION), asked_at))
        return FAIL(err, ERROR_CONFLICT, "the Infrastructure changed meanwhile");
    return remove_request(attempt, err);
}

static bool create_or_reconcile(struct attempt *attempt, struct error *err)
{
    const struct actuator *actuator = attempt->actuator;
    const enum operation_type type = provision_type(&attempt->resolved.infrastructure);
    if (!actuator->dry_run && !accept_request(attempt, type, err))
        return retry_or_fail(attempt, type, err);
    const struct blockers blockers =
        provision_run(actuator, attempt->ctx, &attempt->resolved, type);
    if (actuator->dry_run) {
        LOG_INFO(blockers.count > 0 ? "dry run: the operation would fail"
                                    : "dry run: the operation would succeed",
                 {"object", attempt->key}, {"operation", operation_type_name(type)},
                 {"blockers", blockers_summary(attempt->ctx->arena, blockers)});
        return true;
    }
    if (blockers.count > 0)
        return fail_blocked(attempt, type, blockers, err);
    LOG_INFO("provisioned", {"object", attempt->key}, {"operation", operation_type_name(type)});
    return status_succeeded(attempt->ctx, actuator->kube, &attempt->resolved.cluster, type, err);
}

static bool migrate(struct attempt *attempt, struct error *err)
{
    const struct context *ctx = attempt->ctx;
    struct kube_client *kube = attempt->actuator->kube;
    struct cluster *cluster = &attempt->resolved.cluster;
    if (!status_processing(ctx, kube, cluster, OPERATION_MIGRATE, err) ||
        !migrate_unblock_secrets(ctx, kube, cluster, err) ||
        !status_succeeded(ctx, kube, cluster, OPERATION_MIGRATE, err) || !let_go(attempt, err))
        return fail_request(attempt, OPERATION_MIGRATE, err);
    if (cluster->deleted_at == 0 && !remove_request(attempt, err))
        return retry_or_fail(attempt, OPERATION_MIGRATE, err);
    return true;
}

/* The status is left alone, as Gardener expects, but the wait is not silent. */
static void report_held(struct attempt *attempt)
{
    const struct context *ctx = attempt->ctx;
    struct cluster *cluster = &attempt->resolved.cluster;
    struct blockers blockers = cluster->holds;
    struct error reported;
    /* A shoot that waits for its state is arriving here, not being deleted. */
    if (!standing_is_live(cluster->standing) && !blockers_have(blockers, CAUSE_PAUSED) &&
        !attempt->actuator->dry_run) {
        resolve_target(ctx, attempt->actuator->kube, &attempt->resolved);
        blockers = teardown_hold(attempt->actuator, ctx, cluster, blockers);
        if (blockers.count > cluster->holds.count)
            attempt->again_after = attempt->actuator->requeue_after;
    }
    report_blocked(attempt->actuator, ctx, cluster, blockers, &reported);
    LOG_WARNING("waiting", {"object", attempt->key}, {"detail", reported.message});
}

static bool act(struct attempt *attempt, enum decision decision, struct error *err)
{
    switch (decision) {
    case DECIDE_NOTHING:
        return true;
    case DECIDE_MIGRATE:
    case DECIDE_LET_GO:
        LOG_INFO("the shoot is migrating; releasing nothing", {"object", attempt->key});
        return attempt->actuator->dry_run ||
               (decision == DECIDE_MIGRATE ? migrate(attempt, err) : let_go(attempt, err));
    case DECIDE_FORCE_DELETE:
    case DECIDE_DELETE:
        return tear_down(attempt, err);
    case DECIDE_PROVISION:
        return create_or_reconcile(attempt, err);
    }
    return true;
}

static bool is_due_for_steps(const struct shoot_infrastructure *resolved)
{
    return resolved->cluster.standing == STANDING_AWAITED && resolved->infrastructure.is_ours &&
           resolved->infrastructure.has_finalizer && resolved->cluster.holds.count == 0;
}

/* A reconcile that fails must not make the steps miss their moment. */
static bool run_steps_ahead(struct attempt *attempt, bool acted, struct error *err)
{
    struct shoot_infrastructure *resolved = &attempt->resolved;
    struct error trouble;
    millis again_after = 0;
    if (resolved->cluster.scope.name == NULL)
        resolve_target(attempt->ctx, attempt->actuator->kube, resolved);
    const bool ran = teardown_run_ahead(attempt->actuator, attempt->ctx, &resolved->cluster,
                                        &again_after, acted ? err : &trouble);
    attempt->again_after = attempt->again_after != 0 ? attempt->again_after : again_after;
    return acted && ran;
}

static bool run(struct attempt *attempt, struct reconcile_policy policy, struct error *err)
{
    const struct actuator *actuator = attempt->actuator;
    const struct context *ctx = attempt->ctx;
    const json *object = NULL;
    if (!kube_find(ctx, actuator->kube,
                   kube_ref_from_key(ctx->arena, &gardener_infrastructures, attempt->key), &object,
                   err))
        return false;
    if (object != NULL) {
        attempt->resolved = resolve_shoot(ctx, actuator->kube, object);
        const struct infrastructure *infrastructure = &attempt->resolved.infrastructure;
        const bool is_going =
            infrastructure->deleted_at != 0 || attempt->resolved.shoot.deleted_at != 0;
        const enum decision decision =
            gardener_decide(infrastructure, &attempt->resolved.shoot, policy);
        const struct cluster *cluster = &attempt->resolved.cluster;
        if (cluster->standing == STANDING_MOVING && !actuator->dry_run &&
            (is_going || !attempt->resolved.shoot.is_known) &&
            !records_discard(ctx, actuator->kube, &cluster->target.source, err))
            return false;
        if (infrastructure->is_ours && is_going && infrastructure->has_finalizer &&
            decision == DECIDE_NOTHING && attempt->resolved.cluster.holds.count > 0) {
            report_held(attempt);
            return true;
        }
        const bool acted = act(attempt, decision, err);
        if (is_due_for_steps(&attempt->resolved))
            return run_steps_ahead(attempt, acted, err);
        if (!acted || attempt->again_after != 0)
            return acted;
    }
    report_unblocked(actuator, &gardener_infrastructures, attempt->key);
    const bool was_let_go =
        object == NULL || attempt->resolved.cluster.standing == STANDING_RELEASED;
    return !was_let_go || actuator->dry_run ||
           records_close_stripped(
               ctx, actuator->kube,
               providers_find(actuator->providers, gardener_infrastructures.kind), attempt->key,
               err);
}

bool infrastructure_reconcile(const struct actuator *actuator, struct reconcile_policy policy,
                              const struct context *ctx, const char *key, millis *again_after,
                              struct error *err)
{
    struct attempt attempt = {.actuator = actuator, .ctx = ctx, .key = key};
    const bool succeeded = run(&attempt, policy, err);
    *again_after = succeeded ? attempt.again_after : actuator->requeue_after;
    return succeeded;
}
