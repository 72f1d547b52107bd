#include "intervene/deletion.h"

#include "actuator/steps.h"
#include "inspect/roster.h"
#include "kubeclient/object.h"

static bool check_standing(const struct deletion *deletion, enum standing standing,
                           struct error *err)
{
    const char *key = deletion->key;
    switch (standing) {
    case STANDING_LIVE:
        return FAIL(err, ERROR_REFUSED, "%s is not being deleted", key);
    case STANDING_MOVING:
        return FAIL(err, ERROR_REFUSED,
                    "%s is not being deleted: it is moving, and keeps all it has", key);
    case STANDING_AWAITED:
        return deletion->may_be_awaited || FAIL(err, ERROR_REFUSED,
                                                "the deletion of %s has not reached its teardown "
                                                "yet; `explain` says what comes first",
                                                key);
    case STANDING_RELEASED:
        return FAIL(err, ERROR_REFUSED,
                    "the teardown of %s has already ended; `explain` says what is left", key);
    case STANDING_DELETING:
        break;
    }
    return true;
}

static bool resolve(const struct deletion *deletion, struct cluster *cluster, struct error *err)
{
    return provider_resolve(deletion->provider, deletion->site->ctx, deletion->key, cluster, err) &&
           check_standing(deletion, cluster->standing, err);
}

/* It heeds neither records nor our annotations, and ours does nothing beside it. */
static bool check_is_ours_to_do(const struct deletion *deletion, struct error *err)
{
    struct strings unread = {0};
    const char *pod = site_find_rival(deletion->site, deletion->provider, &unread);
    deletion->listener->warn(unread);
    return pod == NULL ||
           FAIL(err, ERROR_REFUSED,
                "the stock controller handles this one (pod %s), so nothing that is done here "
                "would take effect; `explain` shows its status",
                pod);
}

bool deletion_open(const struct context *ctx, const struct site_options *options, const char *name,
                   struct deletion *deletion, struct error *err)
{
    struct entry named;
    if (!site_open(ctx, options, &deletion->site, err))
        return false;
    deletion->listener->warn(deletion->site->unread);
    if (!site_find(deletion->site, name, &named, err))
        return false;
    if (named.provider == NULL)
        return FAIL(err, ERROR_NOT_FOUND, "%s is gone; `explain` shows its record", name);
    deletion->provider = named.provider;
    deletion->key = named.key;
    return check_standing(deletion, named.standing, err) &&
           resolve(deletion, &deletion->cluster, err) && check_is_ours_to_do(deletion, err);
}

bool deletion_open_for_steps(const struct context *ctx, const struct site_options *options,
                             const char *name, struct deletion *deletion, struct error *err)
{
    deletion->may_be_awaited = true;
    if (!deletion_open(ctx, options, name, deletion, err))
        return false;
    if (deletion->cluster.standing != STANDING_AWAITED)
        return true;
    const struct site *site = deletion->site;
    struct cluster cluster = deletion->cluster;
    struct record_status state = {0};
    struct store *store = NULL;
    if (!cluster_open_store(site->ctx, site->actuator.kube, &cluster, &state, &store, err))
        return false;
    /* Policies that cannot be read may hold a step. */
    deletion->may_be_awaited =
        (deletion->reloads_policies && state.steps_are_frozen) ||
        steps_freeze(site->ctx, site->actuator.kube, &cluster, &state).count > 0 ||
        frozen_steps_next(state.steps, STEP_PRE_DELETE) != NULL;
    return check_standing(deletion, STANDING_AWAITED, err);
}

bool deletion_refresh(struct deletion *deletion, struct error *err)
{
    struct cluster fresh;
    if (!resolve(deletion, &fresh, err))
        return false;
    if (!text_equal(kube_uid(fresh.source.object), kube_uid(deletion->cluster.source.object)))
        return FAIL(err, ERROR_CONFLICT, "%s has been replaced by another cluster of that name",
                    deletion->key);
    deletion->cluster = fresh;
    return true;
}

bool deletion_check_not_held(const struct deletion *deletion, struct error *err)
{
    return deletion->cluster.holds.count == 0 ||
           FAIL(err, ERROR_REFUSED, "%s is on hold: %s", deletion->key,
                blockers_summary(deletion->site->ctx->arena, deletion->cluster.holds));
}

struct survey deletion_survey(const struct deletion *deletion)
{
    const struct site *site = deletion->site;
    const struct survey survey = survey_take(&site->actuator, site->ctx, &deletion->cluster);
    deletion->listener->warn(survey.unread);
    return survey;
}

static bool annotate(struct deletion *deletion, const char *key, const char *value,
                     struct error *err)
{
    return kube_annotate(deletion->site->ctx, deletion->site->actuator.kube,
                         deletion->cluster.source.resource, &deletion->cluster.source.object, key,
                         value, err);
}

bool deletion_check_can_be_forced(const struct deletion *deletion, struct error *err)
{
    FOR_EACH (hold, deletion->cluster.holds)
        if (hold->cause != CAUSE_SHOOT_FAILED)
            return deletion_check_not_held(deletion, err);
    return true;
}

bool deletion_abandon(struct deletion *deletion, const char *reason, struct error *err)
{
    return deletion_refresh(deletion, err) && deletion_check_can_be_forced(deletion, err) &&
           annotate(deletion, ABANDON_ANNOTATION, reason, err);
}

static void warn_if_unattended(const struct deletion *deletion)
{
    const struct site *site = deletion->site;
    struct arena *arena = site->ctx->arena;
    const struct controller_lease found = site_find_lease(site);
    struct strings warnings = {0};
    FOR_EACH (hold, deletion->cluster.holds)
        strings_add(arena, &warnings, hold->message);
    if (found.presence == CONTROLLER_ABSENT && deletion->cluster.standing == STANDING_AWAITED)
        strings_add(arena, &warnings, "no controller holds the lease");
    else if (found.presence == CONTROLLER_ABSENT)
        strings_add(arena, &warnings,
                    text_format(arena, "no controller holds the lease. If none is running, use: %s",
                                plugin_command(site->ctx->arena, &site->options,
                                               STRINGS("release", deletion->key))));
    if (found.presence == CONTROLLER_UNKNOWN)
        strings_add(arena, &warnings,
                    text_format(arena, "cannot tell whether a controller is running: %s",
                                found.trouble.message));
    deletion->listener->warn(warnings);
}

bool deletion_wake_controller(struct deletion *deletion, struct error *err)
{
    const struct context *ctx = deletion->site->ctx;
    const char *request = time_format_micro(ctx->arena, context_wall(ctx));
    /* In this order, the attempt that answers the retry has seen the request for a reload. */
    if ((deletion->reloads_policies && !annotate(deletion, RELOAD_ANNOTATION, request, err)) ||
        !annotate(deletion, RETRY_ANNOTATION, request, err))
        return false;
    warn_if_unattended(deletion);
    return true;
}

bool deletion_check_reason(struct arena *arena, const char **reason, struct error *err)
{
    *reason = text_trim(arena, *reason);
    return !text_is_empty(*reason) ||
           FAIL(err, ERROR_INVALID,
                "--reason is required: the record keeps it for whoever cleans up");
}
