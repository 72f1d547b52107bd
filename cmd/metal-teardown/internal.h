/* The parts of the controller's program. */
#pragma once

#include "actuator/provider.h"
#include "cmd/metal-teardown/options.h"
#include "controller/leader.h"

/* A part of the controller that is no provider, as the main thread runs it. */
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

/* The one gate before every write of a worker. Set up before the workers start, then only read. */
struct worker_gate {
    struct write_gate gate;
    const struct actuator *actuator;
    struct leader *leader; /* NULL without an election */
};

struct write_gate *worker_gate_interface(struct worker_gate *gate);

/* Wires the controllers together and runs them. Returns once the context is cancelled and every
 * thread has stopped. Losing the lease cancels it, and is an error. */
MUST_CHECK bool manager_run(const struct context *ctx, const struct options *options,
                            struct error *err);
