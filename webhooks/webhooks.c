#include "webhooks/webhooks.h"

const struct kube_resource webhook_kinds[WEBHOOK_KIND_COUNT] = {
    {"admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration",
     "mutatingwebhookconfigurations", false},
    {"admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration",
     "validatingwebhookconfigurations", false},
};

struct kube_ref webhook_ref(struct arena *arena, const struct kube_resource *kind,
                            const char *namespace)
{
    return (struct kube_ref){.resource = kind,
                             .name = text_format(arena, WEBHOOK_NAME_PREFIX "%s", namespace)};
}

char *webhook_id(struct arena *arena, const struct kube_resource *kind, const char *namespace)
{
    return text_format(arena, "%s/%s", kind->kind, webhook_ref(arena, kind, namespace).name);
}

struct kube_call *webhook_start_delete(const struct context *ctx, struct kube_client *kube,
                                       const struct kube_resource *kind, const char *namespace)
{
    return kube_start_delete(ctx, kube, webhook_ref(ctx->arena, kind, namespace),
                             (struct kube_delete_options){0});
}

bool webhook_finish_delete(const struct context *ctx, struct kube_client *kube,
                           struct kube_call *call, const struct kube_resource *kind,
                           const char *namespace, bool *existed, struct error *err)
{
    *existed = kube_finish(call, NULL, err);
    if (*existed || err->kind == ERROR_NOT_FOUND)
        return true;
    /* A gate that permits only what a plan listed knows nothing of one that is absent. */
    struct error unreadable;
    bool exists = true;
    return err->kind == ERROR_WRITE_GATED &&
           webhook_exists(ctx, kube, kind, namespace, &exists, &unreadable) && !exists;
}

bool webhook_exists(const struct context *ctx, struct kube_client *kube,
                    const struct kube_resource *kind, const char *namespace, bool *exists,
                    struct error *err)
{
    struct kube_ref ref = webhook_ref(ctx->arena, kind, namespace);
    ref.metadata_only = true;
    const json *object = NULL;
    if (!kube_find(ctx, kube, ref, &object, err))
        return false;
    *exists = object != NULL;
    return true;
}
