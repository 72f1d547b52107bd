/* Keeps the status and the finalizer of TeardownPolicies, whatever --controllers says. No deletion
 * depends on it, so it has no say in readiness. */
#include "cmd/metal-teardown/internal.h"
#include "controller/controller.h"
#include "controller/informer.h"
#include "policy/status.h"

struct policy_checker {
    struct informer_handler handler;
    struct reconciler reconciler;
    struct wiring wiring;
    bool shares_namespace;
    struct controller *controller;
    struct informer *informer;
};

static struct summary *summarize(struct arena *arena, const json *object)
{
    (void)object;
    return ARENA_NEW(arena, struct summary);
}

static void changed(struct informer_handler *handler, const struct summary *before,
                    const struct summary *after)
{
    (void)before;
    if (after != NULL)
        controller_enqueue(CONTAINER_OF(handler, struct policy_checker, handler)->controller,
                           after->key);
}

static bool reconcile(struct reconciler *reconciler, const struct context *ctx, const char *key,
                      millis *again_after, struct error *err)
{
    const struct policy_checker *checker =
        CONTAINER_OF(reconciler, struct policy_checker, reconciler);
    return policy_status_update(ctx, checker->wiring.actuator->kube, key, checker->shares_namespace,
                                again_after, err);
}

void policy_checker_start(const struct policy_checker *checker, const struct context *ctx)
{
    if (checker->wiring.options->dry_run)
        return;
    /* Policies can be prepared while the stock controller still runs: only the lease counts. */
    struct context leading = *ctx;
    leading.gate = checker->wiring.lease;
    informer_start(checker->informer, &leading);
    controller_start(checker->controller, &leading);
}

void policy_checker_stop(const struct policy_checker *checker)
{
    informer_stop(checker->informer);
    controller_stop(checker->controller);
}

struct policy_checker *policy_checker_new(const struct wiring *wiring)
{
    bool shares_namespace = false;
    FOR_EACH (provider, wiring->actuator->providers)
        shares_namespace |= (*provider)->type->namespace_prefix == NULL;
    struct policy_checker *checker = ARENA_NEW(wiring->arena, struct policy_checker);
    *checker = (struct policy_checker){
        .handler = {.summarize = summarize, .changed = changed, .kind_is_optional = true},
        .reconciler = {reconcile},
        .wiring = *wiring,
        .shares_namespace = shares_namespace,
    };
    const struct kube_query query = {.resource = &teardown_policies, .metadata_only = true};
    checker->controller = controller_new(wiring->arena, "policies", 1, &checker->reconciler);
    checker->informer =
        informer_new(wiring->arena, wiring->actuator->kube, query, &checker->handler);
    return checker;
}
