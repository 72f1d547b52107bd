#include "inspect/snapshot/snapshot.h"

#include "inspect/explain/advice.h"
#include "inspect/preflight/preflight.h"

static void add_unread(struct arena *arena, struct snapshot *snapshot, struct strings sentences)
{
    FOR_EACH (sentence, sentences)
        strings_add(arena, &snapshot->unread, *sentence);
}

/* What the operator may not read says nothing about what the controller may. Once our part is
 * over, no blocker holds anything up. */
static void set_aside_unread(struct arena *arena, struct snapshot *snapshot)
{
    struct blockers kept = {0};
    FOR_EACH (blocker, snapshot->survey.blockers) {
        const char *sentence = blocker->message;
        if (blocker->cause == CAUSE_NO_OWN_CREDENTIALS) {
            sentence = text_format(
                arena, "%s; %s", blocker->message,
                advice_template_for(arena, &(struct advice_scope){0}, blocker)->waiting);
        } else if (blocker->cause != CAUSE_MISSING_RIGHT &&
                   blocker->cause != CAUSE_KUBERNETES_ERROR &&
                   snapshot->standing != STANDING_RELEASED) {
            VECTOR_PUSH(arena, kept, *blocker);
            continue;
        }
        strings_add(arena, &snapshot->unread, sentence);
        VECTOR_PUSH(arena, snapshot->set_aside, *blocker);
    }
    snapshot->survey.blockers = kept;
    add_unread(arena, snapshot, snapshot->survey.unread);
}

static void take_survey(struct site *site, struct cluster cluster, struct snapshot *snapshot)
{
    snapshot->has_survey = true;
    if (cluster.standing == STANDING_MOVING) {
        snapshot->survey = (struct survey){.target = cluster.target};
        return;
    }
    if (cluster.standing == STANDING_LIVE || cluster.standing == STANDING_AWAITED) {
        cluster.target.mode = MODE_PREVIEW;
        /* Like the machines, the provider's hold goes in the course of a deletion. */
        cluster.target.provider_hold = NULL;
        if (cluster.target.deletion_began == 0)
            cluster.target.deletion_began = snapshot->taken;
    }
    snapshot->survey = survey_take_from(&site->actuator, site->ctx, &cluster, site->address_lists);
    set_aside_unread(site->ctx->arena, snapshot);
}

/* Without a record that has looked, only metal-api can say what a missing finalizer has left. */
static void examine_remains(struct site *site, struct provider *provider, struct snapshot *snapshot)
{
    struct arena *arena = site->ctx->arena;
    const struct record *record = snapshot->record;
    struct cluster *cluster = NULL;
    struct error err;
    if (snapshot->standing != STANDING_RELEASED || provider->type->read_remains == NULL ||
        (record != NULL && record->state.phase != PHASE_PRE_DELETE))
        return;
    if (!provider->type->read_remains(provider, site->ctx, snapshot->key, &cluster, &err)) {
        strings_add(arena, &snapshot->unread, text_copy(arena, err.message));
        return;
    }
    if (cluster == NULL)
        return;
    if (!snapshot->has_survey)
        take_survey(site, *cluster, snapshot);
    const struct plan plan = snapshot_plan(arena, snapshot);
    if (cluster->was_stripped || plan_leaves_own_network(&cluster->target, &plan))
        VECTOR_PUSH(arena, snapshot->outside_blockers,
                    (struct blocker){
                        .cause = CAUSE_FINALIZER_STRIPPED,
                        .message = text_format(arena,
                                               "someone removed the finalizer of %s %s before our "
                                               "first attempt, so its release never ran",
                                               snapshot->kind, snapshot->key)});
}

static void examine(struct site *site, struct entry entry, struct snapshot *snapshot)
{
    const struct context *ctx = site->ctx;
    struct provider *provider = entry.provider;
    struct cluster cluster;
    struct error err;
    if (provider_resolve(provider, ctx, snapshot->key, &cluster, &err)) {
        /* The cluster was read after the list. */
        snapshot->standing = entry.standing = cluster.standing;
        take_survey(site, cluster, snapshot);
        snapshot_diagnose(site, provider, &cluster, snapshot);
    } else if (err.kind != ERROR_NOT_FOUND) {
        strings_add(ctx->arena, &snapshot->unread, text_copy(ctx->arena, err.message));
    }
    examine_remains(site, provider, snapshot);
    if (provider->type->diagnose != NULL)
        provider->type->diagnose(provider, ctx, &entry, &snapshot->outside_blockers,
                                 &snapshot->unread);
}

struct snapshot *snapshot_take(struct site *site, struct entry entry)
{
    struct arena *arena = site->ctx->arena;
    struct snapshot *snapshot = ARENA_NEW(arena, struct snapshot);
    const bool is_gone = entry.provider == NULL;
    *snapshot =
        (struct snapshot){.taken = context_wall(site->ctx),
                          .key = entry.key,
                          .kind = entry_kind(&entry),
                          .is_gone = is_gone,
                          .standing = is_gone ? STANDING_RELEASED : entry.standing,
                          .since = is_gone ? entry.record->target.deletion_began : entry.since,
                          .record = entry.record};
    if (!is_gone)
        examine(site, entry, snapshot);
    snapshot_find_step_rules(arena, site, snapshot);
    add_unread(arena, snapshot, site->unread);
    return snapshot;
}

struct snapshot *snapshot_take_with_preflight(struct site *site, struct entry entry)
{
    struct snapshot *snapshot = snapshot_take(site, entry);
    /* Once our finalizer is gone, no step runs. */
    if (snapshot->standing != STANDING_RELEASED)
        snapshot->preflight = preflight_survey(site, entry, &snapshot->survey);
    return snapshot;
}
