/* The caches behind holdMachines. A change that matters enqueues the key of the Cluster. Shared by
 * all threads. */
#pragma once

#include "controller/controller.h"
#include "controller/informer.h"
#include "providers/clusterapi/hold/rules.h"

/* Of a Machine, a Cluster or a MetalStackCluster. Found by its Cluster's key, except that a
 * Cluster is found by its infrastructure_key. */
struct hold_summary {
    struct summary summary;
    const char *cluster_key;        /* NULL for a MetalStackCluster without an owner reference */
    const char *infrastructure_key; /* of the MetalStackCluster that a Cluster refers to, or NULL */
    struct held_machine state;
    bool has_finalizer;
    const json *labels;
    uint64_t digest;
};

struct hold_source {
    struct informer *informer;

    /* Private. */
    struct informer_handler handler;
    struct hold_watch *watch;
};

struct hold_watch {
    struct kube_resource owner_kind, machine_kind;
    struct hold_source machines, owners, clusters, policies;
    struct controller *controller;
};

/* Machines are read in the version of `owner_kind`: Cluster API serves the two alike. */
void hold_watch_init(struct hold_watch *watch, struct arena *arena, struct kube_client *kube,
                     const struct kube_resource *owner_kind, struct controller *controller);
void hold_watch_start(struct hold_watch *watch, const struct context *ctx);
void hold_watch_stop(struct hold_watch *watch);

const struct hold_summary *hold_summary_of(const struct summary *summary);
/* The MetalStackClusters of the Cluster with this key. */
struct summaries hold_watch_find_clusters(const struct hold_watch *watch, struct arena *arena,
                                          const char *key);
/* Of all in the metadata that a decision rests on. */
uint64_t hold_digest(const json *object);
/* Whether a policy with holdMachines applies to the Cluster with this key and these labels. */
bool hold_watch_is_wanted(const struct hold_watch *watch, const char *key, const json *labels);
