/* The Cluster API provider: it runs beside metal-stack's own, and gives back what that leaks. It
 * uses the actuator's own_access. */
#pragma once

#include "actuator/teardown.h"
#include "providers/clusterapi/cache.h"

struct clusterapi {
    struct provider provider;
    struct clusterapi_cache
        cache; /* the caller starts and stops its informers and its controller */

    /* Private. */
    struct reconciler reconciler;
    const struct actuator *actuator;
};

/* With no workers, for a program that only uses the provider. */
struct clusterapi *clusterapi_new(struct arena *arena, const struct actuator *actuator,
                                  int workers);
