#include "tests/support/world.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "actuator/record/record.h"
#include "base/net/http.h"
#include "kubeclient/list.h"
#include "policy/orphans/rule.h"
#include "policy/policy.h"
#include "tests/support/capi.h"
#include "tests/support/metal.h"
#include "tests/support/objects.h"

#define SHOWN_REQUESTS 40

static const struct kube_resource leases = {"coordination.k8s.io/v1", "Lease", "leases", true};
static const struct kube_resource events = {"v1", "Event", "events", true};
static const struct kube_resource firewall_deployments = {
    "firewall.metal-stack.io/v2", "FirewallDeployment", "firewalldeployments", true};

/* Namespaces stay: with no controller manager, a deleted one would terminate for ever. */
static const struct kube_resource *const cleared_kinds[] = {
    &mutating_webhook_objects, /* first, since they may refuse the other deletions */
    &validating_webhook_objects,
    &infrastructure_objects,
    &cluster_objects,
    &metal_stack_cluster_objects,
    &capi_cluster_objects,
    &firewall_deployments,
    &kube_secrets,
    &teardown_policies,
    &teardown_records,
    &orphan_rules,
    &leases,
    &kube_pods,
    &events,
};

const char *cluster_file(struct world *world, const char *name)
{
    return TEXT(world, "%s/%s", required_env("TEST_CLUSTER"), name);
}

static void remove_file(void *path)
{
    unlink(path);
}

const char *write_scratch_file(struct world *world, const char *text)
{
    char *path = TEXT(world, "%s/scratch-XXXXXX", required_env("TEST_CLUSTER"));
    int file = mkstemp(path);
    assert_true(file >= 0);
    arena_adopt(world->arena, path, remove_file);
    int written = dprintf(file, "%s", text);
    close(file);
    assert_true(written >= 0);
    return path;
}

const char *kubeconfig_of(struct world *world, const char *user)
{
    return write_scratch_file(
        world,
        TEXT(world,
             "current-context: x\n"
             "contexts: [{name: x, context: &x {cluster: c, user: u}}, {name: y, context: *x}]\n"
             "clusters: [{name: c, cluster: {server: '%s', certificate-authority: '%s'}}]\n"
             "users: [{name: u, user: {%s}}]\n",
             kube_client_server(world->admin), cluster_file(world, "ca.crt"), user));
}

struct outcome run_kubectl(struct world *world, struct strings arguments)
{
    struct command kubectl = {
        .path = TEXT(world, "%s/kubectl", required_env("KUBEBUILDER_ASSETS")),
        .arguments = strings_copy(world->arena,
                                  STRINGS("--kubeconfig", cluster_file(world, "kubeconfig"),
                                          "--cache-dir", cluster_file(world, "kubectl-cache"))),
    };
    FOR_EACH (argument, arguments)
        VECTOR_PUSH(world->arena, kubectl.arguments, *argument);
    return process_run(world->arena, kubectl);
}

/* A deleted pod that has a node waits for a kubelet, and there is none. */
static void remove_terminating_pods(struct world *world)
{
    struct kube_query query = {.resource = &kube_pods, .metadata_only = true};
    struct kube_listing *listing = kube_list(&world->ctx, world->admin, query);
    bool found = false;
    while (kube_list_next(listing) != NULL)
        found = true;
    MUST(kube_list_finish(listing, &err));
    if (!found)
        return;
    struct outcome kubectl =
        run_kubectl(world, STRINGS("delete", "pods", "--all", "--all-namespaces", "--force"));
    if (kubectl.status != 0)
        FAIL_TEST("%s", kubectl.errors);
}

void world_program_init(void)
{
    http_global_init();
    /* Keeps cmocka's lines in order with what goes to standard error. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (!text_is_empty(getenv("TEST_FILTER")))
        cmocka_set_test_filter(getenv("TEST_FILTER"));
}

int world_setup(void **state)
{
    struct world_test *test = *state;
    struct arena *arena = arena_new();
    struct world *world = test->world = ARENA_NEW(arena, struct world);
    *world = (struct world){.arena = arena, .ctx = context_new(arena), .mock = mock_new(arena)};

    struct kube_client_options admin = {.kubeconfig = cluster_file(world, "kubeconfig"),
                                        .user_agent = "integration-test"};
    MUST(kube_client_open(arena, admin, &world->admin, &err));
    for (size_t i = 0; i < COUNT_OF(cleared_kinds); i++)
        clear_objects(world, cleared_kinds[i]);
    remove_terminating_pods(world);
    install_chart_once(world);

    add_public_network(world);
    world->metal_url = serve_metal(world, world->mock, SERVE_HTTP);
    return 0;
}

void world_run(void **state)
{
    struct world_test *test = *state;
    test->run(test->world);
    FOR_EACH (controller, test->world->controllers)
        if (!(*controller)->ended)
            stop_controller(*controller);
    test->world->passed = true;
}

static void print_evidence(struct world *world)
{
    FOR_EACH (controller, world->controllers)
        fprintf(stderr, "--- controller log\n%s", controller_log(*controller));
    struct mock_log log = mock_read_log(world->mock, world->arena);
    fprintf(stderr, "--- the last of %zu requests to metal-api\n", log.count);
    for (size_t i = log.count > SHOWN_REQUESTS ? log.count - SHOWN_REQUESTS : 0; i < log.count; i++)
        fprintf(stderr, "%d %s %s %s\n", log.items[i].status, log.items[i].method,
                log.items[i].path, log.items[i].body);
}

int world_teardown(void **state)
{
    struct world_test *test = *state;
    if (!test->world->passed)
        print_evidence(test->world);
    arena_unref(test->world->arena);
    return 0;
}
