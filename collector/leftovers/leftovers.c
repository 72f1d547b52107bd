#include "collector/leftovers/leftovers.h"

#include <stdlib.h>
#include <string.h>

#include "actuator/rules/evidence.h"
#include "collector/doubt.h"
#include "collector/leftovers/revisit.h"

struct pass {
    struct leftovers *leftovers;
    const struct context *ctx;
    struct skips skips;
    struct strings restored;
    bool has_fresh_skips, has_failed;
    struct grounds grounds; /* apart from the record */
    struct providers loaded;
    size_t writes_left;
};

static bool is_looked_after(const struct pass *pass, enum teardown_phase phase, millis ended_at)
{
    return phase == PHASE_ABANDONED ||
           context_wall(pass->ctx) - ended_at <= pass->leftovers->window;
}

static bool is_evidence(const struct pass *pass, const struct record *record)
{
    const struct target *target = &record->target;
    const char *ours = pass->leftovers->actuator->own_access.endpoint;
    struct error err = {0};
    if (!target_check(target, &err))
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

static int compare_notes(const void *left, const void *right)
{
    const struct note *one = *(const struct note *const *)left;
    const struct note *other = *(const struct note *const *)right;
    const int order = strcmp(one->project_id, other->project_id);
    return order != 0 ? order : strcmp(one->summary.key, other->summary.key);
}

static void note_restored(struct pass *pass, const struct record *record)
{
    SCOPED_ARENA(scratch);
    const struct strings addresses = record_restored(scratch, record);
    FOR_EACH (address, addresses)
        strings_add(pass->ctx->arena, &pass->restored, text_copy(pass->ctx->arena, *address));
}

/* The digests are sums, so that order does not count. */
static void note_skips(struct pass *pass, struct notes notes)
{
    struct arena *arena = pass->ctx->arena;
    pass->skips = (struct skips){0};
    pass->restored = (struct strings){0};
    pass->grounds.skips = 0;
    pass->has_fresh_skips = notes.is_fresh;
    FOR_EACH (note, notes) {
        FOR_EACH (skip, (*note)->extras->skips) {
            VECTOR_PUSH(arena, pass->skips, *skip);
            pass->grounds.skips += text_hash(TEXT_HASH_SEED, skip->id);
        }
        FOR_EACH (address, (*note)->extras->restored) {
            VECTOR_PUSH(arena, pass->restored, *address);
            pass->grounds.skips += text_hash(TEXT_HASH_SEED + 1, *address);
        }
    }
}

/* Never 0. */
static uint64_t digest_clusters(const struct pass *pass)
{
    SCOPED_CONTEXT(ctx, pass->ctx);
    struct roster here = {0};
    struct error err;
    uint64_t digest =
        providers_list_clusters(pass->leftovers->actuator->providers, &ctx, NULL, &here, &err);
    FOR_EACH (entry, here) {
        uint64_t one = text_hash(TEXT_HASH_SEED + entry->standing, entry_key(ctx.arena, entry));
        one = text_hash(one, text_or(entry->provider_hold, ""));
        FOR_EACH (id, entry->ids)
            one = text_hash(one, *id);
        FOR_EACH (address, entry->held_addresses)
            one = text_hash(one, *address);
        digest += one;
    }
    return digest != 0 ? digest : UINT64_MAX;
}

static bool may_rest(struct pass *pass, const struct note *note)
{
    if (note->phase != PHASE_ABANDONED || pass->leftovers->rests == NULL)
        return false;
    if (pass->grounds.clusters == 0)
        pass->grounds.clusters = digest_clusters(pass);
    struct grounds grounds = pass->grounds;
    grounds.record = note->version;
    return rests_allow(pass->leftovers->rests, note->summary.key, grounds, context_wall(pass->ctx));
}

/* Sorted by project. */
static struct notes find_due(struct pass *pass, struct notes notes)
{
    struct notes due = {0};
    FOR_EACH (note, notes) {
        if (!(*note)->may_be_collected || !is_looked_after(pass, (*note)->phase, (*note)->ended_at))
            continue;
        if (text_is_empty(pass->leftovers->actuator->own_access.endpoint))
            doubt_note(DOUBT_NO_CREDENTIALS, (*note)->summary.key, "METAL_API_URL is not set");
        else if (!may_rest(pass, *note))
            VECTOR_PUSH(pass->ctx->arena, due, *note);
    }
    if (due.count > 1)
        qsort(due.items, due.count, sizeof(const struct note *), compare_notes);
    return due;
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

static bool find_namesakes(const struct context *ctx, struct providers providers,
                           const struct record *record, struct roster *here)
{
    const struct strings ids = target_ids(ctx->arena, &record->target);
    struct error err;
    FOR_EACH (id, ids)
        if (!providers_list_clusters(providers, ctx, *id, here, &err)) {
            doubt_note(DOUBT_CACHE_NOT_SYNCED, record->name, err.message);
            return false;
        }
    return true;
}

static bool make_target(const struct pass *pass, const struct context *ctx, struct roster here,
                        struct revisit *revisit)
{
    const struct record *record = revisit->record;
    const struct strings ids = target_ids(ctx->arena, &record->target);
    struct ending ending = {record->name, &record->target, true, record->state.ended_at};
    struct evidence evidence = {.subject = record->target, .skips = pass->skips};
    struct error err;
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
    struct notes due;
    struct metal_client *metal;
    const struct project_addresses *addresses;
    bool is_listed, has_failed;
};

static bool list_project(const struct pass *pass, struct project *project)
{
    const struct actuator *actuator = pass->leftovers->actuator;
    struct error err;
    if (!project->is_listed) {
        project->is_listed = true;
        project->has_failed = !actuator_connect(actuator, project->ctx, actuator->own_access,
                                                &project->metal, &err) ||
                              !project_list(project->ctx->arena, project->metal, project->due,
                                            &project->addresses, &err);
        if (project->has_failed)
            doubt_note(DOUBT_METAL_UNREADABLE, project->due.items[0]->project_id, err.message);
    }
    return !project->has_failed;
}

static millis last_change(const struct record *record)
{
    millis last = record->state.ended_at != 0 ? record->state.ended_at : record->created;
    FOR_EACH (intervention, record->state.interventions)
        last = intervention->at > last ? intervention->at : last;
    return last;
}

static void let_rest(const struct pass *pass, const struct record *record, bool minds_clusters)
{
    /* Only a watch tells when a cluster goes. */
    if (minds_clusters &&
        providers_find(pass->leftovers->actuator->providers, record->target.source.kind) == NULL)
        return;
    const struct grounds grounds = {note_version(record), pass->grounds.skips,
                                    minds_clusters ? pass->grounds.clusters : 0};
    rests_begin(pass->leftovers->rests, record->name, grounds, last_change(record),
                context_wall(pass->ctx));
}

/* A record does not rest after a failure, so that its doubt goes on being counted. */
static enum revisit_outcome look_at(struct pass *pass, struct project *project,
                                    const struct note *note, bool lists_alone, size_t turn)
{
    SCOPED_CONTEXT(ctx, pass->ctx);
    const struct actuator *actuator = pass->leftovers->actuator;
    struct records found = {0};
    struct error err;
    if (!records_get(&ctx, actuator->kube, note->summary.key, &found, &err))
        doubt_note(DOUBT_LIST_FAILED, note->summary.key, err.message);
    struct record *record = found.items;
    if (found.count == 0 || !record_may_be_collected(record) ||
        !is_looked_after(pass, record->state.phase, record->state.ended_at) ||
        !text_equal(record->target.project_id, note->project_id))
        return REVISIT_IN_DOUBT;
    if (!is_evidence(pass, record)) {
        let_rest(pass, record, false);
        return REVISIT_IN_DOUBT;
    }
    struct providers providers = {0};
    struct roster here = {0};
    struct revisit revisit = {.actuator = actuator,
                              .record = record,
                              .has_fresh_skips = pass->has_fresh_skips,
                              .interval = pass->leftovers->interval,
                              .window_ends = record->state.ended_at + pass->leftovers->window,
                              .turn = turn};
    if (!providers_for(pass, ctx.arena, record, &providers) ||
        !find_namesakes(&ctx, providers, record, &here))
        return REVISIT_IN_DOUBT;
    if (!make_target(pass, &ctx, here, &revisit)) {
        let_rest(pass, record, true);
        return REVISIT_IN_DOUBT;
    }
    if (!list_project(pass, project))
        return REVISIT_IN_DOUBT;
    revisit.sources.neighbours = providers_as_neighbours(ctx.arena, providers);
    revisit.sources.metal = project->metal;
    revisit.project = lists_alone ? NULL : project->addresses;
    note_restored(pass, record); /* it may have changed since it was listed */
    revisit.restored = pass->restored;
    const struct revisit_result look = revisit_record(&ctx, &revisit, &pass->writes_left);
    if (look.outcome == REVISIT_CHANGED_NOTHING)
        let_rest(pass, record, here.count > 0 || look.met_a_neighbour);
    else if (look.outcome == REVISIT_GOES_ON)
        rests_cancel(pass->leftovers->rests, record->name, context_wall(&ctx));
    return look.outcome;
}

/* The watch may have missed a skip, so a pass lists all records before its first write. */
static void refresh_skips(struct pass *pass)
{
    struct notes notes = {0};
    struct error err;
    pass->has_failed = !notes_list_skips(pass->ctx, pass->leftovers->actuator->kube, &notes, &err);
    if (pass->has_failed)
        doubt_note(DOUBT_LIST_FAILED, teardown_records.plural, err.message);
    else
        note_skips(pass, notes);
}

static void visit(struct pass *pass, struct project *project, const struct note *note, size_t turn)
{
    for (bool lists_alone = false; !pass->has_failed;) {
        const enum revisit_outcome outcome = look_at(pass, project, note, lists_alone, turn);
        if (outcome == REVISIT_NEEDS_OWN_LIST)
            lists_alone = true;
        else if (outcome == REVISIT_NEEDS_FRESH_SKIPS)
            refresh_skips(pass);
        else
            return;
    }
}

static void visit_project(struct pass *pass, struct notes due, size_t turn)
{
    SCOPED_CONTEXT(ctx, pass->ctx);
    struct project project = {.ctx = &ctx, .due = due};
    for (size_t i = 0; i < due.count && !project.has_failed && !context_is_cancelled(&ctx); i++)
        visit(pass, &project, due.items[(i + turn) % due.count], turn / due.count);
}

void leftovers_pass(struct leftovers *leftovers, const struct context *ctx)
{
    struct pass pass = {.leftovers = leftovers, .ctx = ctx, .writes_left = leftovers->most_writes};
    struct notes notes = {0};
    struct error err;
    if (!notes_take(leftovers->watch, ctx, leftovers->actuator->kube, &notes, &err)) {
        doubt_note(DOUBT_LIST_FAILED, teardown_records.plural, err.message);
        return;
    }
    note_skips(&pass, notes);
    const struct notes due = find_due(&pass, notes);
    struct {
        VECTOR_OF(struct notes);
    } projects = {0};
    FOR_EACH (note, due) {
        if (projects.count == 0 || !text_equal(note[-1]->project_id, note[0]->project_id))
            VECTOR_PUSH(ctx->arena, projects, (struct notes){.items = note});
        projects.items[projects.count - 1].count++;
    }
    /* Projects, their records and their writes take turns like the digits of a counter, so that
     * writes which always fail cannot use up the cap ahead of the same others in every pass. */
    const size_t turn = leftovers->passes;
    for (size_t i = 0; i < projects.count; i++)
        visit_project(&pass, projects.items[(i + turn) % projects.count], turn / projects.count);
    leftovers->passes++;
    rests_end_pass(leftovers->rests);
}
