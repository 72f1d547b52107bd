#include "intervene/dismiss.h"

#include "intervene/signature.h"

struct dismissal {
    struct amendment amendment;
    struct intervention signature;
};

static bool close_record(const struct amendment *amendment, struct arena *arena,
                         struct record *record)
{
    struct record_status *state = &record->state;
    if (!status_needs_follow_up(state))
        return false;
    VECTOR_PUSH(arena, state->interventions,
                CONTAINER_OF(amendment, const struct dismissal, amendment)->signature);
    state->collecting_until = 0;
    return true;
}

bool dismiss(const struct site *site, const struct dossier *dossier, const char *reason,
             struct records *dismissed, struct error *err)
{
    const struct entry *entry = &dossier->entry;
    const struct dismissal dismissal = {{close_record},
                                        intervention_sign(site, INTERVENTION_DISMISS, reason)};
    /* While the finalizer is there, the next attempt reopens an ended record. */
    const char *unfinished =
        entry->provider != NULL && entry->standing == STANDING_DELETING && entry->record != NULL
            ? entry->record->name
            : NULL;
    const char *state = "it has no record";
    FOR_EACH (listed, dossier->records) {
        struct record record = *listed;
        if (dossier->named != NULL && !text_equal(record.name, dossier->named))
            continue;
        if (text_equal(record.name, unfinished)) {
            state = "its teardown has not ended; see `skip` and `abandon`";
            continue;
        }
        if (!record_amend(site->ctx, site->actuator.kube, &dismissal.amendment, &record, err))
            return false;
        if (status_needs_follow_up(&record.state))
            return FAIL(err, ERROR_INVALID,
                        "the API server dropped the dismissal of %s; update the CRD "
                        "teardowns.metal-teardown.dev",
                        record.name);
        if (record.state.phase == PHASE_ABANDONED)
            VECTOR_PUSH(site->ctx->arena, *dismissed, record);
        state = text_format(site->ctx->arena, "record %s is %s", record.name,
                            phase_name(record.state.phase));
    }
    return dismissed->count > 0 ||
           FAIL(err, ERROR_REFUSED, "%s has no Abandoned record to dismiss: %s", entry->key, state);
}
