#include "providers/clusterapi/objects.h"

const struct kube_resource metal_stack_clusters = {INFRASTRUCTURE_API, "MetalStackCluster",
                                                   "metalstackclusters", true};
const struct kube_resource firewall_deployments = {
    INFRASTRUCTURE_API, "MetalStackFirewallDeployment", "metalstackfirewalldeployments", true};
const struct kube_resource firewall_templates = {INFRASTRUCTURE_API, "MetalStackFirewallTemplate",
                                                 "metalstackfirewalltemplates", true};

/* For these annotations presence counts, whatever the value. */
struct lifecycle lifecycle_read(const json *object)
{
    return (struct lifecycle){
        .deleted_at = time_or_zero(json_string(object, "metadata.deletionTimestamp")),
        .is_paused = json_is_true(object, "spec.paused") ||
                     kube_has_annotation(object, "cluster.x-k8s.io/paused"),
        .is_moving = kube_has_annotation(object, "clusterctl.cluster.x-k8s.io/delete-for-move"),
    };
}

bool lifecycle_is_suspended(struct lifecycle life)
{
    return life.is_paused || life.is_moving;
}

struct metal_stack_cluster metal_stack_cluster_read(struct arena *arena, const json *object)
{
    struct metal_stack_cluster cluster = {
        .name = text_copy(arena, kube_name(object)),
        .life = lifecycle_read(object),
        .has_finalizer = kube_has_finalizer(object, CLUSTER_FINALIZER),
        .is_external = kube_has_annotation(object, EXTERNAL_ANNOTATION),
    };
    JSON_EACH (owner, json_at(object, "metadata.ownerReferences"))
        if (text_equal(json_string(owner, "kind"), "Cluster") &&
            text_has_prefix(json_string(owner, "apiVersion"), CLUSTER_API_GROUP "/")) {
            cluster.owner_name = text_copy(arena, json_string(owner, "name"));
            cluster.owner_uid = text_copy(arena, json_string(owner, "uid"));
        }
    /* The provider's own free fails for good on a network that someone else has freed. */
    if (kube_has_finalizer(object, PROVIDER_FINALIZER)) {
        cluster.provider_hold = "the metal-stack provider has its finalizer on the cluster";
        strings_add(arena, &cluster.held_addresses,
                    text_copy(arena, json_string(object, "spec.controlPlaneIP")));
    }
    return cluster;
}

struct owner_cluster owner_cluster_read(struct arena *arena, const json *object)
{
    const json *ref = json_at(object, "spec.infrastructureRef");
    const bool is_metal = text_equal(json_string(ref, "kind"), metal_stack_clusters.kind);
    return (struct owner_cluster){
        .presence = object != NULL ? OWNER_PRESENT : OWNER_ABSENT,
        .life = lifecycle_read(object),
        .name = text_copy(arena, kube_name(object)),
        .uid = text_copy(arena, kube_uid(object)),
        .infrastructure_name = text_copy(arena, is_metal ? json_string(ref, "name") : ""),
        .has_infrastructure = ref != NULL,
    };
}

bool owner_fits(const struct owner_cluster *owner, const struct metal_stack_cluster *cluster)
{
    const bool refers_to_it = text_equal(owner->infrastructure_name, cluster->name);
    if (owner->presence != OWNER_PRESENT)
        return false;
    if (text_is_empty(cluster->owner_name))
        return refers_to_it;
    return text_equal(owner->name, cluster->owner_name) &&
           (refers_to_it || text_equal(owner->uid, cluster->owner_uid));
}

static int rank_of(const struct owner_cluster *owner)
{
    if (owner->presence != OWNER_PRESENT)
        return 0;
    if (owner->life.is_moving)
        return 4;
    if (owner->life.is_paused)
        return 3;
    return owner->life.deleted_at == 0 ? 2 : 1;
}

bool owner_outranks(const struct owner_cluster *owner, const struct owner_cluster *other)
{
    return rank_of(owner) > rank_of(other);
}

char *cluster_api_id(struct arena *arena, const char *namespace, const char *name)
{
    return text_format(arena, "%s.%s", namespace, name);
}

char *children_selector(struct arena *arena, const char *owner_name)
{
    return text_format(arena, CLUSTER_API_GROUP "/cluster-name=%s", owner_name);
}

enum standing cluster_standing(const struct metal_stack_cluster *cluster,
                               const struct owner_cluster *owner)
{
    if (cluster->life.is_moving || owner->life.is_moving)
        return STANDING_MOVING;
    if (cluster->life.deleted_at != 0)
        return cluster->has_finalizer ? STANDING_DELETING : STANDING_RELEASED;
    return owner->life.deleted_at != 0 ? STANDING_AWAITED : STANDING_LIVE;
}

enum cluster_decision cluster_decide(const struct metal_stack_cluster *cluster,
                                     const struct owner_cluster *owner)
{
    const enum standing standing = cluster_standing(cluster, owner);
    /* A move pauses the Cluster first, so this comes before the pause. */
    if (standing == STANDING_MOVING)
        return cluster->has_finalizer && cluster->life.deleted_at != 0 ? CLUSTER_LET_GO
                                                                       : CLUSTER_LEAVE;
    if (cluster->life.is_paused || owner->life.is_paused || cluster->is_external)
        return cluster->has_finalizer && standing != STANDING_LIVE ? CLUSTER_HOLD : CLUSTER_LEAVE;
    if (!cluster->has_finalizer)
        return cluster->life.deleted_at == 0 && owner->presence == OWNER_PRESENT
                   ? CLUSTER_ADD_FINALIZER
                   : CLUSTER_LEAVE;
    if (standing == STANDING_DELETING)
        return CLUSTER_TEAR_DOWN;
    return standing == STANDING_AWAITED ? CLUSTER_RUN_AHEAD : CLUSTER_LEAVE;
}

bool move_follows_deletion(const struct metal_stack_cluster *cluster,
                           const struct owner_cluster *owner)
{
    return cluster_standing(cluster, owner) == STANDING_MOVING &&
           cluster_deletion_began(cluster, owner) != 0;
}

millis cluster_deletion_began(const struct metal_stack_cluster *cluster,
                              const struct owner_cluster *owner)
{
    return time_earliest(cluster->life.deleted_at, owner->life.deleted_at);
}
