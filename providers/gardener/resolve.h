/* From an Infrastructure to a subject: its Cluster, provider config, endpoint and credentials,
 * all read afresh for each attempt. Results live in the context's arena. */
#pragma once

#include "actuator/cluster.h"
#include "providers/gardener/objects.h"

struct shoot_infrastructure {
    struct subject subject;
    struct infrastructure infrastructure;
    struct shoot shoot;
    const json *cluster; /* NULL unless shoot.is_known */
};

/* Enough to decide what to do. What goes wrong becomes an obstacle of the subject. */
struct shoot_infrastructure resolve_shoot(const struct context *ctx, struct kube_client *kube,
                                          const json *object);
/* Completes the target and the access, or adds obstacles. */
void resolve_target(const struct context *ctx, struct kube_client *kube,
                    struct shoot_infrastructure *resolved);
/* The hold that a failed shoot is. */
struct blocker shoot_failure(struct arena *arena, const json *cluster, const struct shoot *shoot);
