/* A Cluster API cluster on metal-stack. The test plays Cluster API and its metal-stack provider.
 *
 *     struct capi_cluster *cluster = NEW_CAPI_CLUSTER(world, "prod");
 *     start_capi_controller(world, "");
 *     await_capi_finalizer(cluster);
 *     delete_capi_cluster(cluster);
 *     finish_capi_deletion(cluster); */
#pragma once

#include "tests/support/controller_process.h"
#include "tests/support/metal.h"
#include "tests/support/objects.h"

#define CAPI_CHART_VALUES "mode=clusterAPI,metal.existingSecret=x"
#define OUR_CAPI_FINALIZER "metal-teardown.dev/cluster"
#define CAPMS_PREFIX "metal-stack.infrastructure.cluster.x-k8s.io"
#define CAPMS_FINALIZER CAPMS_PREFIX "/cluster"

extern const struct kube_resource capi_cluster_objects, metal_stack_cluster_objects;
extern const struct kube_resource capi_firewall_objects, capi_template_objects;

struct capi_options {
    const char *name;         /* the MetalStackCluster's */
    const char *namespace;    /* default: "team" */
    const char *cluster_name; /* the Cluster's; default: `name` */
    const char *labels;       /* the Cluster's, as a YAML map */
    const char *annotations;  /* the MetalStackCluster's, as a YAML map */
    const char *version;      /* the Cluster's; default: "v1beta2" */
    bool is_paused;           /* by the Cluster's spec.paused */
    bool is_unowned;          /* until own_capi_cluster() */
};

struct capi_cluster {
    struct world *world;
    const char *name, *namespace, *cluster_name;
    const char *id;     /* as the provider claims */
    const char *ccm_id; /* as metal-ccm claims */
    const char *uid;    /* the MetalStackCluster's */
    int number;         /* the node network is 10.<number>.0.0/22 */
    const char *network;
    const char *address;          /* ephemeral, for one service */
    const char *control_plane_ip; /* allocated by the provider, so not in spec.controlPlaneIP */
    struct kube_ref cluster, infrastructure; /* the Cluster and the MetalStackCluster */
};

/* Both objects have their own controller's finalizer, but not ours. */
struct capi_cluster *new_capi_cluster(struct world *world, struct capi_options options);
#define NEW_CAPI_CLUSTER(world, ...) \
    new_capi_cluster((world), (struct capi_options){.name = __VA_ARGS__})
/* Gives the Cluster the spec.infrastructureRef that points at the MetalStackCluster. */
void refer_to_capi_infrastructure(const struct capi_cluster *cluster);
void own_capi_cluster(const struct capi_cluster *cluster);
const char *capi_service_tag(const struct capi_cluster *cluster, const char *service);
/* Allocates a machine or a firewall in the mock, tagged as the provider does. */
void add_capi_machine(const struct capi_cluster *cluster, const char *id, bool is_firewall);
/* Makes this template, and the firewall deployment that the cluster refers to, which has its name.
 * They outlast the test, so it begins with clear_capi_firewalls(). */
void add_capi_firewall(const struct capi_cluster *cluster, const char *template);
void clear_capi_firewalls(struct world *world);

/* Ready, with the rights of the chart's Cluster API mode and credentials for the world's mock. */
struct controller_process *start_capi_controller(struct world *world, const char *flags);
/* The same, but with whatever rights use_chart_values() gave last. */
struct controller_process *start_capi_controller_as_is(struct world *world, const char *flags);
/* False too if the MetalStackCluster is gone. */
bool has_capi_finalizer(const struct capi_cluster *cluster);
void await_capi_finalizer(const struct capi_cluster *cluster);

/* A user deletes the Cluster. */
void mark_capi_cluster_deleted(const struct capi_cluster *cluster);
/* Cluster API deletes the MetalStackCluster, once the Machines are gone. */
void delete_capi_infrastructure(const struct capi_cluster *cluster);
/* Both. */
void delete_capi_cluster(const struct capi_cluster *cluster);
/* The provider frees spec.controlPlaneIP and the node network through the mock's API, and lets go.
 * It tries again while the network is in use. A network that is gone already fails the test. */
void play_provider_deletion(const struct capi_cluster *cluster);
/* Waits for the MetalStackCluster to go, then lets the Cluster go as Cluster API does. */
void await_capi_gone(const struct capi_cluster *cluster);
/* The last two. */
void finish_capi_deletion(const struct capi_cluster *cluster);

/* Of the record of this very MetalStackCluster; NULL if it has none. */
const json *find_capi_record(const struct capi_cluster *cluster);
/* Waits until that record has a blocker that mentions `part`. */
void await_capi_blocker(const struct capi_cluster *cluster, const char *part);
/* The messages of the Events about the MetalStackCluster with this reason, or any if it is NULL. */
const char *capi_events(const struct capi_cluster *cluster, const char *reason);
/* Its addresses and its node network are there, and were never written to. */
void assert_capi_lost_nothing(const struct capi_cluster *cluster);
/* As await_pass(), for a controller that has no rights to Gardener's kinds. */
void await_capi_pass(struct world *world);

/* A step that sweeps the ConfigMaps labelled swept-by=<the Cluster's name>, and the rights for it.
 */
#define CAPI_SWEEP                                                                                \
    "{name: sweep, sweep: {apiVersion: v1, kind: ConfigMap, namespace: '${teardown.namespace}', " \
    "labelSelector: 'swept-by=${teardown.name}'}}"
void allow_capi_sweeps(struct world *world);
