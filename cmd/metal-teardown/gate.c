#include "cmd/metal-teardown/gate.h"

#include "base/log.h"

static bool permits(struct write_gate *interface, const struct http_request *request,
                    struct error *err)
{
    const struct worker_gate *gate = CONTAINER_OF(interface, struct worker_gate, gate);
    if (gate->dry_run)
        return FAIL(err, ERROR_WRITE_GATED, "this is a dry run");
    /* The lease comes last, as close to the write as can be. */
    if ((gate->stock == NULL || stock_guard_permits(gate->stock, err)) &&
        (gate->leader == NULL || leader_is_held(gate->leader, err)))
        return true;
    /* No status or Event can say so: those are writes too. */
    LOG_INFO("held back a write", {"write", request->intent}, {"reason", err->message});
    return false;
}

struct write_gate *worker_gate_interface(struct worker_gate *gate)
{
    gate->gate.permits = permits;
    return &gate->gate;
}
