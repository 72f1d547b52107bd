#include "providers/gardener/decide.h"

bool is_migrating(const struct infrastructure *infrastructure, const struct shoot *shoot)
{
    return infrastructure->request == REQUEST_MIGRATE ||
           infrastructure->last.type == OPERATION_MIGRATE ||
           (shoot->deleted_at == 0 && shoot->last.type == OPERATION_MIGRATE);
}

enum decision decide(const struct infrastructure *infrastructure, const struct shoot *shoot)
{
    if (!infrastructure->is_ours || shoot->last.state == STATE_FAILED ||
        infrastructure->request == REQUEST_WAIT_FOR_STATE)
        return DECIDE_NOTHING;
    if (infrastructure->deleted_at == 0 || !infrastructure->has_finalizer)
        return DECIDE_NOTHING;
    return is_migrating(infrastructure, shoot) ? DECIDE_LET_GO : DECIDE_DELETE;
}
