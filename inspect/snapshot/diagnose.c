#include "inspect/snapshot/snapshot.h"

#include <string.h>

#include "kubeclient/object.h"

struct inquiry {
    const struct site *site;
    const struct cluster *cluster;
    struct snapshot *snapshot;
    struct arena *arena;
    const char *path;  /* of the source object, for a blocker's resource */
    const char *label; /* and for its message */
};

static void add_blocker(const struct inquiry *inquiry, enum cause cause, const char *holder,
                        const char *message, millis since)
{
    VECTOR_PUSH(inquiry->arena, inquiry->snapshot->outside_blockers,
                (struct blocker){cause, inquiry->path, holder, message, since});
}

static void add_unread(const struct inquiry *inquiry, const char *question, const struct error *err)
{
    strings_add(inquiry->arena, &inquiry->snapshot->unread,
                text_format(inquiry->arena, "cannot tell %s: %s", question, err->message));
}

/* What follows `opening` in `text`, up to `closing`. NULL if `opening` is not there. */
static const char *text_between(struct arena *arena, const char *text, const char *opening,
                                const char *closing)
{
    const char *start = strstr(text, opening);
    if (start == NULL)
        return NULL;
    start += strlen(opening);
    return text_slice(arena, start, strcspn(start, closing));
}

static void find_foreign_finalizers(const struct inquiry *inquiry)
{
    const struct cluster *cluster = inquiry->cluster;
    const struct provider_type *type = registry_find(cluster->source.resource->kind);
    const struct strings finalizers =
        json_strings(inquiry->arena, cluster->source.object, "metadata.finalizers");
    FOR_EACH (finalizer, finalizers)
        if (!text_equal(*finalizer, cluster->source.finalizer) &&
            (type == NULL || !text_equal(*finalizer, type->manager_finalizer)))
            add_blocker(inquiry, CAUSE_FOREIGN_FINALIZER, *finalizer,
                        text_format(inquiry->arena, "%s waits for finalizer %s, which is not ours",
                                    inquiry->label, *finalizer),
                        cluster->source.deleted_at);
}

/* The API server names the webhook or policy only in its message, and passes on whatever status
 * that chose. */
static const char *refusing_admission(struct arena *arena, const char *message)
{
    const char *name = text_between(arena, message, "admission webhook \"", "\"");
    name = text_or(name, text_between(arena, message, "failed calling webhook \"", "\""));
    return text_or(name, text_between(arena, message, "ValidatingAdmissionPolicy '", "'"));
}

static void find_refusing_admission(const struct inquiry *inquiry)
{
    const struct cluster *cluster = inquiry->cluster;
    struct error err;
    if (kube_rehearse_finalizer_removal(inquiry->site->ctx, inquiry->site->actuator.kube,
                                        cluster->source.resource, cluster->source.object,
                                        cluster->source.finalizer, &err))
        return;
    const char *name = refusing_admission(inquiry->arena, err.message);
    if (name != NULL)
        add_blocker(inquiry, CAUSE_ADMISSION_REFUSED, name,
                    text_format(inquiry->arena, "our finalizer cannot be removed: %s", err.message),
                    0);
    else if (err.kind != ERROR_NOT_FOUND)
        add_unread(inquiry, "whether admission lets our finalizer go", &err);
}

static void find_absent_controller(const struct inquiry *inquiry)
{
    struct arena *arena = inquiry->arena;
    const struct controller_lease found = site_find_lease(inquiry->site);
    if (found.presence == CONTROLLER_UNKNOWN)
        add_unread(inquiry, "whether a controller runs", &found.trouble);
    if (found.presence != CONTROLLER_ABSENT)
        return;
    const char *lease = text_is_empty(found.namespace)
                            ? found.name
                            : text_format(arena, "%s/%s", found.namespace, found.name);
    const char *why = "it does not exist";
    if (found.lease.exists)
        why = text_is_empty(found.lease.holder)
                  ? "it was given up"
                  : text_format(arena, "%s has stopped renewing it", found.lease.holder);
    add_blocker(inquiry, CAUSE_NO_CONTROLLER, lease,
                text_format(arena, "no controller holds lease %s: %s", lease, why),
                found.lease.renewed - found.lease.renewed % SECONDS(1));
}

/* Whether another controller is in charge. */
static bool find_rival(const struct inquiry *inquiry, struct provider *provider)
{
    const char *pod = site_find_rival(inquiry->site, provider, &inquiry->snapshot->unread);
    if (pod != NULL)
        VECTOR_PUSH(inquiry->arena, inquiry->snapshot->outside_blockers,
                    provider->type->describe_rival(inquiry->site->ctx, inquiry->cluster, pod));
    return pod != NULL;
}

void snapshot_diagnose(const struct site *site, struct provider *provider,
                       const struct cluster *cluster, struct snapshot *snapshot)
{
    struct arena *arena = site->ctx->arena;
    const struct inquiry inquiry = {
        site,
        cluster,
        snapshot,
        arena,
        resource_path(arena, cluster->source.resource, kube_namespace(cluster->source.object),
                      kube_name(cluster->source.object)),
        text_format(arena, "%s %s", cluster->source.resource->kind, snapshot->key),
    };
    /* A move pauses what it moves. */
    FOR_EACH (hold, cluster->holds)
        if (cluster->standing != STANDING_MOVING || hold->cause != CAUSE_PAUSED)
            VECTOR_PUSH(arena, snapshot->outside_blockers, *hold);
    if (cluster->source.deleted_at != 0)
        find_foreign_finalizers(&inquiry);
    if (cluster->standing == STANDING_AWAITED && !find_rival(&inquiry, provider) &&
        frozen_steps_next(snapshot->survey.state.steps, STEP_PRE_DELETE) != NULL)
        find_absent_controller(&inquiry);
    const bool waits_for_us =
        kube_has_finalizer(cluster->source.object, cluster->source.finalizer) &&
        (cluster->source.deleted_at != 0 || cluster->standing == STANDING_MOVING);
    if (!waits_for_us)
        return;
    find_refusing_admission(&inquiry);
    if (!find_rival(&inquiry, provider))
        find_absent_controller(&inquiry);
}
