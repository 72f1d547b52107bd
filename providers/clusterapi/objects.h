/* Cluster API's Cluster and the metal-stack provider's MetalStackCluster, as typed structs, and
 * what to do about them. Pure. */
#pragma once

#include "actuator/subject.h"
#include "kubeclient/object.h"

#define CLUSTER_FINALIZER "metal-teardown.dev/cluster"
#define PROVIDER_FINALIZER "metal-stack.infrastructure.cluster.x-k8s.io/cluster"
#define CLUSTER_API_GROUP "cluster.x-k8s.io"

extern const struct kube_resource metal_stack_clusters;

/* What a MetalStackCluster, a Cluster and a Machine all may say. */
struct lifecycle {
    millis deleted_at; /* 0 unless deleting */
    bool is_paused;
    bool is_moving; /* clusterctl move is about to delete it here */
};

struct metal_stack_cluster {
    struct lifecycle life;
    bool has_finalizer;
    bool is_external;       /* managed by something else than the provider */
    const char *owner_name; /* empty without an owning Cluster */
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
/* The strings are copied into `arena`. */
struct metal_stack_cluster metal_stack_cluster_read(struct arena *arena, const json *object);
/* The id under which the provider, or metal-ccm, claims for an object with this name. */
char *cluster_api_id(struct arena *arena, const char *namespace, const char *name);

enum standing cluster_standing(const struct metal_stack_cluster *cluster,
                               const struct owner_cluster *owner);
enum cluster_decision cluster_decide(const struct metal_stack_cluster *cluster,
                                     const struct owner_cluster *owner);
/* The earlier of the two deletion timestamps, or 0. */
millis cluster_deletion_began(const struct metal_stack_cluster *cluster,
                              const struct owner_cluster *owner);
