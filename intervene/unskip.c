#include "intervene/unskip.h"

#include "intervene/signature.h"
#include "kubeclient/object.h"

struct removal {
    struct amendment amendment;
    struct intervention signature;
};

static bool remove_skip(const struct amendment *amendment, struct arena *arena,
                        struct record *record)
{
    const struct intervention signature =
        CONTAINER_OF(amendment, const struct removal, amendment)->signature;
    if (target_skip(&record->target, signature.id) == NULL)
        return false;
    record->target.skips = skips_without(arena, record->target.skips, signature.id);
    VECTOR_PUSH(arena, record->state.interventions, signature);
    return true;
}

/* Otherwise the skip would come back if the record were lost. */
static bool update_copy(const struct site *site, const struct record *record, struct error *err)
{
    const struct source_ref *source = &record->target.source;
    const struct provider *provider = providers_find(site->actuator.providers, source->kind);
    const json *object = NULL;
    if (provider == NULL)
        return true;
    const struct kube_resource *resource = provider->type->resource;
    if (!kube_find(site->ctx, site->actuator.kube,
                   KUBE_REF(resource, source->namespace, source->name), &object, err))
        return false;
    return !text_equal(kube_uid(object), source->uid) ||
           kube_annotate(
               site->ctx, site->actuator.kube, resource, &object, SKIPS_ANNOTATION,
               skips_annotation(site->ctx->arena, record->target.skips, source->uid, record->uid),
               err) ||
           err->kind == ERROR_NOT_FOUND;
}

/* The skip may be only in the copy, if the record was lost. Saving moves it into the new one. */
static bool recover_skip(const struct deletion *deletion, const char *id, struct dossier *dossier,
                         struct error *err)
{
    struct site *site = deletion->site;
    struct cluster cluster = deletion->cluster;
    struct record_status state = {.phase = PHASE_PRE_DELETE};
    struct store *store = NULL;
    if (!cluster_open_store(site->ctx, site->actuator.kube, &cluster, &state, &store, err))
        return false;
    if (target_skip(&cluster.target, id) == NULL || records_find_skip(dossier->records, id) != NULL)
        return true;
    return store_save(store, site->ctx, &state, err) &&
           dossier_open(site, deletion->key, dossier, err);
}

static bool fail_not_skipped(const struct site *site, const struct dossier *dossier, const char *id,
                             struct error *err)
{
    struct arena *arena = site->ctx->arena;
    const struct record *other = records_find_skip(dossier->others, id);
    if (other != NULL)
        return FAIL(err, ERROR_NOT_FOUND, "%s is skipped for another cluster; use: %s", id,
                    plugin_command(arena, &site->options, STRINGS("unskip", other->name, id)));
    struct strings ids = {0};
    FOR_EACH (record, dossier->records)
        FOR_EACH (skip, record->target.skips)
            strings_add(arena, &ids, skip->id);
    return FAIL(err, ERROR_NOT_FOUND, "%s is not skipped for %s, which skips %s", id,
                dossier->entry.key, text_or(strings_join(arena, ids, ", "), "nothing"));
}

static bool check_is_timely(const struct record *record, const char *id, struct error *err)
{
    const bool has_ended = phase_has_ended(record->state.phase);
    const struct frozen_step *step = frozen_steps_find(record->state.steps, id);
    if (step != NULL && (has_ended || step_is_finished(step)))
        return FAIL(err, ERROR_REFUSED, "step %s has already ended, and does not run again", id);
    return !has_ended || ledger_find_unsettled(&record->state.ledger, ITEM_WEBHOOK, id) == NULL ||
           FAIL(err, ERROR_REFUSED,
                "the teardown has ended, and the collector deletes no webhook configuration; "
                "delete %s yourself, and dismiss record %s",
                id, record->name);
}

bool unskip(struct site *site, const struct listener *listener, struct dossier *dossier,
            const char *id, enum successor *successor, struct error *err)
{
    const struct entry entry = dossier->entry;
    const bool is_open = entry.provider != NULL && (entry.standing == STANDING_DELETING ||
                                                    entry.standing == STANDING_AWAITED);
    struct deletion deletion = {.listener = listener, .may_be_awaited = true};
    if (is_open && (!deletion_open(site->ctx, &site->options, entry.key, &deletion, err) ||
                    !recover_skip(&deletion, id, dossier, err)))
        return false;
    if (records_find_skip(dossier->records, id) == NULL)
        return fail_not_skipped(site, dossier, id, err);
    FOR_EACH (record, dossier->records)
        if (target_skip(&record->target, id) != NULL && !check_is_timely(record, id, err))
            return false;

    struct removal removal = {{remove_skip}, intervention_sign(site, INTERVENTION_UNSKIP, NULL)};
    removal.signature.id = id;
    *successor = is_open ? SUCCESSOR_TEARDOWN : SUCCESSOR_NOBODY;
    FOR_EACH (record, dossier->records) {
        if (target_skip(&record->target, id) != NULL &&
            (!record_amend(site->ctx, site->actuator.kube, &removal.amendment, record, err) ||
             !update_copy(site, record, err)))
            return false;
        if (!is_open && status_needs_follow_up(&record->state) && !record->state.cluster_may_live)
            *successor = SUCCESSOR_COLLECTOR;
    }
    return !is_open || deletion_wake_controller(&deletion, err) || err->kind == ERROR_NOT_FOUND ||
           WRAP(err, "the skip is taken back, but that waits for the controller's next attempt");
}
