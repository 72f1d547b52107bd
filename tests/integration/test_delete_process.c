/* The controller as a process: its flags, probes, logs and exit. */
#include <string.h>

#include "tests/support/harness.h"

static struct outcome run_controller(struct world *world, const char *arguments)
{
    struct command command = {
        .path = built_program(world->arena, "metal-teardown"),
        .arguments = text_split(world->arena, arguments, ' '),
    };
    return process_run(world->arena, command);
}

static void help_lists_the_flags(struct world *world)
{
    struct outcome help = run_controller(world, "--help");

    assert_int_equal(help.status, 0);
    struct strings flags =
        STRINGS("--kubeconfig", "--leader-election", "--health-bind-address",
                "--metrics-bind-address", "--requeue-after", "--metal-ca-file", "--metal-timeout");
    FOR_EACH (flag, flags)
        assert_contains(help.output, *flag);
}

static void version_prints_the_version(struct world *world)
{
    struct outcome version = run_controller(world, "--version");

    assert_int_equal(version.status, 0);
    assert_contains(version.output, METAL_TEARDOWN_VERSION);
}

static void a_bad_flag_is_named_and_exits_with_2(struct world *world)
{
    static const struct {
        const char *arguments, *culprit;
    } mistakes[] = {
        {"--no-such-flag", "no-such-flag"},
        {"--requeue-after=soon", "requeue-after"},
        {"--requeue-after=0s", "requeue-after"},
        {"--metal-timeout", "metal-timeout"},
        {"--leader-election=perhaps", "leader-election"},
        {"--log-level=loud", "log-level"},
        {"--infrastructure-max-concurrent-reconciles=0", "max-concurrent-reconciles"},
        {"stray", "stray"},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        struct outcome refusal = run_controller(
            world, TEXT(world, "--kubeconfig=/nonexistent %s", mistakes[i].arguments));
        assert_contains(refusal.errors, mistakes[i].culprit);
        assert_int_equal(refusal.status, 2);
    }
}

static void a_missing_file_is_named_at_the_start(struct world *world)
{
    struct strings flags = STRINGS("--kubeconfig", "--metal-ca-file");
    FOR_EACH (flag, flags) {
        struct controller_process *controller = launch_controller(
            world, TEXT(world, "%s=/nonexistent/file", *flag), (struct strings){0});
        assert_in_range(await_exit(controller), 1, 2);
        assert_contains(controller_log(controller), "/nonexistent/file");
    }
}

static void a_running_controller_is_healthy_and_ready(struct world *world)
{
    struct controller_process *controller = start_controller(world, "");

    assert_int_equal(probe(controller, "/healthz"), 200);
    assert_int_equal(probe(controller, "/readyz"), 200);
    assert_int_equal(probe(controller, "/other"), 404);
}

static void without_its_api_server_it_is_healthy_but_not_ready(struct world *world)
{
    const char *nobody = reserve_address(world->arena);
    const char *kubeconfig =
        write_scratch_file(world, TEXT(world,
                                       "current-context: a\n"
                                       "contexts: [{name: a, context: {cluster: a, user: a}}]\n"
                                       "clusters: [{name: a, cluster: {server: 'https://%s'}}]\n"
                                       "users: [{name: a, user: {token: unused}}]\n",
                                       nobody));

    struct controller_process *controller =
        launch_controller(world, TEXT(world, "--kubeconfig=%s", kubeconfig), (struct strings){0});

    EVENTUALLY(probe(controller, "/healthz") == 200);
    EVENTUALLY(text_contains(controller_log(controller), "connect"));
    assert_in_range(probe(controller, "/readyz"), 500, 599);
}

static void it_works_with_both_servers_turned_off(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    delete_shoot(shoot);

    struct controller_process *controller = launch_controller(
        world, "--health-bind-address=0 --metrics-bind-address=0", (struct strings){0});

    await_torn_down(shoot);
    assert_int_equal(probe(controller, "/healthz"), 0);
}

static void each_log_line_is_json_and_a_freed_address_is_logged(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    struct controller_process *controller = start_controller(world, "--log-level=info");
    delete_shoot(shoot);
    await_torn_down(shoot);
    stop_controller(controller);

    assert_contains(controller_log(controller), shoot->address);
    struct strings lines = text_split(world->arena, controller_log(controller), '\n');
    FOR_EACH (line, lines) {
        json *record = NULL;
        MUST(json_parse(world->arena, *line, strlen(*line), &record, &err));
        assert_true(json_is_object(record));
    }
}

static void sigterm_ends_a_request_and_the_next_process_finishes_the_job(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    int hang = ADD_FAULT(world, .path = "/v1/ip/free/", .effect = MOCK_HANG);
    struct controller_process *controller = start_controller(world, "--metal-timeout=1h");
    delete_shoot(shoot);
    EVENTUALLY(mock_fault_hits(world->mock, hang) > 0);

    stop_controller(controller);

    assert_true(kube_has_finalizer(get_object(world, shoot->infrastructure), STOCK_FINALIZER));
    mock_remove_fault(world->mock, hang);
    start_controller(world, "");
    await_torn_down(shoot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(help_lists_the_flags),
        WORLD_TEST(version_prints_the_version),
        WORLD_TEST(a_bad_flag_is_named_and_exits_with_2),
        WORLD_TEST(a_missing_file_is_named_at_the_start),
        WORLD_TEST(a_running_controller_is_healthy_and_ready),
        WORLD_TEST(without_its_api_server_it_is_healthy_but_not_ready),
        WORLD_TEST(it_works_with_both_servers_turned_off),
        WORLD_TEST(each_log_line_is_json_and_a_freed_address_is_logged),
        WORLD_TEST(sigterm_ends_a_request_and_the_next_process_finishes_the_job),
    };
    return RUN_WORLD_TESTS(tests);
}
