#include "intervene/takeover.h"

/* Beyond the lease's own duration, for which a silent holder has to be watched. */
#define EXTRA_PATIENCE SECONDS(5)

/* A new Lease in the wrong namespace would keep nobody out. */
static bool check_not_elsewhere(const struct site *site, const struct controller_lease *given,
                                struct error *err)
{
    struct site anywhere = *site;
    anywhere.options.lease_namespace = NULL;
    const struct controller_lease found = site_find_lease(&anywhere);
    return found.presence != CONTROLLER_ACTIVE || text_equal(found.namespace, given->namespace) ||
           FAIL(err, ERROR_INVALID, "%s holds the lease %s in namespace %s, not in %s",
                found.lease.holder, found.name, found.namespace, given->namespace);
}

static bool locate_lease(const struct site *site, struct controller_lease *found, struct error *err)
{
    *found = site_find_lease(site);
    if (text_is_empty(found->namespace))
        return FAIL(err, ERROR_INVALID,
                    "cannot find the controller's lease (%s); name the controller's namespace with "
                    "--leader-election-namespace",
                    found->presence == CONTROLLER_UNKNOWN ? found->trouble.message
                                                          : "no namespace has one");
    return text_is_empty(site->options.lease_namespace) || check_not_elsewhere(site, found, err);
}

static bool check_no_rival(const struct site *site, struct error *err)
{
    FOR_EACH (provider, site->actuator.providers)
        if ((*provider)->type->check_no_rival != NULL &&
            !(*provider)->type->check_no_rival(*provider, site->ctx, &(const char *){NULL}, err))
            return FAIL(err, ERROR_REFUSED, "another controller may be acting: %s", err->message);
    return true;
}

bool takeover_check(const struct site *site, struct error *err)
{
    struct controller_lease found;
    return locate_lease(site, &found, err) && check_no_rival(site, err);
}

/* A question may have stood for long, and a cluster that arrived meanwhile may use a network. */
static bool reload_providers(const struct site *site, struct error *err)
{
    FOR_EACH (provider, site->actuator.providers)
        if (!(*provider)->type->load(*provider, site->ctx, err))
            return false;
    return true;
}

bool takeover_begin(const struct deletion *deletion, struct leader **leader, struct error *err)
{
    const struct site *site = deletion->site;
    const struct context *ctx = site->ctx;
    struct controller_lease found;
    if (!locate_lease(site, &found, err))
        return false;
    const struct leader_options options = {.namespace = found.namespace,
                                           .name = found.name,
                                           .role = "kubectl-teardown",
                                           .timing = LEADER_DEFAULT_TIMING};
    const millis duration =
        found.lease.duration > 0 ? found.lease.duration : options.timing.lease_duration;
    if (!text_is_empty(found.lease.holder))
        deletion->listener->wait(
            text_format(ctx->arena, "Watching for up to %s whether %s still renews the lease",
                        duration_format(ctx->arena, duration), found.lease.holder));
    *leader = leader_new(ctx->arena, site->actuator.kube, options);
    if (!leader_try_acquire(*leader, ctx, duration + EXTRA_PATIENCE, err))
        return WRAP(err,
                    err->kind == ERROR_CONFLICT ? "a controller is active" : "taking the lease");
    if (check_no_rival(site, err) && reload_providers(site, err))
        return true;
    takeover_end(deletion, *leader);
    return false;
}

void takeover_end(const struct deletion *deletion, struct leader *leader)
{
    struct error loss;
    if (!leader_resign(leader, deletion->site->ctx, &loss))
        deletion->listener->warn(STRINGS(loss.message));
}
