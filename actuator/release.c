#include "actuator/release.h"

#include "base/log.h"
#include "base/metrics.h"

/* Bounds an attempt against something that allocates as fast as we free. */
#define MOST_PASSES 10

static struct metric resources_total = {
    .name = "metal_teardown_resources_total",
    .help = "Resources that were freed, untagged, released or deleted.",
    .labels = {"kind", "action"},
};

struct attempt {
    const struct context *ctx;
    const struct release *release;
    struct target target;
    struct teardown_state *state;
    struct applied_list tried; /* by earlier passes: written or failed */
    uint64_t last_pass;        /* a digest of what the last pass set out to do */
};

static void count_resources(enum item_kind kind, enum action action, double amount)
{
    metric_add(&resources_total, LABELS(item_kind_name(kind), action_name(action)), amount);
}

void release_declare_metrics(void)
{
    count_resources(ITEM_IP, ACTION_FREE, 0);
    count_resources(ITEM_IP, ACTION_UNTAG, 0);
    count_resources(ITEM_NETWORK, ACTION_RELEASE, 0);
    count_resources(ITEM_WEBHOOK, ACTION_DELETE, 0);
}

void release_announce(const struct target *target, enum item_kind kind, const char *id,
                      struct verdict verdict)
{
    count_resources(kind, verdict.action, 1);
    LOG_INFO("gave back a resource", {"cluster", target->cluster_id},
             {"namespace", target->source.namespace}, {"kind", item_kind_name(kind)}, {"id", id},
             {"action", action_name(verdict.action)}, {"reason", reason_name(verdict.reason)});
}

static const char *allocation_of(const struct plan_item *item)
{
    return item->ip != NULL ? item->ip->allocation_uuid : "";
}

/* A resource whose write failed waits for the next attempt, and a write that worked is not
 * repeated. */
static const struct applied *earlier_try(const struct attempt *attempt,
                                         const struct plan_item *item)
{
    FOR_EACH (old, attempt->tried)
        if (text_equal(old->item->id, item->id) &&
            (old->outcome == APPLIED_FAILED ||
             (old->item->verdict.action == item->verdict.action &&
              text_equal(allocation_of(old->item), allocation_of(item)))))
            return old;
    return NULL;
}

static struct plan_items items_to_apply(const struct attempt *attempt, const struct plan *plan,
                                        uint64_t *digest)
{
    struct plan_items items = {0};
    *digest = TEXT_HASH_SEED;
    FOR_EACH (item, plan->items) {
        if (!action_writes_metal(item->verdict.action) || earlier_try(attempt, item) != NULL)
            continue;
        VECTOR_PUSH(attempt->ctx->arena, items, *item);
        *digest += text_hash(text_hash(text_hash(TEXT_HASH_SEED, item->id), allocation_of(item)),
                             action_name(item->verdict.action));
    }
    return items;
}

static void add_blocker(const struct attempt *attempt, struct blockers *blockers, enum cause cause,
                        const char *id, const char *message)
{
    VECTOR_PUSH(attempt->ctx->arena, *blockers, (struct blocker){cause, id, NULL, message, 0});
}

static struct blockers conclude(const struct attempt *attempt, const struct plan *plan)
{
    struct arena *arena = attempt->ctx->arena;
    struct blockers blockers = {0};
    FOR_EACH (old, attempt->tried)
        if (old->outcome == APPLIED_FAILED)
            VECTOR_PUSH(arena, blockers, old->failure);
    FOR_EACH (entry, attempt->state->resources)
        if (entry->outcome == OUTCOME_POSSIBLY_STRANDED && entry->is_news)
            add_blocker(attempt, &blockers, CAUSE_STRANDED_ADDRESS, entry->id,
                        text_format(arena,
                                    "IP %s vanished after a failed free and is possibly "
                                    "stranded in IPAM",
                                    entry->id));
    FOR_EACH (blocker, plan->blockers)
        VECTOR_PUSH(arena, blockers, *blocker);
    if (blockers.count > 0)
        return blockers;
    FOR_EACH (item, plan->items)
        if (action_writes_metal(item->verdict.action))
            add_blocker(attempt, &blockers, CAUSE_NO_PROGRESS, item->id,
                        text_format(arena,
                                    "%s %s still needs \"%s\": it keeps changing, or "
                                    "metal-api's answers disagree",
                                    item_kind_name(item->kind), item->id,
                                    action_name(item->verdict.action)));
    return blockers;
}

static void note_results(struct attempt *attempt, struct applied_list results)
{
    state_note_applied(attempt->ctx->arena, attempt->state, results);
    FOR_EACH (result, results) {
        if (result->outcome == APPLIED_WRITTEN)
            release_announce(&attempt->target, result->item->kind, result->item->id,
                             result->item->verdict);
        if (result->outcome == APPLIED_WRITTEN || result->outcome == APPLIED_FAILED)
            VECTOR_PUSH(attempt->ctx->arena, attempt->tried, *result);
    }
}

struct blockers release_attempt(const struct context *ctx, const struct release *release,
                                struct teardown_state *state)
{
    struct attempt attempt = {ctx, release, *release->target, state, {0}, 0};
    struct inventory_sources sources = release->sources;
    FOR_EACH (entry, state->resources)
        entry->is_news = false;
    for (int pass = 0;; pass++) {
        attempt.target.saw_own_network |= state->saw_own_network;
        const struct inventory *inventory = inventory_take(ctx, &sources, &attempt.target);
        struct plan plan = plan_make(ctx->arena, &attempt.target, inventory);
        state_note_plan(ctx->arena, state, inventory, &plan);
        sources.project_ips = NULL;

        uint64_t digest = 0;
        const struct application application = {sources.metal, release->locks, &attempt.target,
                                                inventory,
                                                items_to_apply(&attempt, &plan, &digest)};
        if (application.items.count == 0 || digest == attempt.last_pass || pass == MOST_PASSES)
            return conclude(&attempt, &plan);
        attempt.last_pass = digest;

        struct error err;
        if (release->checkpoint != NULL &&
            !release->checkpoint->save(release->checkpoint, ctx, state, &err)) {
            VECTOR_PUSH(ctx->arena, plan.blockers, blocker_from_kube_error(ctx->arena, NULL, &err));
            return conclude(&attempt, &plan);
        }
        bool gave_up = false;
        note_results(&attempt, apply_run(ctx, &application, &gave_up));
        if (gave_up)
            return conclude(&attempt, &plan);
    }
}
