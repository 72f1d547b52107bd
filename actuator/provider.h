/* What the rest of the program needs from a cluster manager such as Gardener. providers/ implements
 * it and cmd/ wires it. A provider is shared by all threads; results live in the context's arena.
 */
#pragma once

#include "actuator/cluster.h"
#include "metalclient/metal.h"

/* A cluster that exists here, from a provider's cache. */
struct entry {
    struct provider *provider;
    const char *namespace, *name; /* of its source object, which may be gone */
    struct strings ids;           /* empty if they cannot be read */
    enum standing standing;
    millis since;              /* when its deletion began; 0 if it has not */
    const char *provider_hold; /* these two as in struct target */
    struct strings held_addresses;
};

struct entries {
    VECTOR_OF(struct entry);
};

struct provider {
    const struct kube_resource *resource; /* the kind of its source objects */
    const char *finalizer;

    /* Fills the caches with one list each, for a program that does not watch. ERROR_NOT_FOUND means
     * that this kind of cluster is not installed here. */
    bool (*load)(struct provider *provider, const struct context *ctx, struct error *err);
    /* Adds the clusters that have this id, or all if it is NULL. Fails unless the caches are
     * current, but still adds those that it knows. */
    bool (*list_clusters)(struct provider *provider, const struct context *ctx, const char *id,
                          struct entries *entries, struct error *err);
    /* Adds the name of each cluster here, other than `target`, that is not being deleted and has
     * `network` as its node network. Fails unless the caches are current. */
    bool (*find_network_users)(struct provider *provider, const struct context *ctx,
                               const struct target *target, const struct metal_network *network,
                               struct strings *users, struct error *err);
    /* Adds the name of each cluster here, other than `target`, whose teardown has not ended and
     * that names `address` in its spec, however spelled. Asks only the caches, and fails unless
     * they are current. May be NULL. */
    bool (*find_address_users)(struct provider *provider, const struct context *ctx,
                               const struct target *target, const char *address,
                               struct strings *users, struct error *err);
    /* Reads the source object "namespace/name" and all that it refers to, afresh. ERROR_NOT_FOUND
     * if it is gone; anything else that is missing becomes a blocker of the cluster. */
    bool (*resolve)(struct provider *provider, const struct context *ctx, const char *key,
                    struct cluster *cluster, struct error *err);
    /* One attempt, exactly as the controller makes it. See struct reconciler. */
    bool (*reconcile)(struct provider *provider, const struct context *ctx, const char *key,
                      millis *again_after, struct error *err);
    /* Fails if another controller may be acting on the source objects: with ERROR_CONFLICT and
     * "pod namespace/name" in the message if one was seen. May be NULL. */
    bool (*check_no_rival)(struct provider *provider, const struct context *ctx, struct error *err);
    /* Adds what holds the cluster's deletion up before or after our part, and a sentence for each
     * thing that it could not read. It may read more than the controller has the right to. */
    void (*diagnose)(struct provider *provider, const struct context *ctx,
                     const struct entry *entry, struct blockers *outside_blockers,
                     struct strings *unread);
};

struct providers {
    VECTOR_OF(struct provider *);
};

/* NULL if none has source objects of this kind. */
struct provider *providers_find(struct providers providers, const char *kind);
MUST_CHECK bool providers_list_clusters(struct providers providers, const struct context *ctx,
                                        const char *id, struct entries *entries, struct error *err);
/* "namespace/name" */
char *entry_key(struct arena *arena, const struct entry *entry);
