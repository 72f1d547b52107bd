#include "collector/janitor.h"

#include "actuator/reconcile.h"
#include "base/metrics.h"

static struct metric abandoned_records = {
    .name = "metal_teardown_abandoned_records",
    .help = "Abandoned Teardown records that are neither closed nor dismissed.",
    .type = METRIC_GAUGE,
};

void janitor_declare(void)
{
    metric_add(&abandoned_records, NO_LABELS, 0);
}

static bool has_expired(millis ended_at, millis created, millis oldest)
{
    return (ended_at != 0 ? ended_at : created) < oldest;
}

static bool may_need_tending(const struct note *note, millis oldest)
{
    return !phase_has_ended(note->phase) || note->holds_secret ||
           (note->phase == PHASE_DONE && has_expired(note->ended_at, note->created, oldest) &&
            note->extras->restored.count == 0);
}

static bool tend(const struct actuator *actuator, const struct context *parent, const char *name,
                 millis oldest, struct error *err)
{
    SCOPED_CONTEXT(ctx, parent);
    const json *object = NULL;
    if (!kube_get(&ctx, actuator->kube, KUBE_REF(&teardown_records, NULL, name), &object, err))
        return false;
    struct record record = record_decode(ctx.arena, object);
    /* An ended record is written without its Secrets, but an older controller kept them. */
    if (phase_has_ended(record.state.phase) && status_holds_secret(&record.state) &&
        !record_update(&ctx, actuator->kube, &record, err))
        return false;
    struct provider *provider = providers_find(actuator->providers, record.target.source.kind);
    if (record.state.phase != PHASE_DONE)
        return provider == NULL || teardown_close_if_stripped(provider, &ctx, &record, err);
    return !has_expired(record.state.ended_at, record.created, oldest) ||
           record_restored(ctx.arena, &record).count > 0 ||
           kube_delete(
               &ctx, actuator->kube, KUBE_REF(&teardown_records, NULL, record.name),
               (struct kube_delete_options){.uid = record.uid, .resource_version = record.version},
               err);
}

bool janitor_pass(const struct actuator *actuator, struct informer *watch,
                  const struct context *ctx, millis ttl, struct error *err)
{
    struct notes notes = {0};
    const bool is_whole = notes_take(watch, ctx, actuator->kube, &notes, err);
    const millis oldest = context_wall(ctx) - ttl;
    bool failed = !is_whole;
    size_t abandoned = 0;
    struct error trouble;
    FOR_EACH (note, notes) {
        abandoned += (*note)->needs_follow_up;
        /* A record that changed or went meanwhile is looked at again in the next pass. */
        if (!may_need_tending(*note, oldest) ||
            tend(actuator, ctx, (*note)->summary.key, oldest, &trouble) ||
            trouble.kind == ERROR_CONFLICT || trouble.kind == ERROR_NOT_FOUND)
            continue;
        *err = trouble;
        failed = true;
    }
    if (is_whole)
        metric_set(&abandoned_records, NO_LABELS, (double)abandoned);
    return !failed;
}
