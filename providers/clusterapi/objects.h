/* Cluster API's Cluster and the metal-stack provider's MetalStackCluster, as typed structs, and
 * what to do about them. Pure. */
#pragma once

#include "actuator/cluster.h"
#include "kubeclient/object.h"

#define CLUSTER_FINALIZER "metal-teardown.dev/cluster"
#define PROVIDER_FINALIZER "metal-stack.infrastructure.cluster.x-k8s.io/cluster"
#define FIREWALL_FINALIZER "metal-stack.infrastructure.cluster.x-k8s.io/firewall-deployment"
#define EXTERNAL_ANNOTATION "cluster.x-k8s.io/managed-by"
#define CLUSTER_API_GROUP "cluster.x-k8s.io"

#define INFRASTRUCTURE_API "infrastructure.cluster.x-k8s.io/v1alpha1"

extern const struct kube_resource metal_stack_clusters, firewall_deployments, firewall_templates;

/* What a MetalStackCluster, a Cluster and a Machine all may say. */
struct lifecycle {
    millis deleted_at; /* 0 unless deleting */
    bool is_paused;
    bool is_moving; /* clusterctl move is about to delete it here */
};

struct metal_stack_cluster {
    const char *name;
    struct lifecycle life;
    bool has_finalizer;
    bool is_external;       /* managed by something else than the provider */
    const char *owner_name; /* empty without an owner reference */
    const char *owner_uid;
    const char *provider_hold; /* these two as in struct target */
    struct strings held_addresses;
};

enum owner_presence {
    OWNER_UNKNOWN, /* it could not be read */
    OWNER_ABSENT,
    OWNER_PRESENT,
};

struct owner_cluster {
    enum owner_presence presence;
    struct lifecycle life;
    const char *name, *uid;
    const char
        *infrastructure_name; /* empty unless spec.infrastructureRef is a MetalStackCluster */
    bool has_infrastructure;  /* spec.infrastructureRef is set, to any kind */
};

enum cluster_decision {
    CLUSTER_LEAVE,
    CLUSTER_HOLD, /* it is being deleted, but no write is allowed */
    CLUSTER_ADD_FINALIZER,
    CLUSTER_LET_GO, /* it is moving: release nothing, record nothing */
    CLUSTER_RUN_AHEAD,
    CLUSTER_TEAR_DOWN,
};

struct lifecycle lifecycle_read(const json *object);
/* Paused or moving, so that nothing may be written. */
bool lifecycle_is_suspended(struct lifecycle life);
/* The strings are copied into `arena`. */
struct metal_stack_cluster metal_stack_cluster_read(struct arena *arena, const json *object);
/* Likewise. `object` is a Cluster, or NULL for one that is absent. */
struct owner_cluster owner_cluster_read(struct arena *arena, const json *object);
/* Whether a Cluster of its namespace is this MetalStackCluster's. A restore drops the owner
 * reference or outdates its UID, and then the Cluster's infrastructureRef decides. */
bool owner_fits(const struct owner_cluster *owner, const struct metal_stack_cluster *cluster);
/* Of two Clusters that both fit, the one that forbids more counts. */
bool owner_outranks(const struct owner_cluster *owner, const struct owner_cluster *other);
/* The id under which the provider, or metal-ccm, claims for an object with this name. */
char *cluster_api_id(struct arena *arena, const char *namespace, const char *name);

/* Selects the Machines and the like of the Cluster with this name. */
char *children_selector(struct arena *arena, const char *owner_name);

enum standing cluster_standing(const struct metal_stack_cluster *cluster,
                               const struct owner_cluster *owner);
enum cluster_decision cluster_decide(const struct metal_stack_cluster *cluster,
                                     const struct owner_cluster *owner);
/* Then the deletion may have a record, which must go. */
bool move_follows_deletion(const struct metal_stack_cluster *cluster,
                           const struct owner_cluster *owner);
/* The earlier of the two deletion timestamps, or 0. */
millis cluster_deletion_began(const struct metal_stack_cluster *cluster,
                              const struct owner_cluster *owner);
