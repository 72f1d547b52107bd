/* A provider as a component. */
#include "cmd/metal-teardown/component.h"

struct hosted {
    struct component component;
    struct provider *provider;
};

static struct provider *provider_of(struct component *component)
{
    return CONTAINER_OF(component, struct hosted, component)->provider;
}

static void watch(struct component *component, const struct context *ctx)
{
    provider_of(component)->type->watch(provider_of(component), ctx);
}

static bool has_synced(struct component *component, struct error *err)
{
    return provider_of(component)->type->has_synced(provider_of(component), err);
}

static void work(struct component *component, const struct context *ctx)
{
    provider_of(component)->type->work(provider_of(component), ctx);
}

static void stop(struct component *component)
{
    provider_of(component)->type->stop(provider_of(component));
}

bool provider_component_new(const struct wiring *wiring, const struct provider_type *type,
                            struct component **component, struct error *err)
{
    struct actuator *actuator = wiring->actuator;
    const struct provider_options options = {.workers = (int)wiring->options->workers,
                                             .namespace = wiring->namespace,
                                             .ignore_operation_annotation =
                                                 wiring->options->ignore_operation_annotation,
                                             .lease = wiring->lease};
    if (type->needs_own_access &&
        !metal_access_from_environment(wiring->arena, &actuator->own_access, err))
        return false;
    if (type->needs_own_access && text_is_empty(actuator->own_access.endpoint))
        return FAIL(
            err, ERROR_INVALID,
            "it needs METAL_API_URL with METAL_API_HMAC or METAL_API_TOKEN in the environment");
    struct hosted *hosted = ARENA_NEW(wiring->arena, struct hosted);
    *hosted = (struct hosted){{watch, has_synced, work, stop},
                              type->create(wiring->arena, actuator, &options)};
    VECTOR_PUSH(wiring->arena, actuator->providers, hosted->provider);
    *component = &hosted->component;
    const struct context ctx = {.arena = wiring->arena, .clock = &system_clock};
    return type->prepare == NULL || type->prepare(hosted->provider, &ctx, err);
}
