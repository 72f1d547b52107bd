/* What the rest of the program needs from a cluster manager such as Gardener. A provider says what
 * its objects mean and how to report; teardown_reconcile() acts. A provider is shared by all
 * threads; results live in the context's arena.
 */
#pragma once

#include "actuator/actuator.h"
#include "actuator/advice.h"

/* The delay for an object that changed under us before the work began. */
#define AT_ONCE 50

/* A cluster as listed: from a provider's cache, or by its record alone. */
struct entry {
    struct provider *provider;    /* NULL if only its record was found */
    const char *namespace, *name; /* of its source object, which may be gone */
    const char *uid;              /* of that object; NULL if it is gone */
    struct strings ids;           /* empty if they cannot be read */
    enum standing standing;
    millis since;              /* when its deletion or move began; 0 if it has not, or is unknown */
    const char *provider_hold; /* these two as in struct target */
    struct strings held_addresses;
    const char *garden_key; /* namespace/name of its Shoot; may be empty */

    /* Providers leave the rest to inspect/roster.h. */
    const char *key;             /* namespace/name */
    const char *short_name;      /* its namespace, if that means only this cluster; else its key */
    const struct record *record; /* may be NULL */
    bool is_gone;                /* then `standing` means nothing */
    const char *seed;            /* only for a Shoot that was listed in a garden; may be "" */
    struct {
        const char *cause, *message, *culprit; /* each may be empty */
        bool is_blocked;
    } headline; /* the one cause that best says where its deletion stands */
};

struct roster {
    VECTOR_OF(struct entry);
};

/* What a provider is told of an attempt, to show in its own terms. */
enum milestone {
    MILESTONE_BEGUN,   /* its write may be left under way, as the source's `status_write` */
    MILESTONE_WAITING, /* for a running step or another controller, which is no failure */
    MILESTONE_BLOCKED,
    MILESTONE_ENDED, /* the finalizer goes next */
    MILESTONE_MOVED, /* the finalizer has gone, and nothing was released */
};

/* For a provider that runs as a controller. */
struct provider_options {
    int workers;
    const char *namespace; /* our own */
    bool ignore_operation_annotation;
    struct write_gate *lease; /* asks only whether we lead; NULL without an election */
};

struct provider {
    const struct provider_type *type;
    const struct actuator *actuator;
};

/* One constant table for each provider, listed in providers/registry.c. */
struct provider_type {
    const char *name;                     /* in --controllers */
    const struct kube_resource *resource; /* the kind of its source objects */
    const char *finalizer;
    const char *move_notice; /* for the log, in its own word for a move */
    bool needs_own_access;   /* its objects name no credentials for metal-api */
    bool has_webhooks;       /* its clusters have webhook configurations */
    bool can_pause; /* then nothing is written about a cluster on hold, even before our turn */

    /* Names and advice. They also serve a record or a snapshot, where no provider is loaded. */
    const char *namespace_prefix; /* of namespaces that hold one cluster; NULL if they share them */
    /* The object's name that an id stands for, or NULL. NULL if ids are not made of names. */
    const char *(*name_in_id)(const char *namespace, const char *id);
    /* An entry's `garden_key` by its source object's names, or NULL. May be NULL. */
    const char *(*guess_garden_key)(struct arena *arena, const char *namespace, const char *name);
    bool replaces_stock; /* the stock controller would otherwise delete its clusters */
    const char
        *manager_finalizer; /* on a source object, which its diagnosis explains; may be NULL */
    const struct advice_template *advice; /* by cause; `waiting` is NULL where it has none */

    /* `options` is NULL for a program that only loads it. Releasing `arena` joins its threads. */
    struct provider *(*create)(struct arena *arena, const struct actuator *actuator,
                               const struct provider_options *options);
    /* Fills the caches with one list each, for a program that does not watch. ERROR_NOT_FOUND means
     * that this kind of cluster is not installed here. */
    bool (*load)(struct provider *provider, const struct context *ctx, struct error *err);
    /* Adds the clusters that have this id, or all if it is NULL. Fails unless the caches are
     * current, but still adds those that it knows. */
    bool (*list_clusters)(struct provider *provider, const struct context *ctx, const char *id,
                          struct roster *entries, struct error *err);
    /* See struct neighbours. */
    bool (*find_users)(struct provider *provider, const struct context *ctx,
                       const struct target *target, struct usable resource, struct strings *users,
                       struct error *err);

    /* What the source object means, from a fresh read of all that decides its course. What goes
     * wrong becomes a blocker. The next three take only a cluster that this has returned. */
    struct cluster *(*read)(struct provider *provider, const struct context *ctx,
                            const json *object);
    /* Resolves the target and the access, if read() has left that until it is needed. May be NULL.
     */
    void (*complete)(struct provider *provider, const struct context *ctx, struct cluster *cluster);
    /* Its own work on the object before the course is taken, such as adding our finalizer. */
    bool (*tend)(struct provider *provider, const struct context *ctx, struct cluster *cluster,
                 millis *again_after, struct error *err);
    /* May be NULL. */
    bool (*publish)(struct provider *provider, const struct context *ctx, struct cluster *cluster,
                    enum milestone milestone, struct blockers blockers, struct error *err);

    /* The complete cluster "namespace/name", if its source object has lost our finalizer or is
     * gone, and nothing shows that a teardown finished or that it moved; else NULL. May be NULL. */
    bool (*read_remains)(struct provider *provider, const struct context *ctx, const char *key,
                         struct cluster **cluster, struct error *err);

    /* Fails if another controller may be acting on the source objects: with ERROR_CONFLICT and
     * its "namespace/name" in `pod` if one was seen. May be NULL. */
    bool (*check_no_rival)(struct provider *provider, const struct context *ctx, const char **pod,
                           struct error *err);
    /* How that controller fares with the cluster. Set if check_no_rival is. */
    struct blocker (*describe_rival)(const struct context *ctx, const struct cluster *cluster,
                                     const char *pod);
    /* Adds what holds the cluster's deletion up before or after our part, and a sentence for each
     * thing that it could not read. It may read more than the controller has the right to. */
    void (*diagnose)(struct provider *provider, const struct context *ctx,
                     const struct entry *entry, struct blockers *blockers, struct strings *unread);

    /* As a controller, in this order. prepare() gets the arena that created it, and may be NULL.
     * A standby watches too, and only a leader works. stop() follows the cancellation. */
    bool (*prepare)(struct provider *provider, const struct context *ctx, struct error *err);
    void (*watch)(struct provider *provider, const struct context *ctx);
    bool (*has_synced)(struct provider *provider, struct error *err);
    void (*work)(struct provider *provider, const struct context *ctx);
    void (*stop)(struct provider *provider);
    /* Asked before each write of any worker. May be NULL. */
    bool (*permits_writes)(struct provider *provider, struct error *err);
};

/* Reads the source object "namespace/name" and all that it refers to, afresh. ERROR_NOT_FOUND if it
 * is gone; anything else that is missing becomes a blocker of the cluster. */
MUST_CHECK bool provider_resolve(struct provider *provider, const struct context *ctx,
                                 const char *key, struct cluster *cluster, struct error *err);
void provider_complete(struct provider *provider, const struct context *ctx,
                       struct cluster *cluster);

/* NULL if none has source objects of this kind. */
struct provider *providers_find(struct providers providers, const char *kind);
/* Asks them all, and fails if any did. */
MUST_CHECK bool providers_list_clusters(struct providers providers, const struct context *ctx,
                                        const char *id, struct roster *entries, struct error *err);
const struct neighbours *providers_as_neighbours(struct arena *arena, struct providers providers);
/* "namespace/name" */
char *entry_key(struct arena *arena, const struct entry *entry);
/* "plural.group" */
const char *resource_plural(struct arena *arena, const struct kube_resource *resource);
/* "plural.group/namespace/name", or "plural.group/name" if the kind is cluster-scoped. */
char *resource_path(struct arena *arena, const struct kube_resource *resource,
                    const char *namespace, const char *name);
