/* One attempt on one Infrastructure: read it, decide, act, report. */
#pragma once

#include "actuator/teardown.h"
#include "providers/gardener/decide.h"

/* As struct reconciler's function. */
MUST_CHECK bool infrastructure_reconcile(const struct actuator *actuator,
                                         struct reconcile_policy policy, const struct context *ctx,
                                         const char *key, millis *again_after, struct error *err);
