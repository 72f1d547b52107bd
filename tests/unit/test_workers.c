#include <stdatomic.h>

#include "base/metrics.h"
#include "base/net/http.h"
#include "controller/controller.h"
#include "tests/support/check.h"

struct counter {
    struct reconciler reconciler;
    atomic_int runs, held_runs;
    atomic_bool holding;
};

/* The key says what to do. */
static bool count(struct reconciler *reconciler, const struct context *ctx, const char *key,
                  millis *again_after, struct error *err)
{
    struct counter *counter = CONTAINER_OF(reconciler, struct counter, reconciler);
    if (text_equal(key, "held")) {
        counter->held_runs++;
        while (counter->holding)
            if (!context_sleep(ctx, 1))
                return FAIL(err, ERROR_CANCELLED, "cancelled");
        return true;
    }
    int run = ++counter->runs;
    if (text_equal(key, "again") && run < 3)
        *again_after = 20;
    return !text_equal(key, "flaky") || run >= 3 || FAIL(err, ERROR_TRANSIENT, "not yet");
}

static struct controller *start(struct arena *arena, const char *name, struct counter *counter)
{
    counter->reconciler.reconcile = count;
    struct context ctx = context_new(arena);
    struct controller *controller = controller_new(arena, name, 3, &counter->reconciler);
    controller_start(controller, &ctx);
    return controller;
}

static bool exposed(const char *line)
{
    SCOPED_BUFFER(page);
    metrics_render(&page);
    return text_contains(buffer_text(&page), line);
}

static void a_stuck_key_holds_one_worker_and_delays_no_other(void **state)
{
    (void)state;
    static struct counter counter = {.holding = true};
    SCOPED_ARENA(arena);
    struct controller *controller = start(arena, "stuck", &counter);
    controller_enqueue(controller, "held");
    EVENTUALLY(counter.held_runs == 1);
    for (int i = 0; i < 50; i++) {
        controller_enqueue(controller, "held");
        controller_enqueue(controller, text_format(arena, "other-%d", i));
    }
    EVENTUALLY(counter.runs == 50);
    assert_int_equal(counter.held_runs, 1);
    EVENTUALLY(exposed("controller_runtime_active_workers{controller=\"stuck\"} 1\n"));
    counter.holding = false;
    EVENTUALLY(counter.held_runs == 2);
    EVENTUALLY(exposed("controller_runtime_active_workers{controller=\"stuck\"} 0\n"));
    /* A run that was still owed would be taken before this key. */
    controller_enqueue(controller, "marker");
    EVENTUALLY(counter.runs == 51);
    controller_stop(controller);
    assert_int_equal(counter.held_runs, 2);
}

static void a_failure_is_retried_and_counted(void **state)
{
    (void)state;
    static struct counter counter;
    SCOPED_ARENA(arena);
    controller_enqueue(start(arena, "f", &counter), "flaky");
    EVENTUALLY(exposed("reconcile_total{controller=\"f\",result=\"success\"} 1\n"));
    assert_true(exposed("reconcile_total{controller=\"f\",result=\"error\"} 2\n"));
    assert_true(exposed("controller_runtime_reconcile_errors_total{controller=\"f\"} 2\n"));
    assert_true(exposed("workqueue_retries_total{name=\"f\",controller=\"f\"} 2\n"));
    assert_true(exposed("controller_runtime_max_concurrent_reconciles{controller=\"f\"} 3\n"));
}

static void a_delayed_key_wakes_a_sleeping_worker_when_it_is_due(void **state)
{
    (void)state;
    static struct counter counter;
    SCOPED_ARENA(arena);
    struct controller *controller = start(arena, "d", &counter);
    controller_enqueue(controller, "again");
    EVENTUALLY(exposed("reconcile_total{controller=\"d\",result=\"success\"} 1\n"));
    assert_true(exposed("reconcile_total{controller=\"d\",result=\"requeue_after\"} 2\n"));
    assert_int_equal(counter.runs, 3);
}

static void cancelling_ends_the_running_key_and_starts_no_other(void **state)
{
    (void)state;
    static struct counter counter = {.reconciler = {count}, .holding = true};
    SCOPED_ARENA(arena);
    struct context ctx = context_new(arena);
    ctx.cancellation = cancellation_new(arena);
    struct controller *controller = controller_new(arena, "c", 1, &counter.reconciler);
    controller_enqueue(controller, "held");
    controller_enqueue(controller, "next");
    controller_start(controller, &ctx);
    EVENTUALLY(counter.held_runs == 1);
    cancellation_trigger(ctx.cancellation);
    EVENTUALLY(exposed("reconcile_errors_total{controller=\"c\"} 1\n"));
    controller_stop(controller);
    assert_int_equal(counter.runs, 0);
}

int main(void)
{
    http_global_init();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stuck_key_holds_one_worker_and_delays_no_other),
        cmocka_unit_test(a_failure_is_retried_and_counted),
        cmocka_unit_test(a_delayed_key_wakes_a_sleeping_worker_when_it_is_due),
        cmocka_unit_test(cancelling_ends_the_running_key_and_starts_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
