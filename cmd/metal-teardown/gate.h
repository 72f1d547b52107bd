/* The one gate before every write of a worker. Set up before the workers start, then only read. */
#pragma once

#include "actuator/provider.h"
#include "controller/leader.h"

struct worker_gate {
    struct write_gate gate;
    const struct actuator *actuator;
    struct leader *leader; /* NULL without an election */
};

struct write_gate *worker_gate_interface(struct worker_gate *gate);
