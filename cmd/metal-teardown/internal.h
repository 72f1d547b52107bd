/* The parts of the controller's program. */
#pragma once

#include "actuator/provider.h"
#include "cmd/metal-teardown/options.h"
#include "controller/informer.h"
#include "controller/leader.h"

/* What a constructor may use and add to. No thread runs yet. */
struct wiring {
    struct arena *arena;
    const struct options *options;
    const char *namespace; /* our own */
    struct actuator *actuator;
    struct write_gate *lease; /* asks only whether we lead; NULL without an election */
    struct informer *records; /* it starts once this process leads */
    struct {
        VECTOR_OF(struct controller *);
    } tickers; /* they run once this process leads */
};

/* These come after all providers. */
void records_wire(struct wiring *wiring); /* before the collector */
MUST_CHECK bool collector_wire(struct wiring *wiring, struct error *err);
struct policy_checker *policy_checker_new(const struct wiring *wiring);
void policy_checker_start(const struct policy_checker *checker, const struct context *ctx);
/* After the context was cancelled. It may never have started. */
void policy_checker_stop(const struct policy_checker *checker);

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
