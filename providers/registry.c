#include "providers/registry.h"

#include "kubeclient/discovery.h"
#include "providers/clusterapi/provider.h"
#include "providers/gardener/provider.h"

static const struct provider_type *const types[] = {
    &gardener_type,
    &clusterapi_type,
};

struct provider_types registry_all(void)
{
    return (struct provider_types){types, COUNT_OF(types)};
}

const struct provider_type *registry_find(const char *kind)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_equal(types[i]->resource->kind, kind))
            return types[i];
    return NULL;
}

struct object_types registry_object_types(void)
{
    static const struct object_type objects[] = {
        {"extensions.gardener.cloud", "infrastructure", "infrastructures", "infra",
         "Infrastructure", NAMED_BY_SOURCE},
        {"extensions.gardener.cloud", "cluster", "clusters", NULL, "Infrastructure",
         NAMED_BY_NAMESPACE},
        {"core.gardener.cloud", "shoot", "shoots", NULL, NULL, NAMED_BY_GARDEN},
        {"infrastructure.cluster.x-k8s.io", "metalstackcluster", "metalstackclusters", NULL,
         "MetalStackCluster", NAMED_BY_SOURCE},
        {"cluster.x-k8s.io", "cluster", "clusters", "cl", "MetalStackCluster", NAMED_BY_ID},
        {"metal-teardown.dev", "teardown", "teardowns", NULL, NULL, NAMED_BY_RECORD},
        {"", "namespace", "namespaces", "ns", NULL, NAMED_BY_NAMESPACE},
    };
    return (struct object_types){objects, COUNT_OF(objects)};
}

struct providers registry_create_all(struct arena *arena, const struct actuator *actuator)
{
    struct providers providers = {0};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        VECTOR_PUSH(arena, providers, types[i]->create(arena, actuator, NULL));
    return providers;
}

/* RBAC answers 403 before 404, so a list cannot tell everyone that a kind is not installed. */
static bool is_installed(const struct provider *provider, const struct context *ctx)
{
    const struct kube_resource *resource = provider->type->resource, *served = NULL;
    struct error unknown;
    return !kube_discover(ctx, provider->actuator->kube, resource->api_version, resource->kind,
                          &served, &unknown) ||
           served != NULL;
}

bool registry_load(const struct context *ctx, struct actuator *actuator, struct strings *unread,
                   struct error *err)
{
    const struct providers providers = registry_create_all(ctx->arena, actuator);
    bool loaded_any = false;
    error_set(err, ERROR_NOT_FOUND,
              "this cluster has no kind of object that metal-teardown acts on");
    FOR_EACH (provider, providers) {
        struct error trouble;
        if (!is_installed(*provider, ctx))
            continue;
        if ((*provider)->type->load(*provider, ctx, &trouble)) {
            loaded_any = true;
        } else if (trouble.kind == ERROR_NOT_FOUND) {
            continue;
        } else {
            *err = trouble;
            strings_add(ctx->arena, unread, text_copy(ctx->arena, trouble.message));
        }
        VECTOR_PUSH(ctx->arena, actuator->providers, *provider);
    }
    return loaded_any;
}
