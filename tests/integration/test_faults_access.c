/* Credentials that change under a running controller, and clients that crowd its probes. */
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/net/http.h"
#include "tests/support/fault_bench.h"

/* A token of the chart's ServiceAccount that is valid while the Secret `anchor` exists. */
static const char *bound_token(struct world *world, const char *anchor)
{
    apply_objects(world,
                  TEXT(world, "{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: %s}}",
                       anchor, CHART_NAMESPACE));
    struct outcome kubectl = run_kubectl(
        world, STRINGS("--namespace", CHART_NAMESPACE, "create", "token", "metal-teardown",
                       "--bound-object-kind=Secret", "--bound-object-name", anchor));
    assert_int_equal(kubectl.status, 0);
    return text_trim(world->arena, kubectl.output);
}

static bool is_refused(struct world *world, struct kube_client *client, const struct shoot *shoot)
{
    SCOPED_CONTEXT(ctx, &world->ctx);
    const json *object = NULL;
    struct error err = {0};
    return !kube_get(&ctx, client, shoot->infrastructure, &object, &err) && err.http_status == 401;
}

static void a_rotated_token_is_used_once_the_old_one_is_revoked(struct world *world)
{
    struct estate estate = new_estate(NEW_SHOOT(world, "neighbour"), "alpha");
    const char *server = api_server_url(world);
    const char *old = bound_token(world, "old"), *fresh = bound_token(world, "fresh");
    const char *file = write_scratch_file(world, old);
    const char *kubeconfig = write_kubeconfig(world, server, TEXT(world, "{tokenFile: %s}", file));
    struct kube_client_options with_old = {
        .kubeconfig = write_kubeconfig(world, server, TEXT(world, "{token: %s}", old)),
        .user_agent = "integration-test"};
    struct kube_client *witness = NULL;
    MUST(kube_client_open(world->arena, with_old, &witness, &err));
    struct controller_process *controller =
        start_controller(world, TEXT(world, "--kubeconfig=%s", kubeconfig));
    assert_false(is_refused(world, witness, estate.shoot));

    assert_int_equal(rename(write_scratch_file(world, fresh), file), 0);
    delete_object(world, KUBE_REF(&kube_secrets, CHART_NAMESPACE, "old"));
    /* The API server remembers a good token for ten seconds. */
    EVENTUALLY(is_refused(world, witness, estate.shoot));
    delete_shoot(estate.shoot);

    await_estate_released(&estate);
    assert_lacks(controller_log(controller), old);
    assert_lacks(controller_log(controller), fresh);
}

static void a_metal_key_rotated_in_the_middle_of_a_teardown_is_picked_up(struct world *world)
{
    struct estate estate = new_estate(NEW_SHOOT(world, "neighbour"), "alpha");
    int hold = ADD_FAULT(world, .path = "/v1/ip/free/", .effect = MOCK_HOLD, .after = true);
    start_controller(world, QUICK_RETRY);
    delete_shoot(estate.shoot);
    EVENTUALLY(mock_fault_hits(world->mock, hold) > 0);

    mock_set_key(world->mock, MOCK_ROLE_ADMIN, "rotated-key");
    mock_remove_fault(world->mock, hold);
    await_stuck(estate.shoot, "ERR_INFRA_UNAUTHENTICATED", "Wrong HMAC");
    assert_true(has_network(world, estate.shoot->network));
    patch_object(world, estate.shoot->secret, "{stringData: {metalAPIHMac: rotated-key}}");

    await_estate_released(&estate);
}

/* The timeout is shorter than the server's for idle clients, which so cannot rescue the probe. */
static void assert_healthy(const struct controller_process *controller)
{
    SCOPED_CONTEXT(ctx, &controller->world->ctx);
    struct http_request request = {
        .url = text_format(ctx.arena, "http://%s/healthz", controller->health_address),
        .timeout = SECONDS(8),
    };
    struct http_exchange *exchange = NULL;
    MUST(http_send(&ctx, &request, &exchange, &err));
    assert_int_equal(exchange->status, 200);
}

static void hundreds_of_slow_and_idle_clients_starve_no_probe_and_no_teardown(struct world *world)
{
    static const char unfinished[] = "GET /healthz HTTP/1.1\r\nHost: a\r\nX-Slow: ";
    struct estate estate = new_estate(NEW_SHOOT(world, "neighbour"), "alpha");
    struct controller_process *controller = start_controller(world, "");

    int clients[500];
    for (size_t i = 0; i < COUNT_OF(clients); i++) {
        clients[i] = connect_loopback(controller->health_address);
        assert_true(clients[i] >= 0);
        if (i % 2 == 0)
            send(clients[i], unfinished, sizeof(unfinished) - 1, MSG_NOSIGNAL);
        if (i % 50 != 49)
            continue;
        for (size_t slow = 0; slow < i; slow += 2)
            send(clients[slow], "a", 1, MSG_NOSIGNAL);
        assert_healthy(controller);
    }
    delete_shoot(estate.shoot);

    await_estate_released(&estate);
    assert_int_equal(probe(controller, "/readyz"), 200);
    stop_controller(controller);
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        close(clients[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_rotated_token_is_used_once_the_old_one_is_revoked),
        WORLD_TEST(a_metal_key_rotated_in_the_middle_of_a_teardown_is_picked_up),
        WORLD_TEST(hundreds_of_slow_and_idle_clients_starve_no_probe_and_no_teardown),
    };
    return RUN_WORLD_TESTS(tests);
}
