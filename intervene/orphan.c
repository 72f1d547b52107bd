#include "intervene/orphan.h"

#include "actuator/release/release.h"
#include "cmd/kubectl-teardown/view/plan.h"
#include "inspect/claims.h"
#include "inspect/garden.h"
#include "intervene/consent.h"

/* One fresh look at everything that could speak against the release. */
struct orphan {
    struct site *site;
    struct arena *arena;
    struct roster roster;
    struct target target; /* without a partition */
    struct metal_access access;
    struct strings partitions; /* never empty */
    struct plan plan;          /* of all partitions */
    bool is_known_to_be_gone;  /* by a record or the garden */
};

static bool heed_record(struct orphan *orphan, const struct record *record, struct error *err)
{
    struct target *target = &orphan->target;
    const struct record_status *state = &record->state;
    const millis now = context_wall(orphan->site->ctx);
    if (!phase_has_ended(state->phase))
        return FAIL(err, ERROR_CONFLICT, "it is being deleted: record %s has not ended",
                    record->name);
    if (state->collecting_until > now)
        return FAIL(
            err, ERROR_CONFLICT, "the collector is working on it, for another %s; see record %s",
            duration_format_age(orphan->arena, state->collecting_until - now), record->name);
    if (record->target.id_is_reusable && state->ended_at == 0)
        return FAIL(err, ERROR_INVALID, "record %s does not say when it ended", record->name);
    if (record->target.id_is_reusable && state->ended_at > target->created_before)
        target->created_before = state->ended_at;
    target->node_network_id = text_or(record->target.node_network_id, target->node_network_id);
    orphan->is_known_to_be_gone |= !state->cluster_may_live && !record->target.id_is_reusable;
    const struct strings ids = target_ids(orphan->arena, &record->target);
    FOR_EACH (id, ids)
        if (!text_equal(*id, target->cluster_id))
            strings_add(orphan->arena, &target->aliases, *id);
    return true;
}

/* A skip holds whichever record has it: two clusters may share an address. */
static bool check_records(struct orphan *orphan, struct error *err)
{
    FOR_EACH (entry, orphan->roster) {
        if (entry->record == NULL)
            continue;
        FOR_EACH (skip, entry->record->target.skips)
            VECTOR_PUSH(orphan->arena, orphan->target.skips, *skip);
        if (strings_contain(entry->ids, orphan->target.cluster_id) &&
            !heed_record(orphan, entry->record, err))
            return false;
    }
    return true;
}

static bool check_clusters(const struct orphan *orphan, struct error *err)
{
    const struct strings ids = target_ids(orphan->arena, &orphan->target);
    FOR_EACH (entry, orphan->roster) {
        if (entry->provider == NULL)
            continue;
        if (entry->ids.count == 0 && entry->standing != STANDING_RELEASED)
            return FAIL(err, ERROR_INVALID, "cannot tell whether it is %s, whose id cannot be read",
                        entry->key);
        FOR_EACH (id, ids)
            if (strings_contain(entry->ids, *id))
                return FAIL(err, ERROR_CONFLICT, "it is %s here, as %s",
                            entry->standing == STANDING_LIVE     ? "live"
                            : entry->standing == STANDING_MOVING ? "moving"
                                                                 : "being deleted",
                            entry->key);
    }
    return true;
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
    FOR_EACH (item, plan->items) {
        if (item->verdict.reason == REASON_OTHER_PARTITION || has_item(&orphan->plan, item->id))
            continue;
        struct plan_item merged = *item;
        if (plan_item_may_be_a_neighbours(plan, item)) {
            merged.verdict = (struct verdict){ACTION_KEEP, REASON_NOT_OURS,
                                              "unclaimed, in a network that others still use"};
            VECTOR_PUSH(orphan->arena, orphan->target.skips,
                        (struct skip){item->id, merged.verdict.message});
        }
        VECTOR_PUSH(orphan->arena, orphan->plan.items, merged);
    }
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

static bool examine(const struct invocation *invocation, struct orphan *orphan, struct error *err)
{
    *orphan = (struct orphan){.arena = invocation->ctx.arena,
                              .target = {.cluster_id = invocation->release,
                                         .project_id = invocation->project,
                                         .partition_id = "",
                                         .id_is_reusable = !is_shoot_uid(invocation->release)}};
    if (!site_open(&invocation->ctx, &invocation->site, &orphan->site, err))
        return false;
    orphan->roster = roster_take(orphan->site);
    if (orphan->site->unread.count > 0)
        return fail_unread(orphan, err);
    return check_records(orphan, err) && check_clusters(orphan, err) && check_garden(orphan, err) &&
           find_access(orphan, err) && make_plan(orphan, err);
}

static void attempt_partition(struct orphan *orphan, const struct context *ctx,
                              const struct release *release, struct blockers *blockers)
{
    struct ledger ledger = {0};
    add_new_blockers(orphan->arena, blockers, release_attempt(ctx, release, &ledger));
    FOR_EACH (entry, ledger.resources) {
        if (entry->outcome == OUTCOME_DONE)
            print_line(stdout, COLOUR_GOOD, "Done: %s %s %s", action_name(entry->verdict.action),
                       item_kind_name(entry->kind), entry->id);
        else if (action_writes_metal(entry->verdict.action)) /* a write is sent once */
            VECTOR_PUSH(orphan->arena, orphan->target.skips,
                        (struct skip){entry->id, "already tried"});
    }
}

static enum exit_status apply(struct orphan *orphan, const struct plan *shown, struct error *err)
{
    struct consent *consent = consent_new(orphan->arena, NULL);
    FOR_EACH (item, shown->items)
        consent_add_item(consent, item);
    struct context *gated = ARENA_NEW(orphan->arena, struct context);
    *gated = *orphan->site->ctx;
    gated->gate = consent_gate(consent);
    struct target target;
    struct release release = {.locks = orphan->site->actuator.locks, .target = &target};
    if (!open_sources(orphan, gated, &release.sources, err))
        return EXIT_ERROR;
    struct blockers blockers = {0};
    FOR_EACH (partition, orphan->partitions) {
        target = orphan->target;
        target.partition_id = *partition;
        attempt_partition(orphan, gated, &release, &blockers);
    }
    plan_print(&(struct plan){.blockers = blockers}, (struct frozen_steps){0}, stdout);
    if (!consent_was_exceeded(consent) && !context_is_cancelled(gated))
        return blockers.count > 0 ? EXIT_BLOCKED : EXIT_FINE;
    error_set(err, ERROR_WRITE_GATED, "stopped; run the command again to see the new plan");
    return EXIT_ERROR;
}

static enum exit_status refuse(const char *id, struct error *err)
{
    error_prefix(err, "not releasing %s", id);
    return EXIT_ERROR;
}

enum exit_status orphans_release(const struct invocation *invocation, struct error *err)
{
    const char *id = invocation->release;
    struct orphan shown, current;
    if (!target_check(&(struct target){.cluster_id = id, .project_id = invocation->project}, err))
        return EXIT_USAGE;
    if (!examine(invocation, &shown, err))
        return refuse(id, err);
    plan_print(&shown.plan, (struct frozen_steps){0}, stdout);
    if (plan_write_count(&shown.plan) == 0) {
        print_line(stdout, COLOUR_NONE, "Nothing of %s can be released in project %s.", id,
                   invocation->project);
        return shown.plan.blockers.count > 0 ? EXIT_BLOCKED : EXIT_FINE;
    }
    if (!shown.is_known_to_be_gone)
        print_warnings(STRINGS("neither a record nor a garden shows that this cluster is gone; it "
                               "may be alive on another seed or management cluster"));
    if (!output_confirm(invocation,
                        text_format(shown.arena, "Release what %s holds at %s? There is no undo.",
                                    id, shown.access.endpoint),
                        err))
        return EXIT_ERROR;
    if (!examine(invocation, &current, err))
        return refuse(id, err);
    if (!text_equal(current.access.endpoint, shown.access.endpoint)) {
        error_set(err, ERROR_CONFLICT, "the endpoint has changed since the plan was shown");
        return refuse(id, err);
    }
    return apply(&current, &shown.plan, err);
}
