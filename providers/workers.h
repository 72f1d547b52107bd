/* A provider's work queue, whose workers run teardown_reconcile(). */
#pragma once

#include "actuator/provider.h"
#include "controller/controller.h"

/* NULL without `options`. */
struct controller *workers_new(struct arena *arena, struct provider *provider,
                               const struct provider_options *options);
