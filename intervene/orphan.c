#include "intervene/orphan.h"

#include "actuator/release/release.h"
#include "actuator/rules/evidence.h"
#include "inspect/claims.h"
#include "inspect/garden.h"
#include "intervene/cleanup/trail.h"
#include "intervene/consent.h"
#include "intervene/signature.h"

static bool add_record(struct orphan *orphan, const struct record *record,
                       struct evidence *evidence, struct error *err)
{
    const struct record_status *state = &record->state;
    const millis claimed_for = state->collecting_until - context_wall(orphan->site->ctx);
    const bool has_ended = phase_has_ended(state->phase);
    VECTOR_PUSH(orphan->arena, evidence->endings,
                (struct ending){record->name, &record->target, has_ended, state->ended_at});
    orphan->is_known_to_be_gone |= !state->cluster_may_live && !record->target.id_is_reusable;
    return !has_ended || claimed_for <= 0 ||
           FAIL(err, ERROR_CONFLICT,
                "the collector is working on it, for another %s; see record %s",
                duration_format_age(orphan->arena, claimed_for), record->name);
}

/* Unlike the collector, a person waits until nothing of the cluster is left here. */
static bool make_target(struct orphan *orphan, struct error *err)
{
    struct evidence evidence = {.subject = orphan->target};
    FOR_EACH (entry, orphan->roster) {
        if (entry->provider != NULL &&
            (entry->ids.count > 0 || entry->standing != STANDING_RELEASED))
            VECTOR_PUSH(orphan->arena, evidence.remnants,
                        (struct remnant){.key = entry->key,
                                         .ids = entry->ids,
                                         .is_live = entry->standing == STANDING_LIVE,
                                         .is_moving = entry->standing == STANDING_MOVING});
        if (entry->record == NULL)
            continue;
        FOR_EACH (skip, entry->record->target.skips)
            VECTOR_PUSH(orphan->arena, evidence.skips, *skip);
        if (strings_contain(entry->ids, orphan->target.cluster_id) &&
            !record_is_of_a_cleanup(entry->record) &&
            !add_record(orphan, entry->record, &evidence, err))
            return false;
    }
    return evidence_to_target(orphan->arena, &evidence, &orphan->target, err);
}

static bool check_garden(struct orphan *orphan, struct error *err)
{
    struct garden garden;
    if (!garden_list(orphan->site, orphan->roster, &garden, err))
        return false;
    const enum garden_answer answer = garden_ask(&garden, orphan->target.cluster_id);
    orphan->is_known_to_be_gone |= answer == GARDEN_ABSENT;
    return answer != GARDEN_PRESENT || FAIL(err, ERROR_CONFLICT, "it is a Shoot in the garden");
}

static bool fail_unread(const struct orphan *orphan, struct error *err)
{
    return FAIL(err, ERROR_UNREACHABLE, "cannot check it: %s",
                strings_join(orphan->arena, orphan->site->unread, "; "));
}

static bool find_access(struct orphan *orphan, struct error *err)
{
    const struct lookup lookup = lookup_run(
        orphan->site, orphan->roster, (struct query){QUERY_PROJECT, orphan->target.project_id});
    if (!lookup.is_complete)
        return fail_unread(orphan, err);
    if (lookup.answered.count != 1)
        return FAIL(err, ERROR_INVALID,
                    "the project's clusters use several endpoints; choose one with METAL_API_URL");
    orphan->access = lookup.answered.items[0];
    orphan->target.endpoint = orphan->access.endpoint;
    return true;
}

static bool open_sources(const struct orphan *orphan, const struct context *ctx,
                         struct inventory_sources *sources, struct error *err)
{
    const struct actuator *actuator = &orphan->site->actuator;
    *sources = (struct inventory_sources){
        .neighbours = providers_as_neighbours(ctx->arena, actuator->providers)};
    return actuator_connect(actuator, ctx, orphan->access, &sources->metal, err);
}

static void add_new_blockers(struct arena *arena, struct blockers *all, struct blockers more)
{
    FOR_EACH (blocker, more) {
        bool is_new = true;
        FOR_EACH (known, *all)
            is_new &= !text_equal(known->message, blocker->message);
        if (is_new)
            VECTOR_PUSH(arena, *all, *blocker);
    }
}

static bool has_item(const struct plan *plan, const char *id)
{
    FOR_EACH (item, plan->items)
        if (text_equal(item->id, id))
            return true;
    return false;
}

static void merge_plan(struct orphan *orphan, const struct plan *plan)
{
    FOR_EACH (item, plan->items)
        if (item->verdict.reason != REASON_OTHER_PARTITION && !has_item(&orphan->plan, item->id))
            VECTOR_PUSH(orphan->arena, orphan->plan.items, *item);
    add_new_blockers(orphan->arena, &orphan->plan.blockers, plan->blockers);
}

/* The planner serves one partition, and only the labelled networks tell which ones there are. */
static bool make_plan(struct orphan *orphan, struct error *err)
{
    const struct context *ctx = orphan->site->ctx;
    struct inventory_sources sources;
    if (!open_sources(orphan, ctx, &sources, err))
        return false;
    const struct inventory *inventory = inventory_take(ctx, &sources, &orphan->target);
    FOR_EACH (entry, inventory->networks)
        strings_add(orphan->arena, &orphan->partitions, entry->network.partition_id);
    if (orphan->partitions.count == 0)
        VECTOR_PUSH(orphan->arena, orphan->partitions, "");
    FOR_EACH (partition, orphan->partitions) {
        struct target target = orphan->target;
        target.partition_id = *partition;
        if (inventory->networks.count > 0)
            inventory = inventory_take(ctx, &sources, &target);
        const struct plan plan = plan_make(orphan->arena, &target, inventory);
        if (!plan.is_complete || inventory->machines.count > 0 ||
            blockers_have(plan.blockers, CAUSE_MACHINE_ALLOCATED))
            return FAIL(err, ERROR_CONFLICT, "%s: %s",
                        plan.is_complete ? "it still has machines" : "cannot check it",
                        blockers_summary(orphan->arena, plan.blockers));
        merge_plan(orphan, &plan);
    }
    return true;
}

static bool examine(const struct context *ctx, const struct site_options *options,
                    struct orphan *orphan, struct error *err)
{
    if (!site_open(ctx, options, &orphan->site, err))
        return false;
    orphan->roster = roster_take(orphan->site);
    if (orphan->site->unread.count > 0)
        return fail_unread(orphan, err);
    return make_target(orphan, err) && check_garden(orphan, err) && find_access(orphan, err) &&
           make_plan(orphan, err);
}

bool orphan_examine(const struct context *ctx, const struct site_options *options, const char *id,
                    const char *project, struct orphan *orphan, struct error *err)
{
    *orphan = (struct orphan){.arena = ctx->arena,
                              .target = {.cluster_id = id,
                                         .project_id = project,
                                         .partition_id = "",
                                         .id_is_reusable = !is_shoot_uid(id)}};
    return examine(ctx, options, orphan, err) || WRAP(err, "not releasing %s", id);
}

static void attempt_partition(struct orphan *orphan, const struct context *ctx,
                              struct release release, struct trail *trail, struct plan *result)
{
    struct ledger *ledger = &trail->record.state.ledger;
    struct error err;
    trail->is_optional = true;
    release.checkpoint = &trail->checkpoint;
    add_new_blockers(orphan->arena, &result->blockers, release_attempt(ctx, &release, ledger));
    if (!trail_close(trail, &err))
        strings_add(orphan->arena, &orphan->warnings, text_copy(orphan->arena, err.message));
    if (trail->why_absent != NULL)
        strings_add(
            orphan->arena, &orphan->warnings,
            text_format(orphan->arena, "no record says what was released: %s", trail->why_absent));
    FOR_EACH (entry, ledger->resources) {
        if (entry->outcome == OUTCOME_DONE)
            VECTOR_PUSH(orphan->arena, result->items,
                        (struct plan_item){
                            .kind = entry->kind, .id = entry->id, .verdict = entry->verdict});
        else if (action_writes_metal(entry->verdict.action)) /* a write is sent once */
            VECTOR_PUSH(orphan->arena, orphan->target.skips,
                        (struct skip){entry->id, "already tried"});
    }
}

static bool apply(struct orphan *orphan, const struct plan *shown, const char *reason,
                  struct plan *result, struct error *err)
{
    struct consent *consent = consent_new(orphan->arena, consent_writes_of(orphan->arena, shown));
    struct context *gated = ARENA_NEW(orphan->arena, struct context);
    *gated = *orphan->site->ctx;
    gated->gate = &consent->gate;
    struct target target;
    struct release release = {.locks = orphan->site->actuator.locks, .target = &target};
    if (!open_sources(orphan, gated, &release.sources, err))
        return false;
    const struct intervention signature =
        intervention_sign(orphan->site, INTERVENTION_ORPHANS, reason);
    FOR_EACH (partition, orphan->partitions) {
        target = orphan->target;
        target.partition_id = *partition;
        attempt_partition(orphan, gated, release, trail_new(orphan->site, &target, signature),
                          result);
    }
    return (!consent->was_exceeded && !context_is_cancelled(gated)) ||
           FAIL(err, ERROR_WRITE_GATED, "stopped; run the command again to see the new plan");
}

bool orphan_release(struct orphan *shown, const char *reason, struct plan *result,
                    struct error *err)
{
    const char *id = shown->target.cluster_id;
    struct orphan current;
    *result = (struct plan){0};
    if (!orphan_examine(shown->site->ctx, &shown->site->options, id, shown->target.project_id,
                        &current, err))
        return false;
    if (!text_equal(current.access.endpoint, shown->access.endpoint))
        return FAIL(err, ERROR_CONFLICT,
                    "not releasing %s: the endpoint has changed since the plan was shown", id);
    const bool succeeded = apply(&current, &shown->plan, reason, result, err);
    shown->warnings = current.warnings;
    return succeeded;
}
