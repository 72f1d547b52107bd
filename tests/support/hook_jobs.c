#include "tests/support/hook_jobs.h"

#include <arpa/inet.h>
#include <string.h>

#include <microhttpd.h>

#include "base/file.h"

#define MOMENT "'2024-01-01T00:00:00Z'"
#define PEM_LIMIT 65536

const struct kube_resource hook_jobs = {"batch/v1", "Job", "jobs", true};
const struct kube_resource hook_accounts = {"v1", "ServiceAccount", "serviceaccounts", true};
static const struct kube_resource nodes = {"v1", "Node", "nodes", false};

const char *await_job(struct world *world, struct kube_ref job)
{
    const json *found;
    EVENTUALLY((found = find_object(world, job)) != NULL);
    return kube_uid(found);
}

void complete_job(struct world *world, struct kube_ref job)
{
    await_job(world, job);
    patch_status(world, job,
                 "{startTime: " MOMENT ", completionTime: " MOMENT ", succeeded: 1,"
                 " conditions: [{type: SuccessCriteriaMet, status: 'True'},"
                 " {type: Complete, status: 'True'}]}");
}

void fail_job(struct world *world, struct kube_ref job)
{
    await_job(world, job);
    patch_status(world, job,
                 "{startTime: " MOMENT ", failed: 1,"
                 " conditions: [{type: FailureTarget, status: 'True'},"
                 " {type: Failed, status: 'True', reason: BackoffLimitExceeded}]}");
}

/* NOLINTBEGIN(readability-non-const-parameter, readability-function-size): the library's type */
static enum MHD_Result serve_log(void *log, struct MHD_Connection *connection, const char *url,
                                 const char *method, const char *version, const char *body,
                                 size_t *body_size, void **state)
{
    (void)method, (void)version, (void)body, (void)body_size, (void)state;
    const bool is_ours =
        text_has_prefix(url, "/containerLogs/") && text_has_suffix(url, "/worker/main") &&
        MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "tailLines") != NULL;
    struct MHD_Response *response =
        MHD_create_response_from_buffer(is_ours ? strlen(log) : 0, log, MHD_RESPMEM_MUST_COPY);
    const enum MHD_Result queued = MHD_queue_response(connection, is_ours ? 200 : 404, response);
    MHD_destroy_response(response);
    return queued;
}
/* NOLINTEND(readability-non-const-parameter, readability-function-size) */

static void stop_kubelet(void *daemon)
{
    MHD_stop_daemon(daemon);
}

static int start_kubelet(struct world *world, const char *log)
{
    const char *certificate = NULL, *key = NULL;
    MUST(file_read(world->arena, cluster_file(world, "server.crt"), PEM_LIMIT, &certificate, &err));
    MUST(file_read(world->arena, cluster_file(world, "server.key"), PEM_LIMIT, &key, &err));
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC | MHD_USE_TLS, 0, NULL, NULL, serve_log,
        text_copy(world->arena, log), MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_HTTPS_MEM_CERT,
        certificate, MHD_OPTION_HTTPS_MEM_KEY, key, MHD_OPTION_END);
    assert_non_null(daemon);
    arena_adopt(world->arena, daemon, stop_kubelet);
    return MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
}

void add_failed_pod(struct world *world, struct kube_ref job, const char *log)
{
    apply_objects(world, "{apiVersion: v1, kind: Node, metadata: {name: hook-node}}");
    patch_status(world, KUBE_REF(&nodes, NULL, "hook-node"),
                 TEXT(world,
                      "{addresses: [{type: InternalIP, address: 127.0.0.1}],"
                      " daemonEndpoints: {kubeletEndpoint: {Port: %d}}}",
                      start_kubelet(world, log)));
    const json *labels = json_at(get_object(world, job), "spec.template.metadata.labels");
    apply_objects(world, TEXT(world,
                              "{apiVersion: v1, kind: Pod,"
                              " metadata: {name: worker, namespace: %s, labels: %s},"
                              " spec: {nodeName: hook-node, restartPolicy: Never, containers:"
                              " [{name: side, image: none}, {name: main, image: none}]}}",
                              job.namespace, json_print(world->arena, labels)));
    patch_status(world, KUBE_REF(&kube_pods, job.namespace, "worker"),
                 "{phase: Failed, containerStatuses: [{name: main, image: none,"
                 " state: {terminated: {exitCode: 1}}}]}");
}
