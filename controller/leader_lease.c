#include "controller/leader_lease.h"

const struct kube_resource kube_leases = {"coordination.k8s.io/v1", "Lease", "leases", true};

static bool parse(const json *object, struct lease *lease, struct error *err)
{
    struct lease parsed = {
        .exists = true,
        .duration = SECONDS(json_integer(object, "spec.leaseDurationSeconds")),
        .acquired = time_or_zero(json_string(object, "spec.acquireTime")),
        .renewed = time_or_zero(json_string(object, "spec.renewTime")),
        .transitions = json_integer(object, "spec.leaseTransitions"),
    };
    if (!json_read_string(object, "metadata.resourceVersion", JSON_REQUIRED, &parsed.version,
                          err) ||
        !json_read_string(object, "spec.holderIdentity", JSON_OPTIONAL, &parsed.holder, err))
        return WRAP(err, "reading a Lease");
    *lease = parsed;
    return true;
}

bool lease_read(const struct context *ctx, struct kube_client *client, struct kube_ref ref,
                struct lease *lease, struct error *err)
{
    const json *object = NULL;
    if (!kube_find(ctx, client, ref, &object, err))
        return false;
    if (object != NULL)
        return parse(object, lease, err);
    *lease = (struct lease){0};
    return true;
}

bool lease_write(const struct context *ctx, struct kube_client *client, struct kube_ref ref,
                 struct lease *lease, struct error *err)
{
    json *body = json_new_object(ctx->arena);
    json_set_string(body, "apiVersion", kube_leases.api_version);
    json_set_string(body, "kind", kube_leases.kind);
    json_set_string(body, "metadata.name", ref.name);
    json_set_nonempty(body, "metadata.resourceVersion", lease->version);
    json_set_string(body, "spec.holderIdentity", lease->holder);
    json_set_integer(body, "spec.leaseDurationSeconds", lease->duration / SECONDS(1));
    json_set_string(body, "spec.acquireTime", time_format_micro(ctx->arena, lease->acquired));
    json_set_string(body, "spec.renewTime", time_format_micro(ctx->arena, lease->renewed));
    json_set_integer(body, "spec.leaseTransitions", lease->transitions);
    const json *stored = NULL;
    const bool written = lease->exists ? kube_merge_patch(ctx, client, ref, body, &stored, err)
                                       : kube_create(ctx, client, ref, body, &stored, err);
    return written && parse(stored, lease, err);
}
