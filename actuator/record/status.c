#include "actuator/record/status.h"

static const char *const phase_names[] = {
    [PHASE_PRE_DELETE] = "PreDelete",   [PHASE_RELEASING] = "Releasing",
    [PHASE_POST_DELETE] = "PostDelete", [PHASE_DONE] = "Done",
    [PHASE_ABANDONED] = "Abandoned",
};

const char *phase_name(enum teardown_phase phase)
{
    return phase_names[phase];
}

enum teardown_phase phase_from_name(const char *name)
{
    return (enum teardown_phase)names_index(phase_names, COUNT_OF(phase_names), name,
                                            PHASE_PRE_DELETE);
}

bool phase_has_ended(enum teardown_phase phase)
{
    return phase == PHASE_DONE || phase == PHASE_ABANDONED;
}

enum teardown_phase status_final_phase(const struct record_status *state)
{
    FOR_EACH (entry, state->ledger.resources)
        if (resource_is_left(entry))
            return PHASE_ABANDONED;
    return state->ledger.could_look ? PHASE_DONE : PHASE_ABANDONED;
}

static const char *const intervention_names[] = {
    [INTERVENTION_OTHER] = "other",     [INTERVENTION_APPLY] = "apply",
    [INTERVENTION_ORPHANS] = "orphans", [INTERVENTION_UNSKIP] = "unskip",
    [INTERVENTION_DISMISS] = "dismiss", [INTERVENTION_RESTORE] = "restore",
};

const char *intervention_name(enum intervention_verb verb)
{
    return intervention_names[verb];
}

enum intervention_verb intervention_from_name(const char *name)
{
    return (enum intervention_verb)names_index(intervention_names, COUNT_OF(intervention_names),
                                               name, INTERVENTION_OTHER);
}

const struct intervention *status_dismissal(const struct record_status *state)
{
    FOR_EACH (intervention, state->interventions)
        if (intervention->verb == INTERVENTION_DISMISS)
            return intervention;
    return NULL;
}

bool status_needs_follow_up(const struct record_status *state)
{
    return state->phase == PHASE_ABANDONED && status_dismissal(state) == NULL;
}
