/* From an Infrastructure to a cluster: its Cluster, provider config, endpoint and credentials,
 * all read afresh for each attempt. Results live in the context's arena. */
#pragma once

#include "actuator/cluster.h"
#include "providers/gardener/decide.h"

struct shoot_infrastructure {
    struct cluster cluster;
    struct infrastructure infrastructure;
    struct shoot shoot;
    enum decision decision;
    bool has_target;               /* resolve_target() has run */
    struct kube_call *secret_read; /* under way for resolve_target(); may be NULL */
    const json *cluster_object;    /* NULL unless shoot.is_known */
};

/* Enough to decide what to do. What goes wrong becomes a blocker of the cluster. */
struct shoot_infrastructure resolve_shoot(const struct context *ctx, struct kube_client *kube,
                                          const json *object);
/* Pure. Sets the decision, and what it means to the driver. */
void resolve_course(struct shoot_infrastructure *resolved, struct reconcile_policy policy);
/* Completes the target and the access, or adds blockers. Only the first call does anything. */
void resolve_target(const struct context *ctx, struct kube_client *kube,
                    struct shoot_infrastructure *resolved);
/* The hold that a failed shoot is. */
struct blocker shoot_failure(struct arena *arena, const json *cluster, const struct shoot *shoot);
