#include "providers/clusterapi/hold/rules.h"

enum hold_progress hold_progress_of(const struct record *record, millis now)
{
    if (record == NULL)
        return HOLD_STEPS_STALLED;
    if (record->target.mode == MODE_FORCE_DELETE || phase_has_ended(record->state.phase))
        return HOLD_STEPS_OVER;
    const struct frozen_step *next = frozen_steps_next(record->state.steps, STEP_PRE_DELETE);
    if (next == NULL)
        return record->state.steps_are_frozen ? HOLD_STEPS_OVER : HOLD_STEPS_STALLED;
    if (next->state == STEP_PENDING)
        return HOLD_STEPS_STALLED;

    /* Only the timeout and onFailure matter here, and even an invalid step has those. */
    SCOPED_ARENA(scratch);
    const struct step_scope scope = scope_example(true);
    struct policy_problems ignored = {0};
    struct step step;
    step_inspect((struct place){scratch, &ignored, "", next->definition}, next->phase,
                 next->for_one_cluster, &scope, &step);
    if (now < next->started + step.timeout)
        return HOLD_STEPS_RUNNING;
    return step.continues_on_failure ? HOLD_STEPS_STALLED : HOLD_STEPS_OVER;
}

static bool forbids_writes(const struct hold_facts *facts)
{
    return lifecycle_is_suspended(facts->owner.life) ||
           lifecycle_is_suspended(facts->cluster.life) || facts->cluster.is_external;
}

/* The MetalStackCluster may be deleting too: `kubectl delete -f` takes it along with the Cluster.
 */
static bool can_run_steps_in_time(const struct hold_facts *facts)
{
    return facts->owner.presence == OWNER_PRESENT && facts->cluster.has_finalizer;
}

bool hold_awaits_steps(const struct hold_facts *facts)
{
    return !forbids_writes(facts) && can_run_steps_in_time(facts) &&
           facts->owner.life.deleted_at != 0;
}

bool hold_decide(const struct hold_facts *facts, const struct held_machine *machine)
{
    if (forbids_writes(facts) || lifecycle_is_suspended(machine->life))
        return machine->has_hook;
    /* Nothing is added during a deletion, so a hook that was lifted stays off. */
    if (hold_awaits_steps(facts))
        return machine->has_hook && facts->progress != HOLD_STEPS_OVER &&
               facts->stalled_for < HOLD_STALL_LIMIT;
    return can_run_steps_in_time(facts) && facts->is_wanted && machine->life.deleted_at == 0;
}
