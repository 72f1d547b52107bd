#include "tests/support/shoot_checks.h"

static const char *status_text(const struct shoot *shoot, const json *infrastructure)
{
    return json_print(shoot->world->arena, json_at(infrastructure, "status"));
}

void await_gone(const struct shoot *shoot)
{
    millis deadline = check_now() + PATIENCE;
    for (const json *object; (object = find_object(shoot->world, shoot->infrastructure)) != NULL;)
        if (!check_pause(deadline))
            FAIL_TEST("%s is still there: %s", shoot->name, status_text(shoot, object));
}

static void require(const struct shoot *shoot, bool holds, const char *complaint)
{
    if (!holds)
        FAIL_TEST("%s: %s", shoot->name, complaint);
}

static int webhook_count(const struct shoot *shoot)
{
    return (find_object(shoot->world, shoot->mutating_webhooks) != NULL) +
           (find_object(shoot->world, shoot->validating_webhooks) != NULL);
}

void await_torn_down(const struct shoot *shoot)
{
    struct world *world = shoot->world;
    await_gone(shoot);
    require(shoot, !has_ip(world, shoot->address), "its service address is left");
    require(shoot, !has_network(world, shoot->network), "its node network is left");
    require(shoot, webhook_count(shoot) == 0, "a webhook configuration is left");
}

static bool reports(const json *infrastructure, const char *culprit)
{
    return text_equal(json_string(infrastructure, "status.lastOperation.state"), "Error") &&
           text_contains(json_string(infrastructure, "status.lastError.description"), culprit);
}

const json *await_stuck(const struct shoot *shoot, const char *code, const char *culprit)
{
    struct arena *arena = shoot->world->arena;
    millis deadline = check_now() + PATIENCE;
    const json *object = NULL;
    while (!reports(object = get_object(shoot->world, shoot->infrastructure), culprit))
        if (!check_pause(deadline))
            FAIL_TEST("%s never reported \"%s\": %s", shoot->name, culprit,
                      status_text(shoot, object));

    struct strings codes = json_strings(arena, object, "status.lastError.codes");
    if (!text_equal(strings_join(arena, codes, ","), code))
        FAIL_TEST("%s should have %s: %s", shoot->name, text_or(code, "no code"),
                  status_text(shoot, object));
    assert_string_equal(json_string(object, "status.lastOperation.type"), "Delete");
    require(shoot, kube_has_finalizer(object, STOCK_FINALIZER), "its finalizer is gone");
    return object;
}

void assert_lost_nothing(const struct shoot *shoot)
{
    struct world *world = shoot->world;
    require(shoot, has_ip(world, shoot->address) && writes_naming(world, shoot->address) == 0,
            "its service address was written to");
    require(shoot, has_network(world, shoot->network) && writes_naming(world, shoot->network) == 0,
            "its node network was written to");
    require(shoot, webhook_count(shoot) == 2, "a webhook configuration is gone");
}

void await_idle(struct world *world)
{
    struct shoot *marker = NEW_SHOOT(world, TEXT(world, "marker-%d", world->shoot_count));
    delete_shoot(marker);
    await_torn_down(marker);
}
