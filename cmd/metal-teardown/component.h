/* One entry of --controllers, as the manager runs it. To add one, write a constructor like the one
 * below, and list it in component.c. The main thread makes every call but has_synced(). */
#pragma once

#include "actuator/teardown.h"
#include "cmd/metal-teardown/gate.h"
#include "cmd/metal-teardown/options.h"

struct component {
    /* Starts filling the caches, on a standby too. Without caches, this and the next are NULL. */
    void (*watch)(struct component *component, const struct context *ctx);
    bool (*has_synced)(struct component *component, struct error *err);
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
    struct worker_gate *gate;
};

/* What --controllers accepts. */
struct strings component_names(struct arena *arena);
MUST_CHECK bool component_new(const char *name, const struct wiring *wiring,
                              struct component **component, struct error *err);

MUST_CHECK bool infrastructure_component_new(const struct wiring *wiring,
                                             struct component **component, struct error *err);
MUST_CHECK bool collector_component_new(const struct wiring *wiring, struct component **component,
                                        struct error *err);
MUST_CHECK bool metalstackcluster_component_new(const struct wiring *wiring,
                                                struct component **component, struct error *err);
struct component *records_component_new(const struct wiring *wiring);
/* With `shares_namespace`, steps must be tied as they must where clusters share a namespace. */
struct component *policies_component_new(const struct wiring *wiring, bool shares_namespace);
