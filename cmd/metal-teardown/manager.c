#include "cmd/metal-teardown/internal.h"

#include "actuator/ages.h"
#include "actuator/report.h"
#include "base/file.h"
#include "controller/controller.h"
#include "controller/server.h"
#include "providers/registry.h"

#define SYNC_POLL 20

struct manager {
    struct readiness readiness;
    struct actuator actuator;
    struct worker_gate gate;
    struct wiring wiring;
    struct policy_checker *policies;
};

/* A standby is ready too, or a rolling update would never end. */
static bool is_ready(struct readiness *readiness, struct error *err)
{
    const struct manager *manager = CONTAINER_OF(readiness, struct manager, readiness);
    FOR_EACH (provider, manager->actuator.providers)
        if (!(*provider)->type->has_synced(*provider, err))
            return false;
    return true;
}

static bool check_ca_file(const char *path, struct error *err)
{
    SCOPED_ARENA(arena);
    const char *pem = NULL;
    if (text_is_empty(path))
        return true;
    if (!file_read(arena, path, (size_t)16 << 20, &pem, err))
        return WRAP(err, "--metal-ca-file");
    return text_contains(pem, "CERTIFICATE-----") ||
           FAIL(err, ERROR_INVALID, "--metal-ca-file: %s holds no PEM certificate", path);
}

static bool set_up_actuator(struct arena *arena, const struct options *options,
                            struct actuator *actuator, struct error *err)
{
    report_declare_metrics();
    *actuator = (struct actuator){.endpoints = metal_endpoints_new(arena),
                                  .locks = resource_locks_new(arena),
                                  .waits = waits_new(arena),
                                  .standstills = standstills_new(arena, options->requeue_after),
                                  .metal_ca_file = options->metal_ca_file,
                                  .metal_timeout = options->metal_timeout,
                                  .requeue_after = options->requeue_after,
                                  .dry_run = options->dry_run};
    const struct kube_client_options access = {
        .kubeconfig = options->kubeconfig, .user_agent = "metal-teardown/" METAL_TEARDOWN_VERSION};
    return check_ca_file(options->metal_ca_file, err) &&
           kube_client_open(arena, access, &actuator->kube, err);
}

static bool add_provider(const struct wiring *wiring, const struct provider_type *type,
                         struct error *err)
{
    struct actuator *actuator = wiring->actuator;
    const struct provider_options options = {.workers = (int)wiring->options->workers,
                                             .namespace = wiring->namespace,
                                             .ignore_operation_annotation =
                                                 wiring->options->ignore_operation_annotation,
                                             .lease = wiring->lease};
    if (type->needs_own_access &&
        !metal_access_from_environment(wiring->arena, &actuator->own_access, err))
        return false;
    if (type->needs_own_access && text_is_empty(actuator->own_access.endpoint))
        return FAIL(
            err, ERROR_INVALID,
            "it needs METAL_API_URL with METAL_API_HMAC or METAL_API_TOKEN in the environment");
    const struct context ctx = {.arena = wiring->arena, .clock = &system_clock};
    struct provider *provider = type->create(wiring->arena, actuator, &options);
    VECTOR_PUSH(wiring->arena, actuator->providers, provider);
    return type->prepare == NULL || type->prepare(provider, &ctx, err);
}

/* Losing the lease triggers `stop`. */
static bool wire(struct manager *manager, struct arena *arena, const struct options *options,
                 struct cancellation *stop, struct error *err)
{
    struct kube_client *kube = manager->actuator.kube;
    struct wiring wiring = {
        .arena = arena,
        .options = options,
        .namespace = text_or(options->namespace, kube_client_namespace(kube)),
        .actuator = &manager->actuator,
    };
    const struct leader_options election = {
        .namespace = text_or(options->lease_namespace, wiring.namespace),
        .name = options->lease_name,
        .timing = options->lease_timing,
        .on_loss = stop,
    };
    manager->gate.actuator = &manager->actuator;
    if (options->leader_election && !options->dry_run) {
        manager->gate.leader = leader_new(arena, kube, election);
        wiring.lease = leader_gate(manager->gate.leader);
    }
    const struct provider_types types = registry_all();
    FOR_EACH (type, types)
        if (strings_contain(options->controllers, (*type)->name) &&
            !add_provider(&wiring, *type, err))
            return WRAP(err, "controller %s", (*type)->name);
    records_wire(&wiring);
    if (strings_contain(options->controllers, COLLECTOR) && !collector_wire(&wiring, err))
        return WRAP(err, "controller " COLLECTOR);
    ages_expose(arena, manager->actuator.providers);
    manager->policies = policy_checker_new(&wiring);
    manager->wiring = wiring;
    return true;
}

/* False if cancelled first. A process that cannot fill its caches leaves the lease to others. */
static bool await_turn(struct manager *manager, const struct context *ctx)
{
    struct error not_ready;
    while (!is_ready(&manager->readiness, &not_ready))
        if (!context_sleep(ctx, SYNC_POLL))
            return false;
    return manager->gate.leader == NULL || leader_acquire(manager->gate.leader, ctx);
}

static bool run(struct manager *manager, const struct context *parent, struct error *err)
{
    struct context ctx = *parent;
    ctx.gate = worker_gate_interface(&manager->gate);
    FOR_EACH (provider, manager->actuator.providers)
        (*provider)->type->watch(*provider, &ctx);
    if (await_turn(manager, &ctx)) {
        informer_start(manager->wiring.records, &ctx);
        FOR_EACH (provider, manager->actuator.providers)
            (*provider)->type->work(*provider, &ctx);
        FOR_EACH (ticker, manager->wiring.tickers)
            controller_start(*ticker, &ctx);
        policy_checker_start(manager->policies, &ctx);
    }
    while (context_sleep(&ctx, HOURS(1)))
        continue;
    LOG_INFO("stopping");
    FOR_EACH (provider, manager->actuator.providers)
        (*provider)->type->stop(*provider);
    FOR_EACH (ticker, manager->wiring.tickers)
        controller_stop(*ticker);
    informer_stop(manager->wiring.records);
    policy_checker_stop(manager->policies);
    return manager->gate.leader == NULL || leader_resign(manager->gate.leader, &ctx, err);
}

bool manager_run(const struct context *ctx, const struct options *options, struct error *err)
{
    SCOPED_ARENA(arena);
    struct manager *manager = ARENA_NEW(arena, struct manager);
    manager->readiness.is_ready = is_ready;
    if (!set_up_actuator(arena, options, &manager->actuator, err) ||
        !wire(manager, arena, options, ctx->cancellation, err) ||
        !metrics_server_start(arena, options->metrics_address, err) ||
        !probe_server_start(arena, options->health_address, &manager->readiness, err))
        return false;

    LOG_INFO("starting", {"version", METAL_TEARDOWN_VERSION},
             {"server", kube_client_server(manager->actuator.kube)},
             {"controllers", strings_join(arena, options->controllers, ",")});
    if (options->dry_run)
        LOG_INFO("this is a dry run; nothing will be written");
    if (!run(manager, ctx, err))
        return false;
    LOG_INFO("stopped");
    return true;
}
