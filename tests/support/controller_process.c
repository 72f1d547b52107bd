#include "tests/support/controller_process.h"

#include "base/net/http.h"

void use_chart_values(struct world *world, const char *values)
{
    install_chart_rights(world, values);
}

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
