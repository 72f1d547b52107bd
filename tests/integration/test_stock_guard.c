/* Nothing is written while the stock infrastructure controller may run. */
#include <stdatomic.h>
#include <string.h>

#include "controller/leader_lease.h"
#include "providers/gardener/stock.h"
#include "tests/support/harness.h"

#define STOCK_NAME "gardener-extension-provider-metal"
#define STOCK_NAMESPACE "extension-provider-metal"
#define ACTIVE "\nmetal_teardown_stock_controller_active "
#define UNKNOWN "\nmetal_teardown_stock_controller_unknown "
#define WARNING "writing nothing while the stock"
/* So that only the guard's own wake-up can explain a second attempt. */
#define NO_RETRY "--requeue-after=1h"

static struct kube_ref add_pod(struct world *world, const char *name, const char *label,
                               const char *disabled)
{
    apply_objects(world,
                  "{apiVersion: v1, kind: Namespace, metadata: {name: " STOCK_NAMESPACE "}}");
    apply_objects(world, TEXT(world,
                              "{apiVersion: v1, kind: Pod, metadata: {namespace: %s, name: %s,"
                              " labels: {app.kubernetes.io/name: %s}},"
                              " spec: {containers: [{name: main, image: unused,"
                              " command: [/extension, '--disable-controllers=%s']}]}}",
                              STOCK_NAMESPACE, name, label, disabled));
    return KUBE_REF(&kube_pods, STOCK_NAMESPACE, name);
}

static size_t log_count(const struct controller_process *controller, const char *part)
{
    size_t count = 0;
    for (const char *at = controller_log(controller); (at = strstr(at, part)) != NULL; at++)
        count++;
    return count;
}

static bool shows(const struct controller_process *controller, const char *sample)
{
    return text_contains(controller_metrics(controller), sample);
}

static const char *version_of(const struct shoot *shoot)
{
    return json_string(get_object(shoot->world, shoot->infrastructure), "metadata.resourceVersion");
}

/* Deletes the shoot, and sees the controller try, be held back, and then stay quiet. */
static void assert_deletion_is_held_back(struct controller_process *controller,
                                         const struct shoot *shoot)
{
    const size_t earlier = log_count(controller, "held back a write");
    delete_shoot(shoot);
    const char *version = version_of(shoot);
    EVENTUALLY(log_count(controller, "held back a write") > earlier);
    await_empty_queue(controller, "infrastructure");
    assert_true(log_count(controller, "held back a write") < earlier + 10);
    assert_lost_nothing(shoot);
    assert_string_equal(version_of(shoot), version);
}

static void writes_stop_and_go_on_as_the_stock_controller_comes_and_goes(struct world *world)
{
    struct shoot *alpha = NEW_SHOOT(world, "alpha"), *beta = NEW_SHOOT(world, "beta");
    const struct kube_ref first = add_pod(world, "first", STOCK_NAME, "worker");
    struct controller_process *controller = start_controller(world, NO_RETRY);
    assert_true(shows(controller, ACTIVE "1\n") && shows(controller, UNKNOWN "0\n"));
    assert_contains(controller_log(controller), STOCK_NAMESPACE "/first");
    assert_deletion_is_held_back(controller, alpha);
    EVENTUALLY(find_object(world, KUBE_REF(&kube_leases, CHART_NAMESPACE, HEARTBEAT_LEASE)));

    add_pod(world, "switched", STOCK_NAME, "worker,infrastructure");
    delete_object(world, first);
    await_torn_down(alpha);
    assert_true(shows(controller, ACTIVE "0\n"));

    const struct kube_ref back = add_pod(world, "back", STOCK_NAME, "");
    EVENTUALLY(shows(controller, ACTIVE "1\n"));
    assert_deletion_is_held_back(controller, beta);
    assert_contains(controller_log(controller), STOCK_NAMESPACE "/back");
    assert_int_equal(log_count(controller, WARNING), 2);

    patch_status(world, back, "{phase: Failed}");
    await_torn_down(beta);
}

static void a_stock_pod_stops_a_teardown_that_is_under_way(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    int hold = ADD_FAULT(world, .method = "GET", .effect = MOCK_HOLD);
    struct controller_process *controller = start_controller(world, NO_RETRY);
    delete_shoot(shoot);
    EVENTUALLY(mock_fault_hits(world->mock, hold) > 0);

    const struct kube_ref pod = add_pod(world, "stock", STOCK_NAME, "");
    EVENTUALLY(shows(controller, ACTIVE "1\n"));
    mock_remove_fault(world->mock, hold);

    EVENTUALLY(log_count(controller, "held back a write") > 0);
    assert_lost_nothing(shoot);
    delete_object(world, pod);
    await_torn_down(shoot);
}

static void writes_stop_while_pods_cannot_be_watched(struct world *world)
{
    static const struct kube_resource roles = {"rbac.authorization.k8s.io/v1", "ClusterRole",
                                               "clusterroles", false};
    const struct kube_ref role = KUBE_REF(&roles, NULL, "metal-teardown");
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    struct controller_process *controller =
        launch_controller(world, NO_RETRY, STRINGS("METAL_TEARDOWN_WATCH_TIMEOUT=2s"));
    await_ready(controller);
    const char *rules = json_print(world->arena, json_at(get_object(world, role), "rules"));

    patch_object(world, role,
                 TEXT(world, "{rules: %s}",
                      text_replace(world->arena, rules, "\"pods\"", "\"podtemplates\"")));
    EVENTUALLY(shows(controller, UNKNOWN "1\n"));
    assert_true(shows(controller, ACTIVE "1\n"));
    assert_deletion_is_held_back(controller, shoot);
    assert_contains(controller_log(controller), "cannot tell whether the stock");

    patch_object(world, role, TEXT(world, "{rules: %s}", rules));
    await_torn_down(shoot);
}

static void one_list_gives_the_same_answer(struct world *world)
{
    add_pod(world, "admission", "gardener-extension-admission-metal", "");
    add_pod(world, "switched", STOCK_NAME, "infrastructure");
    const char *rival = NULL;
    MUST(stock_check_once(&world->ctx, world->admin, &rival, &err));

    const struct kube_ref pod = add_pod(world, "stock", STOCK_NAME, "");

    struct error refusal = {0};
    assert_false(stock_check_once(&world->ctx, world->admin, &rival, &refusal));
    assert_int_equal(refusal.kind, ERROR_CONFLICT);
    assert_string_equal(rival, STOCK_NAMESPACE "/stock");
    assert_contains(refusal.message, STOCK_NAMESPACE "/stock");
    delete_object(world, pod);
}

struct slow_listener {
    struct stock_listener listener;
    struct context ctx;
    atomic_bool has_begun, has_ended;
};

static void wake_slowly(struct stock_listener *listener)
{
    struct slow_listener *slow = CONTAINER_OF(listener, struct slow_listener, listener);
    slow->has_begun = true;
    context_sleep(&slow->ctx, 300);
    slow->has_ended = true;
}

/* Else the wake-up could land in a first attempt, and start a second at once. */
static void nobody_is_let_through_before_the_wake_up_is_over(struct world *world)
{
    struct slow_listener *slow = ARENA_NEW(world->arena, struct slow_listener);
    slow->listener.cleared = wake_slowly;
    slow->ctx = world->ctx;
    slow->ctx.cancellation = cancellation_new(world->arena);
    struct stock_guard *guard = stock_guard_new(world->arena, world->admin, &slow->listener);
    stock_guard_watch(guard, &slow->ctx);
    EVENTUALLY(slow->has_begun);
    struct error err;
    const bool is_let_through = stock_guard_permits(guard, &err), had_ended = slow->has_ended;
    cancellation_trigger(slow->ctx.cancellation);
    assert_true(is_let_through);
    assert_true(had_ended);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(writes_stop_and_go_on_as_the_stock_controller_comes_and_goes),
        WORLD_TEST(nobody_is_let_through_before_the_wake_up_is_over),
        WORLD_TEST(a_stock_pod_stops_a_teardown_that_is_under_way),
        WORLD_TEST(writes_stop_while_pods_cannot_be_watched),
        WORLD_TEST(one_list_gives_the_same_answer),
    };
    return RUN_WORLD_TESTS(tests);
}
