#include "providers/gardener/decide.h"

/* Whether the object's deletion is part of a move to another seed. */
static bool gardener_is_migrating(const struct infrastructure *infrastructure,
                                  const struct shoot *shoot)
{
    /* A shoot that is deleted just after its seed changed still migrates first. */
    return infrastructure->request == REQUEST_MIGRATE ||
           infrastructure->last.type == OPERATION_MIGRATE ||
           (shoot->last.type == OPERATION_MIGRATE &&
            (shoot->deleted_at == 0 || shoot->last.state != STATE_SUCCEEDED));
}

enum standing gardener_standing(const struct infrastructure *infrastructure,
                                const struct shoot *shoot)
{
    if (gardener_is_migrating(infrastructure, shoot))
        return STANDING_MOVING;
    if (infrastructure->deleted_at != 0)
        return infrastructure->has_finalizer ? STANDING_DELETING : STANDING_RELEASED;
    return shoot->deleted_at != 0 ? STANDING_AWAITED : STANDING_LIVE;
}

static bool is_unfinished(const struct infrastructure *infrastructure)
{
    return infrastructure->last.type == OPERATION_NONE ||
           infrastructure->last.state != STATE_SUCCEEDED;
}

static enum decision decide_deletion(const struct infrastructure *infrastructure,
                                     const struct shoot *shoot)
{
    if (!infrastructure->has_finalizer)
        return DECIDE_NOTHING;
    if (gardener_is_migrating(infrastructure, shoot))
        return DECIDE_LET_GO;
    return shoot->force_deletion || infrastructure->is_abandoned ? DECIDE_FORCE_DELETE
                                                                 : DECIDE_DELETE;
}

enum decision gardener_decide(const struct infrastructure *infrastructure,
                              const struct shoot *shoot, struct reconcile_policy policy)
{
    const bool deleting = infrastructure->deleted_at != 0;
    const bool abandoned = deleting && infrastructure->is_abandoned;
    if (!infrastructure->is_ours || (shoot->last.state == STATE_FAILED && !abandoned) ||
        infrastructure->request == REQUEST_WAIT_FOR_STATE)
        return DECIDE_NOTHING;
    if (infrastructure->request == REQUEST_MIGRATE)
        return DECIDE_MIGRATE;
    if (deleting)
        return decide_deletion(infrastructure, shoot);
    if (infrastructure->last.type == OPERATION_MIGRATE &&
        infrastructure->request != REQUEST_RESTORE)
        return is_unfinished(infrastructure) ? DECIDE_MIGRATE : DECIDE_NOTHING;
    const bool due = policy.ignore_operation_annotation &&
                     (!infrastructure->generation_is_observed ||
                      infrastructure->last.updated < policy.started - policy.started % 1000);
    return infrastructure->request != REQUEST_NONE || is_unfinished(infrastructure) || due
               ? DECIDE_PROVISION
               : DECIDE_NOTHING;
}

enum operation_type provision_type(const struct infrastructure *infrastructure)
{
    const enum operation_type last = infrastructure->last.type;
    if (infrastructure->request == REQUEST_RESTORE)
        return OPERATION_RESTORE;
    if (last == OPERATION_NONE)
        return OPERATION_CREATE;
    const bool continues = last == OPERATION_CREATE || last == OPERATION_RESTORE;
    return continues && is_unfinished(infrastructure) ? last : OPERATION_RECONCILE;
}
