#include "actuator/provider.h"

#include <string.h>

#include "kubeclient/object.h"

struct neighbourhood {
    struct neighbours neighbours;
    struct providers providers;
};

void provider_complete(struct provider *provider, const struct context *ctx,
                       struct cluster *cluster)
{
    if (provider->type->complete != NULL)
        provider->type->complete(provider, ctx, cluster);
}

bool provider_resolve(struct provider *provider, const struct context *ctx, const char *key,
                      struct cluster *cluster, struct error *err)
{
    const struct kube_resource *resource = provider->type->resource;
    const json *object = NULL;
    if (!kube_get(ctx, provider->actuator->kube, kube_ref_from_key(ctx->arena, resource, key),
                  &object, err))
        return false;
    struct cluster *fresh = provider->type->read(provider, ctx, object);
    if (fresh->not_ours != NULL)
        return FAIL(err, ERROR_INVALID, "%s %s is %s", resource->kind, key, fresh->not_ours);
    provider_complete(provider, ctx, fresh);
    *cluster = *fresh;
    return true;
}

struct provider *providers_find(struct providers providers, const char *kind)
{
    FOR_EACH (provider, providers)
        if (text_equal((*provider)->type->resource->kind, kind))
            return *provider;
    return NULL;
}

bool providers_list_clusters(struct providers providers, const struct context *ctx, const char *id,
                             struct roster *entries, struct error *err)
{
    bool whole = true;
    FOR_EACH (provider, providers) {
        size_t known = entries->count;
        struct error later;
        whole &=
            (*provider)->type->list_clusters(*provider, ctx, id, entries, whole ? err : &later);
        for (; known < entries->count; known++)
            entries->items[known].provider = *provider;
    }
    return whole;
}

static bool find_users(const struct neighbours *neighbours, const struct context *ctx,
                       const struct target *target, struct usable resource, struct strings *users,
                       struct error *err)
{
    FOR_EACH (provider, CONTAINER_OF(neighbours, struct neighbourhood, neighbours)->providers)
        if (!(*provider)->type->find_users(*provider, ctx, target, resource, users, err))
            return false;
    return true;
}

const struct neighbours *providers_as_neighbours(struct arena *arena, struct providers providers)
{
    struct neighbourhood *all = ARENA_NEW(arena, struct neighbourhood);
    *all = (struct neighbourhood){{find_users}, providers};
    return &all->neighbours;
}

char *entry_key(struct arena *arena, const struct entry *entry)
{
    return text_format(arena, "%s/%s", entry->namespace, entry->name);
}

const char *resource_plural(struct arena *arena, const struct kube_resource *resource)
{
    const char *slash = strchr(resource->api_version, '/');
    if (slash == NULL)
        return resource->plural;
    return text_format(arena, "%s.%.*s", resource->plural, (int)(slash - resource->api_version),
                       resource->api_version);
}

char *resource_path(struct arena *arena, const struct kube_resource *resource,
                    const char *namespace, const char *name)
{
    const char *plural = resource_plural(arena, resource);
    return resource->namespaced ? text_format(arena, "%s/%s/%s", plural, namespace, name)
                                : text_format(arena, "%s/%s", plural, name);
}
