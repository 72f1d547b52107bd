/* A shoot whose Infrastructure no longer has the finalizer, and may be gone. */
#include "providers/gardener/internal.h"

#include "webhooks/webhooks.h"

/* gardenlet makes the Infrastructure from these parts of the shoot. Its UID has gone with it, so
 * the shoot's stands in. */
static const json *infrastructure_of(struct arena *arena, struct kube_ref ref, const json *shoot)
{
    json *object = json_new_object(arena);
    const json *config = json_at(shoot, "spec.provider.infrastructureConfig");
    json_set_string(object, "metadata.namespace", ref.namespace);
    json_set_string(object, "metadata.name", ref.name);
    json_set_string(object, "metadata.uid", kube_uid(shoot));
    json_set_nonempty(object, "metadata.deletionTimestamp",
                      json_string(shoot, "metadata.deletionTimestamp"));
    json_set_string(object, "spec.type",
                    text_or(json_string(shoot, "spec.provider.type"), "metal"));
    json_set_string(object, "spec.secretRef.name", "cloudprovider");
    if (config != NULL)
        json_set_copy(object, "spec.providerConfig", config);
    return object;
}

/* On either side of a move, an Infrastructure is absent with nothing released. A forced deletion
 * ends without a release on purpose. */
static bool should_have_been_released(const struct shoot_infrastructure *resolved)
{
    const struct last_operation *last = &resolved->infrastructure.last;
    return resolved->infrastructure.is_ours && resolved->cluster.standing == STANDING_RELEASED &&
           resolved->shoot.is_known && resolved->shoot.last.type != OPERATION_MIGRATE &&
           resolved->shoot.last.type != OPERATION_RESTORE && !resolved->shoot.force_deletion &&
           !(last->type == OPERATION_DELETE && last->state == STATE_SUCCEEDED);
}

bool remains_read(struct provider *provider, const struct context *ctx, const char *key,
                  struct cluster **cluster, struct error *err)
{
    struct kube_client *kube = provider->actuator->kube;
    const struct kube_ref ref = kube_ref_from_key(ctx->arena, &gardener_infrastructures, key);
    const json *object = NULL, *cluster_object = NULL;
    *cluster = NULL;
    if (!kube_find(ctx, kube, ref, &object, err) ||
        !kube_find(ctx, kube, KUBE_REF(&gardener_clusters, NULL, ref.namespace), &cluster_object,
                   err))
        return false;
    const json *shoot = json_at(cluster_object, "spec.shoot");
    if (!text_equal(kube_name(shoot), ref.name))
        return true;
    struct shoot_infrastructure *resolved = ARENA_NEW(ctx->arena, struct shoot_infrastructure);
    *resolved = resolve_shoot(ctx, kube,
                              object != NULL ? object : infrastructure_of(ctx->arena, ref, shoot));
    if (!should_have_been_released(resolved))
        return true;
    resolve_target(ctx, kube, resolved);
    *cluster = &resolved->cluster;
    /* Either controller says Succeeded, and deletes the webhook configurations, before it lets go.
     * Their absence proves nothing: they may have gone with the ControlPlane. */
    bool *was_stripped = &resolved->cluster.was_stripped;
    *was_stripped = resolved->infrastructure.last.type != OPERATION_NONE;
    for (size_t i = 0; i < WEBHOOK_KIND_COUNT && !*was_stripped; i++)
        if (!webhook_exists(ctx, kube, &webhook_kinds[i], ref.namespace, was_stripped, err) &&
            err->kind != ERROR_FORBIDDEN)
            return false;
    return true;
}
