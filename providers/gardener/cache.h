/* The shoots of this seed, as small summaries of its Infrastructure and Cluster objects. It decides
 * which changes start an attempt, and answers who else uses a network. Shared by all threads. */
#pragma once

#include "actuator/provider.h"
#include "controller/controller.h"
#include "controller/informer.h"
#include "providers/gardener/decide.h"

struct gardener_cache {
    struct informer *infrastructures, *clusters;
    struct controller *controller; /* woken by changes; NULL in a program without workers */
    struct reconcile_policy policy;

    /* Private. */
    struct informer_handler infrastructure_handler, cluster_handler;
};

/* Makes the informers without starting them. */
void gardener_cache_init(struct gardener_cache *cache, struct arena *arena,
                         struct kube_client *kube, struct controller *controller,
                         struct reconcile_policy policy);
/* Starts an attempt on every object that has work to do. */
void gardener_cache_wake_all(const struct gardener_cache *cache);
MUST_CHECK bool gardener_cache_has_synced(const struct gardener_cache *cache, struct error *err);
/* For these two, see struct provider. */
MUST_CHECK bool gardener_cache_list_clusters(const struct gardener_cache *cache,
                                             struct arena *arena, const char *id,
                                             struct roster *clusters, struct error *err);
MUST_CHECK bool gardener_cache_find_network_users(const struct gardener_cache *cache,
                                                  struct arena *arena, const struct target *target,
                                                  const struct metal_network *network,
                                                  struct strings *users, struct error *err);
