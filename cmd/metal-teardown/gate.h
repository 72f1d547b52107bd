/* The one gate before every write of a worker. Set up before the workers start, then only read. */
#pragma once

#include "controller/leader.h"
#include "providers/gardener/stock.h"

struct worker_gate {
    struct write_gate gate;
    bool dry_run;
    struct leader *leader;     /* NULL without an election */
    struct stock_guard *stock; /* NULL unless we act on Infrastructure objects */
};

struct write_gate *worker_gate_interface(struct worker_gate *gate);
