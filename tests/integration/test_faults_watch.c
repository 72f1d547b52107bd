/* One controller process outlives the loss of its API server and of its watches. */
#include "base/file.h"
#include "tests/support/fault_bench.h"

static void restart_api_server(struct world *world)
{
    struct command command = {.path = "hack/cluster.sh",
                              .arguments = STRINGS("restart", required_env("TEST_CLUSTER"))};
    struct process *script = process_start(world->arena, command);
    WITHIN(MINUTES(2), !process_is_running(script));
    if (process_wait(script) != 0)
        FAIL_TEST("%s", process_errors(script));
}

static bool has_logged(const struct controller_process *controller, struct strings parts)
{
    SCOPED_ARENA(arena);
    struct strings lines = text_split(arena, controller_log(controller), '\n');
    FOR_EACH (line, lines) {
        size_t found = 0;
        FOR_EACH (part, parts)
            found += text_contains(*line, *part);
        if (found == parts.count)
            return true;
    }
    return false;
}

static void a_teardown_under_way_outlives_a_restart_of_the_api_server(struct world *world)
{
    const struct shoot *neighbour = NEW_SHOOT(world, "neighbour");
    struct estate estate = new_estate(neighbour, "alpha");
    int hold = ADD_FAULT(world, .path = "/v1/ip/free/", .effect = MOCK_HOLD);
    struct controller_process *controller =
        start_controller(world, QUICK_RETRY " --metal-timeout=1h");
    delete_shoot(estate.shoot);
    EVENTUALLY(mock_fault_hits(world->mock, hold) > 0);

    restart_api_server(world);
    assert_int_equal(probe(controller, "/healthz"), 200);
    mock_remove_fault(world->mock, hold);

    /* After a slow restart the watches are in their longest pause. */
    WITHIN(MINUTES(2), estate_is_settled(&estate));
    await_estate_released(&estate);
    struct estate later = new_estate(neighbour, "beta");
    delete_shoot(later.shoot);
    WITHIN(MINUTES(2), estate_is_settled(&later));
    await_estate_released(&later);
}

/* A restarted API server has no history from before its start, so it answers a watch that resumes
 * from there with a real 410. */
static void a_deletion_in_the_compacted_part_of_a_watch_is_not_missed(struct world *world)
{
    struct estate estate = new_estate(NEW_SHOOT(world, "neighbour"), "alpha");
    struct relay *relay = relay_start(world->arena, api_server_url(world));
    const char *direct = NULL;
    MUST(file_read(world->arena, chart_kubeconfig(world), YAML_MAX_BYTES, &direct, &err));
    const char *relayed = text_replace(world->arena, direct, api_server_url(world),
                                       TEXT(world, "https://%s", relay_address(relay)));
    struct controller_process *controller = start_controller(
        world, TEXT(world, QUICK_RETRY " --kubeconfig=%s", write_scratch_file(world, relayed)));

    relay_freeze(relay);
    delete_shoot(estate.shoot);
    restart_api_server(world);
    assert_lost_nothing(estate.shoot);
    relay_reset(relay);

    await_estate_released(&estate);
    assert_true(has_logged(controller, STRINGS("listing again", "\"Infrastructure\"", "too old")));
}

static void a_deletion_behind_a_silent_watch_is_not_missed(struct world *world)
{
    struct estate estate = new_estate(NEW_SHOOT(world, "neighbour"), "alpha");
    struct relay *relay = relay_to_api_server(world);
    struct controller_process *controller =
        launch_controller(world, TEXT(world, QUICK_RETRY " %s", kubeconfig_flag(world, relay)),
                          STRINGS("METAL_TEARDOWN_WATCH_TIMEOUT=1s"));
    await_ready(controller);

    /* A watch that is only being opened escapes, so keep at it until ours was caught. */
    EVENTUALLY(relay_silence_watches(relay) > 0);
    delete_shoot(estate.shoot);
    EVENTUALLY(relay_silence_watches(relay) > 0 &&
               has_logged(controller, STRINGS("cannot watch", "\"Infrastructure\"")));

    await_estate_released(&estate);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_teardown_under_way_outlives_a_restart_of_the_api_server),
        WORLD_TEST(a_deletion_in_the_compacted_part_of_a_watch_is_not_missed),
        WORLD_TEST(a_deletion_behind_a_silent_watch_is_not_missed),
    };
    return RUN_WORLD_TESTS(tests);
}
