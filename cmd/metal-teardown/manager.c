#include "cmd/metal-teardown/manager.h"

#include "base/file.h"
#include "controller/server.h"
#include "providers/gardener/gardener.h"

#define SYNC_POLL 20

struct manager {
    struct readiness readiness;
    struct actuator actuator;
    struct gardener *gardener;
};

static bool is_ready(struct readiness *readiness, struct error *err)
{
    return gardener_has_synced(CONTAINER_OF(readiness, struct manager, readiness)->gardener, err);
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

bool manager_run(const struct context *ctx, const struct options *options, struct error *err)
{
    SCOPED_ARENA(arena);
    struct manager *manager = ARENA_NEW(arena, struct manager);
    struct actuator *actuator = &manager->actuator;
    manager->readiness.is_ready = is_ready;
    *actuator = (struct actuator){.endpoints = metal_endpoints_new(arena),
                                  .locks = resource_locks_new(arena),
                                  .waits = waits_new(arena),
                                  .metal_ca_file = options->metal_ca_file,
                                  .metal_timeout = options->metal_timeout,
                                  .requeue_after = options->requeue_after};
    const struct kube_client_options access = {
        .kubeconfig = options->kubeconfig, .user_agent = "metal-teardown/" METAL_TEARDOWN_VERSION};
    if (options->leader_election)
        return FAIL(err, ERROR_INVALID,
                    "this build elects no leader; run one replica with "
                    "--leader-election=false");
    if (!check_ca_file(options->metal_ca_file, err) ||
        !kube_client_open(arena, access, &actuator->kube, err))
        return false;
    manager->gardener =
        gardener_new(arena, actuator, (struct gardener_options){.workers = (int)options->workers});
    VECTOR_PUSH(arena, actuator->providers, gardener_provider(manager->gardener));
    if (!probe_server_start(arena, options->health_address, &manager->readiness, err) ||
        !metrics_server_start(arena, options->metrics_address, err))
        return false;

    LOG_INFO("starting", {"version", METAL_TEARDOWN_VERSION},
             {"server", kube_client_server(actuator->kube)});
    gardener_watch(manager->gardener, ctx);
    struct error not_ready;
    while (!is_ready(&manager->readiness, &not_ready) && context_sleep(ctx, SYNC_POLL))
        continue;
    gardener_work(manager->gardener, ctx);
    while (context_sleep(ctx, HOURS(1)))
        continue;
    gardener_stop(manager->gardener);
    LOG_INFO("stopped");
    return true;
}
