/* The default delay between attempts, in real time. It is a program of its own so that others can
 * run meanwhile. */
#include "tests/support/harness.h"

#define DEPENDENCIES "ERR_RETRYABLE_INFRA_DEPENDENCIES"

/* From the end of the first `count` requests to the start of the next. */
static millis pause_after(struct world *world, size_t count)
{
    struct mock_log log = mock_read_log(world->mock, world->arena);
    assert_true(log.count > count);
    return log.items[count].started - log.items[count - 1].ended;
}

static void the_next_attempt_comes_after_30_seconds_and_not_on_our_status_write(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *holder = add_static_node_ip(shoot);
    delete_shoot(shoot);
    start_controller(world, "");
    await_stuck(shoot, DEPENDENCIES, holder);
    size_t first_attempt = mock_read_stats(world->mock).requests;

    mock_remove(world->mock, MOCK_IP, holder);

    WITHIN(SECONDS(30) + PATIENCE, mock_read_stats(world->mock).requests > first_attempt);
    assert_in_range(pause_after(world, first_attempt), SECONDS(29), SECONDS(40));
    await_torn_down(shoot);
}

static void an_outside_change_starts_an_attempt_at_once(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *holder = add_static_node_ip(shoot);
    delete_shoot(shoot);
    start_controller(world, "--requeue-after=1h");
    await_stuck(shoot, DEPENDENCIES, holder);
    mock_remove(world->mock, MOCK_IP, holder);

    patch_object(world, shoot->infrastructure, "{metadata: {annotations: {example.org/poke: a}}}");

    await_torn_down(shoot);
}

static const char *version_of(struct world *world, struct kube_ref ref)
{
    return json_string(get_object(world, ref), "metadata.resourceVersion");
}

static void a_retry_leaves_the_status_alone_until_gardenlet_asks_again(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *holder = add_static_node_ip(shoot);
    delete_shoot(shoot);
    const struct controller_process *controller = start_controller(world, QUICK_RETRY);
    await_stuck(shoot, DEPENDENCIES, holder);
    patch_status(world, shoot->infrastructure,
                 "{lastOperation: {lastUpdateTime: '2020-01-01T00:00:00Z'}}");
    const char *version = version_of(world, shoot->infrastructure);
    await_fresh_run(controller, "infrastructure");
    assert_string_equal(version_of(world, shoot->infrastructure), version);

    patch_object(world, shoot->infrastructure,
                 "{metadata: {annotations: {gardener.cloud/timestamp: '2021-01-01T00:00:00.5Z'}}}");

    WITHIN(PATIENCE, !text_has_prefix(json_string(get_object(world, shoot->infrastructure),
                                                  "status.lastOperation.lastUpdateTime"),
                                      "2020"));
    await_stuck(shoot, DEPENDENCIES, holder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(the_next_attempt_comes_after_30_seconds_and_not_on_our_status_write),
        WORLD_TEST(an_outside_change_starts_an_attempt_at_once),
        WORLD_TEST(a_retry_leaves_the_status_alone_until_gardenlet_asks_again),
    };
    return RUN_WORLD_TESTS(tests);
}
