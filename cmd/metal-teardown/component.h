/* A part of the controller that is no provider, as the main thread runs it. */
#pragma once

#include "actuator/provider.h"
#include "cmd/metal-teardown/options.h"

struct component {
    /* Once this process leads. The context has the workers' gate. */
    void (*work)(struct component *component, const struct context *ctx);
    /* Joins whatever writes, after the context was cancelled. work() may never have run. */
    void (*stop)(struct component *component);
};

/* What a constructor may use and add to. No thread runs yet. */
struct wiring {
    struct arena *arena;
    const struct options *options;
    const char *namespace; /* our own */
    struct actuator *actuator;
    struct write_gate *lease; /* asks only whether we lead; NULL without an election */
};

/* These come after all providers. */
MUST_CHECK bool collector_component_new(const struct wiring *wiring, struct component **component,
                                        struct error *err);
struct component *records_component_new(const struct wiring *wiring);
struct component *policies_component_new(const struct wiring *wiring);
