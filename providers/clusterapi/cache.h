/* The Cluster API clusters of this management cluster, as small summaries. It decides which changes
 * start an attempt, and answers who else has an id or a network. Shared by all threads. */
#pragma once

#include "actuator/provider.h"
#include "controller/controller.h"
#include "controller/informer.h"
#include "providers/clusterapi/objects.h"

struct clusterapi_cache {
    struct kube_resource owner_kind; /* Cluster, in the version that is served */
    struct informer *clusters, *owners;
    struct controller *controller; /* woken by changes; NULL in a program without workers */

    /* Private. */
    struct informer_handler cluster_handler, owner_handler;
};

/* Makes the informers without starting them. */
void clusterapi_cache_init(struct clusterapi_cache *cache, struct arena *arena,
                           struct kube_client *kube, struct controller *controller);
/* Sets owner_kind; call it before the informers run. ERROR_NOT_FOUND names a CRD that is missing.
 */
MUST_CHECK bool clusterapi_cache_discover(struct clusterapi_cache *cache, const struct context *ctx,
                                          struct kube_client *kube, struct error *err);
MUST_CHECK bool clusterapi_cache_has_synced(const struct clusterapi_cache *cache,
                                            struct error *err);

/* See struct provider. `provider` is left NULL. */
MUST_CHECK bool clusterapi_cache_list_clusters(const struct clusterapi_cache *cache,
                                               struct arena *arena, const char *id,
                                               struct roster *clusters, struct error *err);
/* Adds the keys of the clusters whose standing `counts`, other than the one with this UID, that
 * have `term` as an id, as their node network's, or as their control plane's normalized address.
 * Fails unless the caches are current. */
MUST_CHECK bool clusterapi_cache_find_others(const struct clusterapi_cache *cache,
                                             struct arena *arena, const char *term,
                                             const char *own_uid, bool (*counts)(enum standing),
                                             struct strings *keys, struct error *err);
