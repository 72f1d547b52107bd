#include "cmd/metal-teardown/internal.h"

#include "base/log.h"

static bool permits(struct write_gate *interface, const struct http_request *request,
                    struct error *err)
{
    const struct worker_gate *gate = CONTAINER_OF(interface, struct worker_gate, gate);
    if (gate->actuator->dry_run)
        return FAIL(err, ERROR_WRITE_GATED, "this is a dry run");
    bool permitted = true;
    FOR_EACH (provider, gate->actuator->providers)
        if (permitted && (*provider)->type->permits_writes != NULL)
            permitted = (*provider)->type->permits_writes(*provider, err);
    /* The lease comes last, as close to the write as can be. */
    if (permitted && (gate->leader == NULL || leader_is_held(gate->leader, err)))
        return true;
    /* No status or Event can say so: those are writes too. */
    LOG_INFO("held back a write", {"write", request->description}, {"reason", err->message});
    return false;
}

struct write_gate *worker_gate_interface(struct worker_gate *gate)
{
    gate->gate.permits = permits;
    return &gate->gate;
}
