/* How the controller reaches metal-api, and that credentials go nowhere else. */
#include "base/format/base64.h"
#include "tests/support/harness.h"

#define TOKEN "token-of-the-shoot"
#define WITH_TOKEN "{metalAPIKey: " TOKEN "}"

static void a_bearer_token_is_enough(struct world *world)
{
    mock_set_token(world->mock, TOKEN, MOCK_ROLE_EDIT);
    struct shoot *shoot = NEW_SHOOT(world, "alpha", .credentials = WITH_TOKEN);
    start_controller(world, "");

    delete_shoot(shoot);

    await_torn_down(shoot);
}

static void the_hmac_key_wins_over_a_token(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(
        world, "alpha", .credentials = "{metalAPIKey: revoked, metalAPIHMac: " MOCK_ADMIN_KEY "}");
    start_controller(world, "");

    delete_shoot(shoot);

    await_torn_down(shoot);
}

static void the_base_path_of_the_endpoint_is_kept(struct world *world)
{
    mock_set_base_path(world->mock, "/api/metal");
    const char *url = serve_metal(world, world->mock, SERVE_HTTP);
    struct shoot *plain = NEW_SHOOT(world, "alpha", .endpoint = url);
    struct shoot *slashed = NEW_SHOOT(world, "beta", .endpoint = TEXT(world, "%s/", url));
    start_controller(world, "");

    delete_shoot(plain);
    delete_shoot(slashed);

    await_torn_down(plain);
    await_torn_down(slashed);
}

static void https_works_with_the_given_ca(struct world *world)
{
    world->metal_url = serve_metal(world, world->mock, SERVE_HTTPS);
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    start_controller(world, TEXT(world, "--metal-ca-file %s", cluster_file(world, "ca.crt")));

    delete_shoot(shoot);

    await_torn_down(shoot);
}

static void an_untrusted_server_gets_no_request(struct world *world)
{
    world->metal_url = serve_metal(world, world->mock, SERVE_HTTPS);
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    start_controller(world, "");

    delete_shoot(shoot);

    await_stuck(shoot, NO_CODE, "certificate");
    assert_int_equal(mock_read_stats(world->mock).requests, 0);
}

static void a_corrected_secret_is_read_at_the_next_attempt(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha", .credentials = "{metalAPIHMac: outdated}");
    start_controller(world, QUICK_RETRY);
    delete_shoot(shoot);
    await_stuck(shoot, "ERR_INFRA_UNAUTHENTICATED", "Wrong HMAC");
    assert_lost_nothing(shoot);

    patch_object(world, shoot->secret, "{stringData: {metalAPIHMac: " MOCK_ADMIN_KEY "}}");

    await_torn_down(shoot);
}

static void a_weak_role_is_unauthorized(struct world *world)
{
    mock_set_token(world->mock, TOKEN, MOCK_ROLE_VIEW);
    struct shoot *shoot = NEW_SHOOT(world, "alpha", .credentials = WITH_TOKEN);
    start_controller(world, "");

    delete_shoot(shoot);

    await_stuck(shoot, "ERR_INFRA_UNAUTHORIZED", shoot->address);
    assert_true(has_ip(world, shoot->address));
}

static void clock_skew_does_not_fail_the_shoot_for_good(struct world *world)
{
    merge_metal(world, "clock_ahead: 10m");
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    start_controller(world, "");

    delete_shoot(shoot);

    await_stuck(shoot, NO_CODE, "too old");
    assert_lost_nothing(shoot);
}

static void assert_hidden(struct controller_process *controller, const json *object,
                          const char *credential)
{
    struct arena *arena = controller->world->arena;
    const char *shown =
        text_format(arena, "%s%s", json_print(arena, object), controller_log(controller));
    assert_lacks(shown, credential);
    assert_lacks(shown, base64_encode(arena, credential));
}

static void a_credential_that_the_server_echoes_is_not_repeated(struct world *world)
{
    mock_set_token(world->mock, TOKEN, MOCK_ROLE_EDIT);
    struct shoot *bearer = NEW_SHOOT(world, "alpha", .credentials = WITH_TOKEN);
    struct shoot *hmac = NEW_SHOOT(world, "beta");
    ADD_FAULT(world, .body_contains = bearer->id, .status = 500,
              .body = "{\"statuscode\":500,\"message\":\"choked on Bearer " TOKEN "\"}");
    ADD_FAULT(world, .path = "/v1/ip/free/", .status = 422,
              .body = "{\"statuscode\":422,\"message\":\"choked on " MOCK_ADMIN_KEY "\"}");
    struct controller_process *controller = start_controller(world, "");

    delete_shoot(bearer);
    delete_shoot(hmac);

    const json *with_token = await_stuck(bearer, NO_CODE, "choked on");
    const json *with_key = await_stuck(hmac, NO_CODE, "choked on");
    stop_controller(controller);
    assert_hidden(controller, with_token, TOKEN);
    assert_hidden(controller, with_key, MOCK_ADMIN_KEY);
}

static void a_password_in_the_endpoint_is_not_repeated(struct world *world)
{
    const char *url = text_replace(world->arena, world->metal_url, "://", "://user:hunter2@");
    struct shoot *shoot = NEW_SHOOT(world, "alpha", .endpoint = url);
    struct controller_process *controller = start_controller(world, "");

    delete_shoot(shoot);

    const json *stuck = await_stuck(shoot, "ERR_CONFIGURATION_PROBLEM", "endpoint");
    stop_controller(controller);
    assert_hidden(controller, stuck, "hunter2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_bearer_token_is_enough),
        WORLD_TEST(the_hmac_key_wins_over_a_token),
        WORLD_TEST(the_base_path_of_the_endpoint_is_kept),
        WORLD_TEST(https_works_with_the_given_ca),
        WORLD_TEST(an_untrusted_server_gets_no_request),
        WORLD_TEST(a_corrected_secret_is_read_at_the_next_attempt),
        WORLD_TEST(a_weak_role_is_unauthorized),
        WORLD_TEST(clock_skew_does_not_fail_the_shoot_for_good),
        WORLD_TEST(a_credential_that_the_server_echoes_is_not_repeated),
        WORLD_TEST(a_password_in_the_endpoint_is_not_repeated),
    };
    return RUN_WORLD_TESTS(tests);
}
