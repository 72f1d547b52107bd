#include "providers/gardener/provision/provision.h"

#include "providers/gardener/provision/internal.h"
#include "providers/gardener/status.h"

static struct blockers one_blocker(struct arena *arena, struct blocker blocker)
{
    struct blockers blockers = {0};
    VECTOR_PUSH(arena, blockers, blocker);
    return blockers;
}

struct blockers provision_run(const struct actuator *actuator, const struct context *ctx,
                              struct shoot_infrastructure *resolved, enum operation_type type)
{
    struct arena *arena = ctx->arena;
    struct cluster *cluster = &resolved->cluster;
    struct provisioning provisioning = {actuator, ctx, NULL, resolved, &cluster->target};
    struct egress_changes egress = {0};
    const char *node_cidr = NULL;
    struct error err;
    resolve_target(ctx, actuator->kube, resolved);
    if (cluster->blockers.count > 0)
        return cluster->blockers;

    /* The stock Restore checks no egress rule, so a bad one must not stop a migration. */
    const bool is_restore = type == OPERATION_RESTORE;
    /* The egress rules are checked first, so that bad ones cause no write at all. */
    if (!actuator_connect(actuator, ctx, cluster->access, &provisioning.metal, &err) ||
        (!is_restore && !egress_plan(&provisioning, &egress, &err)) ||
        !node_network_ensure(&provisioning, &node_cidr, &err))
        return one_blocker(arena, blocker_from_metal_error(arena, NULL, &err));
    if (!provision_only_logs(&provisioning, "set nodesCIDR", node_cidr) &&
        !operation_set_network(ctx, actuator->kube, cluster, node_cidr, &err))
        return one_blocker(arena, blocker_from_kube_error(arena, NULL, &err));

    struct blockers blockers = egress_apply(&provisioning, egress);
    if (blockers.count == 0 && !is_restore &&
        maintenance_is_due(resolved->cluster_object, context_wall(ctx)) &&
        !provision_only_logs(&provisioning, "trigger maintenance", "shoot-firewall") &&
        !maintenance_trigger(ctx, actuator->kube, cluster->target.source.namespace, &err))
        return one_blocker(arena, blocker_from_kube_error(arena, NULL, &err));
    return blockers;
}
