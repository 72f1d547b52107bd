#include "inspect/snapshot/snapshot.h"

#include "inspect/explain/advice_table.h"
#include "inspect/snapshot/diagnose.h"

static void add_unread(struct arena *arena, struct dossier *dossier, struct strings sentences)
{
    FOR_EACH (sentence, sentences)
        strings_add(arena, &dossier->unread, *sentence);
}

/* What the operator may not read says nothing about what the controller may. Once our part is
 * over, no obstacle holds anything up. */
static void set_aside_unread(struct arena *arena, struct dossier *dossier)
{
    struct blockers kept = {0};
    FOR_EACH (obstacle, dossier->survey.obstacles) {
        if (obstacle->cause == CAUSE_NO_OWN_CREDENTIALS)
            strings_add(arena, &dossier->unread,
                        text_format(arena, "%s; %s", obstacle->message,
                                    advice_template_for_cause(NULL, obstacle->cause)->waiting));
        else if (obstacle->cause == CAUSE_MISSING_RIGHT ||
                 obstacle->cause == CAUSE_KUBERNETES_ERROR ||
                 dossier->standing == STANDING_RELEASED)
            strings_add(arena, &dossier->unread, obstacle->message);
        else
            VECTOR_PUSH(arena, kept, *obstacle);
    }
    dossier->survey.obstacles = kept;
    add_unread(arena, dossier, dossier->survey.unread);
}

static void take_survey(struct session *session, struct subject subject, struct dossier *dossier)
{
    dossier->has_survey = true;
    if (subject.standing == STANDING_MOVING) {
        dossier->survey = (struct survey){.target = subject.target};
        return;
    }
    if (subject.standing == STANDING_LIVE || subject.standing == STANDING_AWAITED) {
        subject.target.mode = MODE_PREVIEW;
        /* Like the machines, the provider's hold goes in the course of a deletion. */
        subject.target.provider_hold = NULL;
        if (subject.target.deletion_began == 0)
            subject.target.deletion_began = dossier->taken;
    }
    dossier->survey = survey_take(&session->actuator, session->ctx, &subject);
    set_aside_unread(session->ctx->arena, dossier);
}

static void examine(struct session *session, struct cluster cluster, struct dossier *dossier)
{
    const struct context *ctx = session->ctx;
    struct provider *provider = cluster.provider;
    struct subject subject;
    struct error err;
    dossier->kind = provider->resource->kind;
    dossier->standing = cluster.standing;
    dossier->since = cluster.since;
    if (provider->resolve(provider, ctx, dossier->key, &subject, &err)) {
        /* The subject was read after the list. */
        dossier->standing = cluster.standing = subject.standing;
        take_survey(session, subject, dossier);
        diagnose_subject(session, provider, &subject, dossier);
    } else if (err.kind != ERROR_NOT_FOUND) {
        strings_add(ctx->arena, &dossier->unread, text_copy(ctx->arena, err.message));
    }
    if (provider->diagnose != NULL)
        provider->diagnose(provider, ctx, &cluster, &dossier->findings, &dossier->unread);
}

struct dossier *dossier_take(struct session *session, struct named_cluster named)
{
    struct arena *arena = session->ctx->arena;
    struct dossier *dossier = ARENA_NEW(arena, struct dossier);
    dossier->taken = context_wall(session->ctx);
    dossier->record = named.record;
    if (named.cluster != NULL) {
        dossier->key = cluster_key(arena, named.cluster);
        examine(session, *named.cluster, dossier);
    } else {
        dossier->key = target_key(arena, &named.record->target);
        dossier->kind = named.record->target.source.kind;
        dossier->is_gone = true;
        dossier->standing = STANDING_RELEASED;
        dossier->since = named.record->target.deletion_began;
    }
    add_unread(arena, dossier, session->unread);
    return dossier;
}

static struct plan recorded_plan(struct arena *arena, const struct teardown_state *state)
{
    struct plan plan = {.is_complete = state->could_look && !state->is_truncated};
    FOR_EACH (entry, state->resources)
        VECTOR_PUSH(
            arena, plan.items,
            (struct plan_item){.kind = entry->kind, .id = entry->id, .verdict = entry->verdict});
    FOR_EACH (step, state->steps)
        VECTOR_PUSH(arena, plan.items,
                    (struct plan_item){.kind = ITEM_STEP,
                                       .id = step->id,
                                       .verdict = {ACTION_RUN, REASON_POLICY_STEP, step->message}});
    return plan;
}

struct plan dossier_plan(struct arena *arena, const struct dossier *dossier)
{
    if (dossier->standing == STANDING_MOVING)
        return (struct plan){.is_complete = true};
    if (!dossier->has_survey)
        return dossier->record != NULL && dossier->standing == STANDING_RELEASED
                   ? recorded_plan(arena, &dossier->record->state)
                   : (struct plan){0};
    const struct plan plan = survey_plan(arena, &dossier->survey);
    blockers_date(plan.blockers, dossier->survey.state.blockers, 0);
    return plan;
}
