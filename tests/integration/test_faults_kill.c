/* SIGKILL after each write of a teardown in turn. A relay keeps the write's reply back, so the
 * process dies knowing nothing of it, and the next one has only the servers' state to go by. */
#include "tests/support/fault_bench.h"

/* For writes that follow the record's last, such as an Event. */
#define LAST_WRITES_PERIOD 300

static bool reaches_write(const struct estate *estate, struct relay *relay, int number)
{
    EVENTUALLY(relay_writes(relay) >= number || estate_is_settled(estate));
    millis deadline = check_now() + LAST_WRITES_PERIOD;
    while (relay_writes(relay) < number)
        if (!check_pause(deadline))
            return false;
    return true;
}

/* Returns false if the teardown ended with fewer writes. */
static bool survives_kill_after(const struct estate *estate, struct relay *relay, int number,
                                const char *flags)
{
    struct world *world = estate->shoot->world;
    relay_reset(relay);
    relay_freeze_after_write(relay, number);
    delete_shoot(estate->shoot);
    struct controller_process *controller = launch_controller(world, flags, (struct strings){0});

    bool reached = reaches_write(estate, relay, number);
    if (reached) {
        EVENTUALLY(relay_is_frozen(relay));
        process_signal(controller->process, SIGKILL);
        assert_int_equal(await_exit(controller), 128 + SIGKILL);
        relay_reset(relay);
        controller = start_controller(world, flags);
    }

    await_estate_released(estate);
    stop_controller(controller);
    return reached;
}

static int kill_after_each_write(struct world *world, struct relay *relay, const char *flags)
{
    const struct shoot *neighbour = NEW_SHOOT(world, "neighbour");
    for (int number = 1;; number++) {
        struct estate estate = new_estate(neighbour, TEXT(world, "killed-%d", number));
        if (!survives_kill_after(&estate, relay, number, flags)) {
            print_message("killed after each of %d writes\n", number - 1);
            return number - 1;
        }
    }
}

static void a_kill_after_any_write_to_metal_api_loses_and_repeats_nothing(struct world *world)
{
    struct relay *relay = relay_start(world->arena, world->metal_url);
    world->metal_url = TEXT(world, "http://%s", relay_address(relay));

    assert_int_equal(kill_after_each_write(world, relay, ""), ESTATE_WRITES);
}

static void a_kill_after_any_write_to_kubernetes_loses_and_repeats_nothing(struct world *world)
{
    struct relay *relay = relay_to_api_server(world);

    /* At least the record and its status, our status, two webhooks and the finalizer. */
    assert_true(kill_after_each_write(world, relay, kubeconfig_flag(world, relay)) >= 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_kill_after_any_write_to_metal_api_loses_and_repeats_nothing),
        WORLD_TEST(a_kill_after_any_write_to_kubernetes_loses_and_repeats_nothing),
    };
    return RUN_WORLD_TESTS(tests);
}
