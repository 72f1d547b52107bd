#include "actuator/reconcile.h"

#include "actuator/record/records.h"
#include "actuator/report.h"
#include "actuator/teardown.h"
#include "base/log.h"
#include "kubeclient/object.h"

struct drive {
    struct provider *provider;
    const struct actuator *actuator;
    const struct context *ctx;
    const char *key;
    struct cluster *cluster;
    millis again_after;
};

/* Notes in `ledger` what is left, if metal-api can be asked. Writes nothing. */
static struct plan look_at_remains(const struct actuator *actuator, const struct context *ctx,
                                   const struct cluster *cluster, struct ledger *ledger)
{
    struct inventory_sources sources = {
        .neighbours = providers_as_neighbours(ctx->arena, actuator->providers)};
    /* The Secret goes soon after the finalizer, so the collector's credentials may stand in. */
    const bool borrows = cluster->lacks_only_credentials &&
                         text_equal(actuator->own_access.endpoint, cluster->target.endpoint);
    struct plan plan = {.blockers = borrows ? (struct blockers){0} : cluster->blockers};
    struct error err;
    if (plan.blockers.count > 0)
        return plan;
    if (!actuator_connect(actuator, ctx, borrows ? actuator->own_access : cluster->access,
                          &sources.metal, &err)) {
        VECTOR_PUSH(ctx->arena, plan.blockers, blocker_from_metal_error(ctx->arena, NULL, &err));
        return plan;
    }
    const struct inventory *inventory = inventory_take(ctx, &sources, &cluster->target);
    plan = plan_make(ctx->arena, &cluster->target, inventory);
    ledger_note_plan(ctx->arena, ledger, inventory, &plan);
    return plan;
}

/* A record from before our turn lists nothing, and cannot tell a strip from a move by itself. */
static bool complete_early_record(struct provider *provider, const struct context *ctx,
                                  struct record *record, struct error *err)
{
    struct cluster *cluster = NULL;
    if (record->state.phase != PHASE_PRE_DELETE || provider->type->read_remains == NULL)
        return true;
    if (!provider->type->read_remains(provider, ctx, target_key(ctx->arena, &record->target),
                                      &cluster, err))
        return false;
    if (cluster == NULL || !text_equal(cluster->target.cluster_id, record->target.cluster_id))
        return true;
    record->state.turn_came |= cluster->cluster_is_deleted;
    cluster->target.skips = record->target.skips;
    look_at_remains(provider->actuator, ctx, cluster, &record->state.ledger);
    return true;
}

static void report_abandoned(const char *name, const struct record_status *state, millis began)
{
    report_duration(PHASE_ABANDONED, state->ended_at - began);
    LOG_WARNING("a teardown was abandoned", {"record", name}, {"detail", state->message});
}

bool teardown_close_if_stripped(struct provider *provider, const struct context *ctx,
                                struct record *record, struct error *err)
{
    struct kube_client *kube = provider->actuator->kube;
    const struct source_ref *source = &record->target.source;
    struct kube_ref ref = KUBE_REF(provider->type->resource, source->namespace, source->name);
    const json *object = NULL;
    ref.metadata_only = true;
    if (phase_has_ended(record->state.phase))
        return true;
    if (!kube_find(ctx, kube, ref, &object, err))
        return false;
    if (text_equal(kube_uid(object), source->uid)) {
        struct cluster cluster;
        if (kube_has_finalizer(object, provider->type->finalizer))
            return true;
        if (!provider_resolve(provider, ctx, target_key(ctx->arena, &record->target), &cluster,
                              err))
            return false;
        if (!text_equal(kube_uid(cluster.source.object), source->uid))
            return FAIL(err, ERROR_CONFLICT, "%s was replaced meanwhile", source->name);
        if (cluster.standing == STANDING_MOVING)
            return records_discard(ctx, kube, source, err);
        /* A blocker may hide the move. */
        record->state.turn_came |= cluster.source.deleted_at != 0 && cluster.blockers.count == 0;
    }
    if (!complete_early_record(provider, ctx, record, err))
        return false;
    /* A move that we did not see also takes the finalizer off. */
    record->state.cluster_may_live |=
        record->state.phase == PHASE_PRE_DELETE && !record->state.turn_came;
    record->state.phase = PHASE_ABANDONED;
    record->state.ended_at = context_wall(ctx);
    record->state.message = "someone else removed the finalizer before the teardown had finished";
    if (!record_update(ctx, kube, record, err))
        return false;
    report_abandoned(record->name, &record->state, record->created);
    return true;
}

static bool is_on_record(struct records records, const struct target *target)
{
    FOR_EACH (record, records)
        if (text_equal(record->target.source.uid, target->source.uid) ||
            (record->state.ended_at >= target->deletion_began &&
             text_equal(text_or(record->target.cluster_id, target->cluster_id),
                        target->cluster_id)))
            return true;
    return false;
}

/* The lack of a record proves nothing: another controller keeps none, and ours expire. */
static bool record_if_stripped(const struct drive *drive, struct cluster *cluster,
                               struct error *err)
{
    const struct context *ctx = drive->ctx;
    const struct target *target = &cluster->target;
    cluster->target.skips = skips_of_lost_record(ctx->arena, cluster->source.object, "");
    struct record_status state = {.phase = PHASE_ABANDONED,
                                  .message =
                                      "someone else removed the finalizer before the first attempt",
                                  .ended_at = context_wall(ctx),
                                  .cluster_may_live = !cluster->cluster_is_deleted,
                                  .turn_came = true};
    const struct plan plan = look_at_remains(drive->actuator, ctx, cluster, &state.ledger);
    const bool is_proven = cluster->was_stripped || plan_leaves_own_network(target, &plan);
    /* The spec is written once, so it waits for whatever may yet be read. */
    if (blockers_have(plan.blockers, CAUSE_INTERRUPTED) ||
        blockers_have(cluster->blockers, CAUSE_KUBERNETES_ERROR) ||
        (!is_proven && !plan.is_complete && cluster->blockers.count == 0))
        return FAIL(err, ERROR_TRANSIENT, "cannot tell what is left without a finalizer: %s",
                    blockers_summary(ctx->arena, plan.blockers));
    if (!is_proven && !plan.is_complete)
        LOG_WARNING("cannot tell whether a cluster without a finalizer or a record left anything",
                    {"object", drive->key},
                    {"detail", blockers_summary(ctx->arena, plan.blockers)});
    if (!is_proven)
        return true;
    if (!plan.is_complete)
        state.blockers = plan.blockers;
    blockers_date(state.blockers, (struct blockers){0}, state.ended_at);
    const char *name = record_name(ctx->arena, &target->source);
    /* Not found: the CRD is not installed. */
    if (!kube_create(ctx, drive->actuator->kube, KUBE_REF(&teardown_records, NULL, name),
                     record_encode(ctx->arena, target, &state), NULL, err))
        return err->kind == ERROR_CONFLICT || err->kind == ERROR_NOT_FOUND;
    report_abandoned(name, &state, target->deletion_began);
    return true;
}

static bool close_if_stripped(const struct drive *drive, struct records records, struct error *err)
{
    FOR_EACH (record, records)
        if (!teardown_close_if_stripped(drive->provider, drive->ctx, record, err))
            return false;
    return true;
}

/* Those whose names can be known. The janitor closes any that this misses. */
static bool get_known_records(const struct drive *drive, const struct source_ref *source,
                              struct records *records, struct error *err)
{
    const struct context *ctx = drive->ctx;
    const struct record_names *known = drive->actuator->record_names;
    struct strings names =
        known != NULL ? known->find(known, ctx->arena, source) : (struct strings){0};
    if (drive->cluster != NULL)
        strings_add(ctx->arena, &names, record_name(ctx->arena, &drive->cluster->target.source));
    FOR_EACH (name, names)
        if (!records_get(ctx, drive->actuator->kube, *name, records, err))
            return false;
    return true;
}

static bool close_stripped_records(const struct drive *drive, struct error *err)
{
    const struct context *ctx = drive->ctx;
    const struct provider_type *type = drive->provider->type;
    const struct kube_ref ref = kube_ref_from_key(ctx->arena, type->resource, drive->key);
    const struct source_ref source = {
        .kind = type->resource->kind, .namespace = ref.namespace, .name = ref.name};
    struct records known = {0}, all = {0};
    struct cluster *remains = NULL;
    if (!get_known_records(drive, &source, &known, err))
        return false;
    const bool lists = known.count == 0;
    if ((lists && !records_list(ctx, drive->actuator->kube, &source, &known, err)) ||
        !close_if_stripped(drive, known, err) ||
        (type->read_remains != NULL &&
         !type->read_remains(drive->provider, ctx, drive->key, &remains, err)))
        return false;
    if (remains == NULL || is_on_record(known, &remains->target))
        return true;
    /* Only a list shows that there is no record. */
    if (!lists && (!records_list(ctx, drive->actuator->kube, &source, &all, err) ||
                   !close_if_stripped(drive, all, err)))
        return false;
    return is_on_record(all, &remains->target) || record_if_stripped(drive, remains, err);
}

static bool publish(const struct drive *drive, enum milestone milestone, struct blockers blockers,
                    struct error *err)
{
    const struct provider_type *type = drive->provider->type;
    return type->publish == NULL ||
           type->publish(drive->provider, drive->ctx, drive->cluster, milestone, blockers, err);
}

static bool remove_finalizer(const struct drive *drive, struct error *err)
{
    struct source *source = &drive->cluster->source;
    return kube_remove_finalizer(drive->ctx, drive->actuator->kube, source->resource,
                                 &source->object, source->finalizer, err);
}

bool teardown_fail_blocked(struct provider *provider, const struct context *ctx,
                           struct cluster *cluster, struct blockers blockers, struct error *err)
{
    const struct drive drive = {.provider = provider, .ctx = ctx, .cluster = cluster};
    struct error unpublished;
    report_blocked(provider->actuator, ctx, cluster, blockers, err);
    if (err->kind != ERROR_CANCELLED && !publish(&drive, MILESTONE_BLOCKED, blockers, &unpublished))
        error_set(err, err->kind, "%s; and writing the status failed: %s", err->message,
                  unpublished.message);
    return false;
}

/* For the failed Kubernetes request in `err`. */
static bool fail_request(const struct drive *drive, struct error *err)
{
    struct blocker blocker = blocker_from_kube_error(drive->ctx->arena, NULL, err);
    struct blockers blockers = {.items = &blocker, .count = 1};
    if (drive->cluster->course == COURSE_TEAR_DOWN && blocker.cause != CAUSE_INTERRUPTED &&
        err->kind != ERROR_NOT_FOUND)
        blockers = teardown_hold(drive->actuator, drive->ctx, drive->cluster, blockers);
    return teardown_fail_blocked(drive->provider, drive->ctx, drive->cluster, blockers, err);
}

/* Waiting for another controller is the normal course of a deletion, but not for ever. */
static bool wait_for_provider(struct drive *drive, struct blockers blockers, struct error *err)
{
    const millis waited = context_wall(drive->ctx) - drive->cluster->source.deleted_at;
    if (!wait_is_expected(blockers, waited))
        return teardown_fail_blocked(drive->provider, drive->ctx, drive->cluster, blockers, err);
    drive->again_after = drive->actuator->requeue_after;
    report_waiting(drive->actuator, drive->ctx, drive->cluster, blockers);
    return publish(drive, MILESTONE_WAITING, blockers, err);
}

static bool tear_down(struct drive *drive, struct error *err)
{
    const struct blockers none = {0};
    if (!publish(drive, MILESTONE_BEGUN, none, err))
        return fail_request(drive, err);
    const struct attempt attempt = teardown_advance(drive->actuator, drive->ctx, drive->cluster);
    const bool has_let_go = attempt.outcome == ATTEMPT_ENDED &&
                            publish(drive, MILESTONE_ENDED, none, err) &&
                            remove_finalizer(drive, err);
    report_progress(drive->ctx, &attempt, has_let_go);
    if (attempt.outcome == ATTEMPT_ENDED)
        return has_let_go || fail_request(drive, err);
    if (blockers_have(attempt.state.blockers, CAUSE_PROVIDER_HOLD))
        return wait_for_provider(drive, attempt.state.blockers, err);
    if (attempt.outcome != ATTEMPT_WAITING)
        return teardown_fail_blocked(drive->provider, drive->ctx, drive->cluster,
                                     attempt.state.blockers, err);
    drive->again_after = attempt.again_after;
    report_silently(drive->actuator, drive->ctx, drive->cluster, attempt.state.blockers);
    return publish(drive, MILESTONE_WAITING, attempt.state.blockers, err);
}

/* The source object is not deleting yet, so its status is left alone. */
static bool run_ahead(struct drive *drive, struct error *err)
{
    const struct attempt attempt = teardown_advance(drive->actuator, drive->ctx, drive->cluster);
    report_progress(drive->ctx, &attempt, false);
    drive->again_after = time_earliest(drive->again_after, attempt.again_after);
    if (attempt.outcome != ATTEMPT_WAITING)
        return report_blocked(drive->actuator, drive->ctx, drive->cluster, attempt.state.blockers,
                              err);
    report_silently(drive->actuator, drive->ctx, drive->cluster, attempt.state.blockers);
    return true;
}

/* The status is left alone, as the cluster's manager expects, but the wait is not silent. */
static void hold(struct drive *drive)
{
    const struct context *ctx = drive->ctx;
    struct cluster *cluster = drive->cluster;
    struct blockers blockers = cluster->holds;
    struct error reported;
    /* A cluster that is paused may be arriving or leaving, so it gets no record. */
    if (!standing_is_live(cluster->standing) && !blockers_have(blockers, CAUSE_PAUSED) &&
        !drive->provider->type->can_pause && !drive->actuator->dry_run) {
        provider_complete(drive->provider, ctx, cluster);
        blockers = teardown_hold(drive->actuator, ctx, cluster, blockers);
        if (blockers.count > cluster->holds.count)
            drive->again_after = drive->actuator->requeue_after;
    }
    if (drive->provider->type->can_pause)
        report_silently(drive->actuator, ctx, cluster, blockers);
    else
        report_blocked(drive->actuator, ctx, cluster, blockers, &reported);
    LOG_WARNING("waiting", {"object", drive->key},
                {"detail", blockers_summary(ctx->arena, blockers)});
}

static bool let_go(struct drive *drive, struct error *err)
{
    LOG_INFO(drive->provider->type->move_notice, {"object", drive->key});
    if (drive->actuator->dry_run)
        return true;
    if (!remove_finalizer(drive, err))
        return fail_request(drive, err);
    if (publish(drive, MILESTONE_MOVED, (struct blockers){0}, err))
        return true;
    if (err->kind != ERROR_CONFLICT)
        return fail_request(drive, err);
    drive->again_after = AT_ONCE;
    return true;
}

static bool advance(struct drive *drive, struct error *err)
{
    struct cluster *cluster = drive->cluster;
    const bool is_our_turn = cluster->course == COURSE_TEAR_DOWN;
    provider_complete(drive->provider, drive->ctx, cluster);
    if (!drive->actuator->dry_run)
        return is_our_turn ? tear_down(drive, err) : run_ahead(drive, err);
    if (is_our_turn)
        drive->again_after = drive->actuator->requeue_after;
    else
        cluster->target.mode = MODE_PREVIEW;
    report_plan(drive->actuator, drive->ctx, cluster);
    return true;
}

static bool take_course(struct drive *drive, struct error *err)
{
    struct cluster *cluster = drive->cluster;
    struct error second;
    if (cluster->move_voids_records && !drive->actuator->dry_run &&
        !records_discard(drive->ctx, drive->actuator->kube, &cluster->target.source, err))
        return false;
    const bool tended =
        drive->provider->type->tend(drive->provider, drive->ctx, cluster, &drive->again_after, err);
    switch (cluster->course) {
    case COURSE_HOLD:
        hold(drive);
        return tended;
    case COURSE_RUN_AHEAD:
        /* The provider's own failure must not make the steps miss their moment. */
        if (!kube_has_finalizer(cluster->source.object, cluster->source.finalizer))
            return tended;
        return advance(drive, tended ? err : &second) && tended;
    case COURSE_TEAR_DOWN:
        return tended && advance(drive, err);
    case COURSE_LET_GO:
        return tended && let_go(drive, err);
    case COURSE_LEAVE:
        break;
    }
    return tended;
}

/* The record is read beside whatever the provider reads. Both come after the object. */
static struct cluster *read_cluster(const struct drive *drive, const json *object)
{
    const struct provider_type *type = drive->provider->type;
    const bool may_tear_down = kube_is_deleting(object) &&
                               kube_has_finalizer(object, type->finalizer) &&
                               !drive->actuator->dry_run;
    struct kube_call *record =
        may_tear_down ? store_read_ahead(drive->ctx, drive->actuator->kube, object) : NULL;
    struct cluster *cluster = type->read(drive->provider, drive->ctx, object);
    if (!cluster->move_voids_records)
        cluster->source.record_read = record;
    return cluster;
}

static bool run(struct drive *drive, struct error *err)
{
    const struct provider_type *type = drive->provider->type;
    const json *object = NULL;
    if (!kube_find(drive->ctx, drive->actuator->kube,
                   kube_ref_from_key(drive->ctx->arena, type->resource, drive->key), &object, err))
        return false;
    if (object != NULL) {
        drive->cluster = read_cluster(drive, object);
        if (!take_course(drive, err))
            return false;
        if (drive->again_after != 0 || drive->cluster->course == COURSE_HOLD)
            return true;
    }
    report_unblocked(drive->actuator, type->resource, drive->key);
    const bool was_let_go = object == NULL || drive->cluster->standing == STANDING_RELEASED;
    return !was_let_go || drive->actuator->dry_run || close_stripped_records(drive, err);
}

bool teardown_reconcile(struct provider *provider, const struct context *ctx, const char *key,
                        millis *again_after, struct error *err)
{
    struct drive drive = {
        .provider = provider, .actuator = provider->actuator, .ctx = ctx, .key = key};
    const bool succeeded = run(&drive, err);
    *again_after = succeeded ? drive.again_after : drive.actuator->requeue_after;
    return succeeded;
}
