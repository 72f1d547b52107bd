#include "collector/leftovers/leftovers.h"

#include <stdlib.h>
#include <string.h>

#include "actuator/record/records.h"
#include "actuator/rules/evidence.h"
#include "collector/doubt.h"
#include "collector/leftovers/revisit.h"

/* Enough to find a record again, grouped with the others of its project. */
struct candidate {
    const char *project_id, *name;
};

struct candidates {
    VECTOR_OF(struct candidate);
};

struct pass {
    struct leftovers *leftovers;
    const struct context *ctx;
    struct candidates candidates;
    struct skips skips;
    struct strings restored;
    struct providers loaded;
    size_t writes_left;
};

static bool is_due(const struct pass *pass, const struct record *record)
{
    if (record_is_of_a_cleanup(record) || status_dismissal(&record->state) != NULL)
        return false;
    return record->state.phase == PHASE_ABANDONED ||
           (record->state.phase == PHASE_DONE &&
            context_wall(pass->ctx) - record->state.ended_at <= pass->leftovers->window);
}

static bool is_evidence(const struct pass *pass, const struct record *record)
{
    const struct target *target = &record->target;
    const char *ours = pass->leftovers->actuator->own_access.endpoint;
    struct error err = {0};
    if (text_is_empty(ours))
        doubt_note(DOUBT_NO_CREDENTIALS, record->name, "METAL_API_URL is not set");
    else if (!target_check(target, &err))
        doubt_note(DOUBT_INCOMPLETE_RECORD, record->name, err.message);
    else if (text_is_empty(target->endpoint))
        doubt_note(DOUBT_INCOMPLETE_RECORD, record->name, "it names no endpoint");
    else if (target->id_is_reusable && record->state.ended_at == 0)
        doubt_note(DOUBT_INCOMPLETE_RECORD, record->name, "it does not say when it ended");
    else if (!text_equal(target->endpoint, ours))
        doubt_note(DOUBT_OTHER_ENDPOINT, record->name, target->endpoint);
    else if (record->state.cluster_may_live)
        doubt_note(DOUBT_CLUSTER_MAY_LIVE, record->name, "only its source object was deleted");
    else
        return true;
    return false;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *one = left, *other = right;
    const int order = strcmp(one->project_id, other->project_id);
    return order != 0 ? order : strcmp(one->name, other->name);
}

static void note_restored(struct pass *pass, const struct record *record)
{
    SCOPED_ARENA(scratch);
    const struct strings addresses = record_restored(scratch, record);
    FOR_EACH (address, addresses)
        strings_add(pass->ctx->arena, &pass->restored, text_copy(pass->ctx->arena, *address));
}

static void note_skips(struct pass *pass, const struct record *record)
{
    struct arena *arena = pass->ctx->arena;
    FOR_EACH (skip, record->target.skips)
        VECTOR_PUSH(arena, pass->skips,
                    (struct skip){text_copy(arena, skip->id), text_copy(arena, skip->reason)});
}

static bool find_candidates(struct pass *pass, struct error *err)
{
    struct arena *arena = pass->ctx->arena;
    struct kube_listing *listing = kube_list(pass->ctx, pass->leftovers->actuator->kube,
                                             (struct kube_query){.resource = &teardown_records});
    for (const json *object; (object = kube_list_next(listing)) != NULL;) {
        SCOPED_ARENA(scratch);
        const struct record record = record_decode(scratch, object);
        note_skips(pass, &record);
        note_restored(pass, &record);
        if (is_due(pass, &record) && is_evidence(pass, &record))
            VECTOR_PUSH(arena, pass->candidates,
                        (struct candidate){text_copy(arena, record.target.project_id),
                                           text_copy(arena, record.name)});
    }
    if (pass->candidates.count > 1)
        qsort(pass->candidates.items, pass->candidates.count, sizeof(struct candidate),
              compare_candidates);
    /* Without the CRD there are no records. A 404 on a later page is a failed list. */
    return kube_list_finish(listing, err) ||
           (err->kind == ERROR_NOT_FOUND && pass->candidates.count == 0);
}

/* Those that watch here, and the record's own kind even if nothing does. */
static bool providers_for(struct pass *pass, struct arena *arena, const struct record *record,
                          struct providers *providers)
{
    const char *kind = record->target.source.kind;
    struct error err;
    FOR_EACH (provider, pass->leftovers->actuator->providers)
        VECTOR_PUSH(arena, *providers, *provider);
    if (providers_find(*providers, kind) != NULL)
        return true;
    struct provider *passive = providers_find(pass->leftovers->passive, kind);
    if (passive == NULL) {
        doubt_note(DOUBT_UNKNOWN_KIND, record->name, kind);
        return false;
    }
    if (providers_find(pass->loaded, kind) == NULL) {
        if (!passive->type->load(passive, pass->ctx, &err)) {
            doubt_note(DOUBT_LIST_FAILED, record->name, err.message);
            return false;
        }
        VECTOR_PUSH(pass->ctx->arena, pass->loaded, passive);
    }
    VECTOR_PUSH(arena, *providers, passive);
    return true;
}

static bool make_target(const struct pass *pass, const struct context *ctx,
                        struct providers providers, struct revisit *revisit)
{
    const struct record *record = revisit->record;
    const struct strings ids = target_ids(ctx->arena, &record->target);
    struct ending ending = {record->name, &record->target, true, record->state.ended_at};
    struct evidence evidence = {.subject = record->target, .skips = pass->skips};
    struct roster here = {0};
    struct error err;
    FOR_EACH (id, ids)
        if (!providers_list_clusters(providers, ctx, *id, &here, &err)) {
            doubt_note(DOUBT_CACHE_NOT_SYNCED, record->name, err.message);
            return false;
        }
    VECTOR_PUSH(ctx->arena, evidence.endings, ending);
    FOR_EACH (entry, here)
        VECTOR_PUSH(ctx->arena, evidence.remnants,
                    (struct remnant){
                        entry_key(ctx->arena, entry), ids, entry->standing == STANDING_LIVE,
                        entry->standing == STANDING_MOVING, entry->standing == STANDING_RELEASED,
                        entry->provider_hold, entry->held_addresses});
    if (evidence_to_target(ctx->arena, &evidence, &revisit->target, &err))
        return true;
    doubt_note(DOUBT_CLUSTER_MAY_LIVE, record->name, err.message);
    return false;
}

/* The addresses of one project, listed when its first record needs them. */
struct project {
    const struct context *ctx;
    struct metal_client *metal;
    struct metal_ips ips;
    bool is_listed, has_failed;
};

static bool list_project(const struct pass *pass, struct project *project, const char *id)
{
    const struct actuator *actuator = pass->leftovers->actuator;
    struct error err;
    if (!project->is_listed) {
        project->is_listed = true;
        project->has_failed = !actuator_connect(actuator, project->ctx, actuator->own_access,
                                                &project->metal, &err) ||
                              !metal_read_ips(FIND_IPS(project->metal, .project = id),
                                              project->ctx->arena, NULL, &project->ips, &err);
        if (project->has_failed)
            doubt_note(DOUBT_METAL_UNREADABLE, id, err.message);
    }
    return !project->has_failed;
}

static void visit(struct pass *pass, struct project *project, const struct candidate *candidate,
                  size_t turn)
{
    SCOPED_CONTEXT(ctx, pass->ctx);
    const struct actuator *actuator = pass->leftovers->actuator;
    const json *object = NULL;
    struct error err;
    if (!kube_find(&ctx, actuator->kube, KUBE_REF(&teardown_records, NULL, candidate->name),
                   &object, &err))
        doubt_note(DOUBT_LIST_FAILED, candidate->name, err.message);
    if (object == NULL)
        return;
    struct record record = record_decode(ctx.arena, object);
    struct providers providers = {0};
    struct revisit revisit = {.actuator = actuator,
                              .record = &record,
                              .sources.project_ips = &project->ips,
                              .interval = pass->leftovers->interval,
                              .turn = turn};
    if (!is_due(pass, &record) || !is_evidence(pass, &record) ||
        !text_equal(record.target.project_id, candidate->project_id) ||
        !providers_for(pass, ctx.arena, &record, &providers) ||
        !make_target(pass, &ctx, providers, &revisit) ||
        !list_project(pass, project, candidate->project_id))
        return;
    revisit.sources.neighbours = providers_as_neighbours(ctx.arena, providers);
    note_restored(pass, &record); /* it may have changed since it was listed */
    revisit.restored = pass->restored;
    revisit.sources.metal = project->metal;
    revisit.window_ends = record.state.ended_at + pass->leftovers->window;
    revisit_record(&ctx, &revisit, &pass->writes_left);
}

static void visit_project(struct pass *pass, struct candidates group, size_t turn)
{
    SCOPED_CONTEXT(ctx, pass->ctx);
    struct project project = {.ctx = &ctx};
    for (size_t i = 0; i < group.count && !project.has_failed && !context_is_cancelled(&ctx); i++)
        visit(pass, &project, &group.items[(i + turn) % group.count], turn / group.count);
}

void leftovers_pass(struct leftovers *leftovers, const struct context *ctx)
{
    struct pass pass = {.leftovers = leftovers, .ctx = ctx, .writes_left = leftovers->most_writes};
    struct error err;
    if (!find_candidates(&pass, &err)) {
        doubt_note(DOUBT_LIST_FAILED, teardown_records.plural, err.message);
        return;
    }
    struct {
        VECTOR_OF(struct candidates);
    } projects = {0};
    FOR_EACH (candidate, pass.candidates) {
        if (projects.count == 0 || !text_equal(candidate[-1].project_id, candidate->project_id))
            VECTOR_PUSH(ctx->arena, projects, (struct candidates){.items = candidate});
        projects.items[projects.count - 1].count++;
    }
    /* Projects, their records and their writes take turns like the digits of a counter, so that
     * writes which always fail cannot use up the cap ahead of the same others in every pass. */
    const size_t turn = leftovers->passes;
    for (size_t i = 0; i < projects.count; i++)
        visit_project(&pass, projects.items[(i + turn) % projects.count], turn / projects.count);
    leftovers->passes++;
}
