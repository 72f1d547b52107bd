#include "collector/janitor.h"

#include "actuator/reconcile.h"
#include "actuator/record/records.h"
#include "base/metrics.h"
#include "kubeclient/list.h"

static struct metric abandoned_records = {
    .name = "metal_teardown_abandoned_records",
    .help = "Abandoned Teardown records that are neither closed nor dismissed.",
    .type = METRIC_GAUGE,
};

void janitor_declare(void)
{
    metric_add(&abandoned_records, NO_LABELS, 0);
}

static bool tend(const struct actuator *actuator, const struct context *parent, const json *object,
                 millis ttl, size_t *abandoned, struct error *err)
{
    SCOPED_CONTEXT(ctx, parent);
    struct record record = record_decode(ctx.arena, object);
    *abandoned += status_needs_follow_up(&record.state);
    /* An ended record is written without its Secrets, but an older controller kept them. */
    if (phase_has_ended(record.state.phase) && status_holds_secret(&record.state) &&
        !record_update(&ctx, actuator->kube, &record, err))
        return false;
    struct provider *provider = providers_find(actuator->providers, record.target.source.kind);
    if (record.state.phase != PHASE_DONE)
        return provider == NULL || teardown_close_if_stripped(provider, &ctx, &record, err);
    const millis ended = record.state.ended_at != 0 ? record.state.ended_at : record.created;
    return context_wall(&ctx) - ended <= ttl || record_restored(ctx.arena, &record).count > 0 ||
           kube_delete(
               &ctx, actuator->kube, KUBE_REF(&teardown_records, NULL, record.name),
               (struct kube_delete_options){.uid = record.uid, .resource_version = record.version},
               err);
}

bool janitor_pass(const struct actuator *actuator, const struct context *ctx, millis ttl,
                  struct error *err)
{
    struct kube_listing *listing =
        kube_list(ctx, actuator->kube, (struct kube_query){.resource = &teardown_records});
    bool failed = false;
    size_t abandoned = 0;
    struct error trouble;
    for (const json *object; (object = kube_list_next(listing)) != NULL;) {
        /* A record that changed or went meanwhile is looked at again in the next pass. */
        if (tend(actuator, ctx, object, ttl, &abandoned, &trouble) ||
            trouble.kind == ERROR_CONFLICT || trouble.kind == ERROR_NOT_FOUND)
            continue;
        *err = trouble;
        failed = true;
    }
    if (kube_list_finish(listing, &trouble) || trouble.kind == ERROR_NOT_FOUND) {
        metric_set(&abandoned_records, NO_LABELS, (double)abandoned);
        return !failed;
    }
    *err = trouble;
    return false;
}
