#include "providers/internal.h"

#include "actuator/reconcile.h"

struct workers {
    struct reconciler reconciler;
    struct provider *provider;
};

static bool reconcile(struct reconciler *reconciler, const struct context *ctx, const char *key,
                      millis *again_after, struct error *err)
{
    return teardown_reconcile(CONTAINER_OF(reconciler, struct workers, reconciler)->provider, ctx,
                              key, again_after, err);
}

struct controller *workers_new(struct arena *arena, struct provider *provider,
                               const struct provider_options *options)
{
    if (options == NULL)
        return NULL;
    struct workers *workers = ARENA_NEW(arena, struct workers);
    *workers = (struct workers){{reconcile}, provider};
    return controller_new(arena, provider->type->name, options->workers, &workers->reconciler);
}
