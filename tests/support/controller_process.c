#include "tests/support/controller_process.h"

#include <stdlib.h>
#include <string.h>

#include "base/net/http.h"

struct controller_process *launch_controller(struct world *world, const char *flags,
                                             struct strings environment)
{
    struct controller_process *controller = ARENA_NEW(world->arena, struct controller_process);
    *controller = (struct controller_process){
        .world = world,
        .health_address = reserve_address(world->arena),
        .metrics_address = reserve_address(world->arena),
    };
    struct strings arguments = strings_copy(
        world->arena, STRINGS(TEXT(world, "--kubeconfig=%s", chart_kubeconfig(world)),
                              TEXT(world, "--health-bind-address=%s", controller->health_address),
                              TEXT(world, "--metrics-bind-address=%s", controller->metrics_address),
                              "--leader-election=false", "--log-level=debug"));
    struct strings extra = text_split(world->arena, flags, ' ');
    FOR_EACH (flag, extra)
        VECTOR_PUSH(world->arena, arguments, *flag);

    struct command command = {.path = built_program(world->arena, "metal-teardown"),
                              .arguments = arguments,
                              .environment = environment};
    controller->process = process_start(world->arena, command);
    VECTOR_PUSH(world->arena, world->controllers, controller);
    return controller;
}

void await_ready(struct controller_process *controller)
{
    EVENTUALLY(!process_is_running(controller->process) || probe(controller, "/readyz") == 200);
    if (!process_is_running(controller->process))
        FAIL_TEST("the controller ended with status %d", process_wait(controller->process));
}

struct controller_process *start_controller(struct world *world, const char *flags)
{
    struct controller_process *controller = launch_controller(world, flags, (struct strings){0});
    await_ready(controller);
    return controller;
}

void stop_controller(struct controller_process *controller)
{
    process_signal(controller->process, SIGTERM);
    assert_int_equal(await_exit(controller), 0);
}

int await_exit(struct controller_process *controller)
{
    controller->ended = true;
    return process_wait(controller->process);
}

const char *controller_log(const struct controller_process *controller)
{
    return process_errors(controller->process);
}

int probe(const struct controller_process *controller, const char *path)
{
    SCOPED_CONTEXT(ctx, &controller->world->ctx);
    struct http_request request = {
        .url = text_format(ctx.arena, "http://%s%s", controller->health_address, path),
        .timeout = PATIENCE,
    };
    struct http_exchange *exchange = NULL;
    struct error err = {0};
    return http_send(&ctx, &request, &exchange, &err) ? exchange->status : 0;
}

const char *controller_metrics(const struct controller_process *controller)
{
    struct world *world = controller->world;
    SCOPED_CONTEXT(ctx, &world->ctx);
    struct http_request request = {
        .url = text_format(ctx.arena, "http://%s/metrics", controller->metrics_address),
        .timeout = PATIENCE,
    };
    struct http_exchange *exchange = NULL;
    MUST(http_send(&ctx, &request, &exchange, &err));
    assert_int_equal(exchange->status, 200);
    return text_copy(world->arena, buffer_text(&exchange->reply));
}

double sample_value(const char *line)
{
    const char *space = strrchr(line, ' ');
    return space != NULL ? strtod(space, NULL) : 0;
}

static double sum_on_page(const char *page, const char *prefix)
{
    SCOPED_ARENA(arena);
    const char *start = text_format(arena, "\n%s", prefix);
    double sum = 0;
    for (const char *at = page; (at = strstr(at, start)) != NULL;) {
        at++;
        sum += sample_value(text_format(arena, "%.*s", (int)strcspn(at, "\n"), at));
    }
    return sum;
}

double metric_sum(const struct controller_process *controller, const char *prefix)
{
    return sum_on_page(controller_metrics(controller), prefix);
}

static double runs_of(const struct controller_process *controller, const char *queue)
{
    return metric_sum(
        controller,
        TEXT(controller->world, "controller_runtime_reconcile_total{controller=\"%s\"", queue));
}

void await_fresh_run(const struct controller_process *controller, const char *queue)
{
    /* The first to end may have begun earlier. */
    const double wanted = runs_of(controller, queue) + 2;
    EVENTUALLY(runs_of(controller, queue) >= wanted);
}

static bool is_idle(const struct controller_process *controller, const char *queue)
{
    struct world *world = controller->world;
    /* One page, since a key moves from one gauge to the other. */
    const char *page = controller_metrics(controller);
    return sum_on_page(page, TEXT(world, "workqueue_depth{name=\"%s\"", queue)) == 0 &&
           text_contains(
               page,
               TEXT(world, "controller_runtime_active_workers{controller=\"%s\"} 0\n", queue));
}

void await_empty_queue(const struct controller_process *controller, const char *queue)
{
    EVENTUALLY(runs_of(controller, queue) > 0);
    EVENTUALLY(is_idle(controller, queue));
}
