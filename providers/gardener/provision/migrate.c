#include "providers/gardener/provision/provision.h"

#include "kubeclient/events.h"
#include "kubeclient/list.h"
#include "kubeclient/object.h"

#define MACHINE_FINALIZER "machine.sapcloud.io/machine-controller"

static bool remove_finalizers(const struct context *ctx, struct kube_client *kube,
                              const char *namespace, struct error *err)
{
    struct kube_listing *listing =
        kube_list(ctx, kube,
                  (struct kube_query){.resource = &kube_secrets,
                                      .namespace = namespace,
                                      .label_selector = "garden.sapcloud.io/purpose=machineclass",
                                      .metadata_only = true});
    for (const json *secret; (secret = kube_list_next(listing)) != NULL;)
        if (text_has_prefix(kube_name(secret), "shoot--") &&
            kube_has_finalizer(secret, MACHINE_FINALIZER) &&
            !kube_remove_finalizer(ctx, kube, &kube_secrets, &secret, MACHINE_FINALIZER, err))
            return false;
    return kube_list_finish(listing, err);
}

bool migrate_unblock_secrets(const struct context *ctx, struct kube_client *kube,
                             const struct cluster *cluster, struct error *err)
{
    if (remove_finalizers(ctx, kube, cluster->target.source.namespace, err))
        return true;
    if (blocker_from_kube_error(ctx->arena, NULL, err).cause != CAUSE_MISSING_RIGHT)
        return false;
    error_prefix(err, "the migration would hang on the finalizer of machine-class Secrets. "
                      "Removing it needs the right to list, get and patch secrets, which the "
                      "chart value rbac.machineClassSecrets grants");
    kube_emit_event(ctx, kube, cluster->source.resource, cluster->source.object, EVENT_WARNING,
                    "MissingRight", err->message);
    return false;
}
