#include "policy/workload.h"

#include "kubeclient/object.h"

bool workload_open(const struct context *ctx, struct kube_client *management,
                   struct workload_secret secret, struct kube_client **workload, struct error *err)
{
    SCOPED_CONTEXT(scratch, ctx);
    const json *object;
    *workload = NULL;
    if (!kube_find(&scratch, management, KUBE_REF(&kube_secrets, secret.namespace, secret.name),
                   &object, err))
        return false;
    if (object == NULL)
        return true;
    const char *origin = text_format(scratch.arena, "Secret %s/%s", secret.namespace, secret.name);
    const char *text;
    if (!kube_secret_value(scratch.arena, object, secret.key, &text, err))
        return false;
    if (text_is_empty(text))
        return FAIL(err, ERROR_INVALID, "%s has no key %s", origin, secret.key);
    return kube_client_open_data(ctx->arena, origin, text, workload, err);
}
