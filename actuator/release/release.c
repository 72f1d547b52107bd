#include "actuator/release/release.h"

#include "actuator/release/stranding.h"
#include "base/log.h"
#include "base/metrics.h"

/* Bounds an attempt against something that allocates as fast as we free. */
#define MOST_PASSES 10
/* Writes between two checkpoints. Their announcements must fit into a record or an annotation. */
#define BATCH 64

static struct metric resources_total = {
    .name = "metal_teardown_resources_total",
    .help = "Resources that were freed, untagged, released or deleted.",
    .labels = {"kind", "action"},
};

/* Those of one attempt. */
struct passes {
    const struct context *ctx;
    const struct release *release;
    struct ledger *ledger;
    struct apply_listener listener;
    struct {
        VECTOR_OF(struct applied);
    } tried; /* written or failed */
    struct blockers failures;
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
static const struct applied *earlier_try(const struct passes *passes, const struct plan_item *item)
{
    FOR_EACH (old, passes->tried)
        if (text_equal(old->item->id, item->id) &&
            (old->outcome != APPLIED_WRITTEN ||
             (old->item->verdict.action == item->verdict.action &&
              text_equal(allocation_of(old->item), allocation_of(item)))))
            return old;
    return NULL;
}

static struct plan_items items_to_apply(const struct passes *passes, const struct plan *plan,
                                        uint64_t *digest)
{
    struct plan_items items = {0};
    *digest = TEXT_HASH_SEED;
    FOR_EACH (item, plan->items) {
        if (!action_writes_metal(item->verdict.action) || earlier_try(passes, item) != NULL)
            continue;
        VECTOR_PUSH(passes->ctx->arena, items, *item);
        *digest += text_hash(text_hash(text_hash(TEXT_HASH_SEED, item->id), allocation_of(item)),
                             action_name(item->verdict.action));
    }
    return items;
}

static void add_blocker(const struct passes *passes, struct blockers *blockers, enum cause cause,
                        const char *id, const char *message)
{
    VECTOR_PUSH(passes->ctx->arena, *blockers, (struct blocker){cause, id, NULL, message, 0});
}

static struct blockers conclude(const struct passes *passes, const struct plan *plan)
{
    struct arena *arena = passes->ctx->arena;
    struct blockers blockers = passes->failures;
    FOR_EACH (entry, passes->ledger->resources)
        if (entry->outcome == OUTCOME_POSSIBLY_STRANDED && entry->is_news)
            add_blocker(passes, &blockers, CAUSE_STRANDED_ADDRESS, entry->id,
                        text_format(arena,
                                    "IP %s vanished after a failed free and is possibly "
                                    "stranded in IPAM",
                                    entry->id));
    FOR_EACH (blocker, plan->blockers)
        VECTOR_PUSH(arena, blockers, *blocker);
    if (context_is_cancelled(passes->ctx) && plan_write_count(plan) > 0)
        add_blocker(passes, &blockers, CAUSE_INTERRUPTED, NULL, "cancelled");
    if (blockers.count > 0)
        return blockers;
    FOR_EACH (item, plan->items)
        if (action_writes_metal(item->verdict.action))
            add_blocker(passes, &blockers, CAUSE_NO_PROGRESS, item->id,
                        text_format(arena,
                                    "%s %s still needs \"%s\": it keeps changing, or "
                                    "metal-api's answers disagree",
                                    item_kind_name(item->kind), item->id,
                                    action_name(item->verdict.action)));
    return blockers;
}

static bool save(const struct passes *passes, struct error *err)
{
    struct checkpoint *checkpoint = passes->release->checkpoint;
    return checkpoint == NULL || checkpoint->save(checkpoint, passes->ctx, err);
}

static void note_result(struct apply_listener *listener, const struct applied *result)
{
    struct passes *passes = CONTAINER_OF(listener, struct passes, listener);
    struct arena *arena = passes->ctx->arena;
    const struct target *target = passes->release->target;
    const bool in_doubt =
        result->outcome == APPLIED_UNCONFIRMED || result->outcome == APPLIED_STRANDED;
    const bool failed = in_doubt || result->outcome == APPLIED_FAILED;
    struct error unsaved; /* the save that ends the attempt tries again, and reports it */
    ledger_note_applied(arena, passes->ledger, result);
    if (result->outcome == APPLIED_WRITTEN)
        release_announce(target, result->item->kind, result->item->id, result->item->verdict);
    if (failed)
        VECTOR_PUSH(arena, passes->failures, result->failure);
    if (failed || result->outcome == APPLIED_WRITTEN)
        VECTOR_PUSH(arena, passes->tried, *result);
    if (in_doubt) {
        LOG_WARNING("a free may have stranded an address; pausing frees",
                    {"cluster", target->cluster_id}, {"id", result->item->id},
                    {"error", result->failure.message});
        save(passes, &unsaved);
    }
}

static struct strings frees_that_have_hung(const struct passes *passes)
{
    struct strings ids = {0};
    FOR_EACH (entry, passes->ledger->resources)
        if (entry->outcome == OUTCOME_UNCONFIRMED)
            VECTOR_PUSH(passes->ctx->arena, ids, entry->id);
    return ids;
}

/* They may well hang again, so on each endpoint they get one worker between them. */
static bool may_retry_hung_frees(struct passes *passes, struct plan_items items,
                                 struct resource_lock *lock)
{
    const struct release *release = passes->release;
    const char *endpoint = endpoint_url(metal_client_visit(release->sources.metal));
    const struct strings hung = frees_that_have_hung(passes);
    bool has_any = false;
    FOR_EACH (item, items)
        has_any |= strings_contain(hung, item->id);
    if (!has_any || resource_lock_try(release->locks, endpoint, "frees that have hung", lock))
        return true;
    add_blocker(passes, &passes->failures, CAUSE_FREES_PAUSED, NULL,
                text_format(passes->ctx->arena,
                            "frees at %s are paused: another teardown is retrying one that went "
                            "unanswered",
                            endpoint));
    return false;
}

/* Items are written a batch at a time, so a network and its addresses come first: they need not
 * wait for frees elsewhere. A free that has hung before goes behind the others, with its network,
 * or it would hold them up in every attempt. */
static struct plan_items in_writing_order(const struct passes *passes, struct plan_items items)
{
    struct arena *arena = passes->ctx->arena;
    const struct strings hung = frees_that_have_hung(passes);
    struct strings networks = {0}, held_up = {0};
    FOR_EACH (item, items) {
        if (item->kind == ITEM_NETWORK)
            strings_add(arena, &networks, item->id);
        else if (item->ip != NULL && strings_contain(hung, item->id))
            strings_add(arena, &held_up, item->ip->network_id);
    }
    enum rank {
        INSIDE,
        NETWORK,
        ELSEWHERE,
        HUNG,
        HELD_UP_NETWORK,
        RANK_COUNT
    };
    struct plan_items ranks[RANK_COUNT] = {0}, ordered = {0};
    FOR_EACH (item, items) {
        enum rank rank = HUNG;
        if (item->ip == NULL)
            rank = strings_contain(held_up, item->id) ? HELD_UP_NETWORK : NETWORK;
        else if (!strings_contain(hung, item->id))
            rank = strings_contain(networks, item->ip->network_id) ? INSIDE : ELSEWHERE;
        VECTOR_PUSH(arena, ranks[rank], *item);
    }
    for (size_t rank = 0; rank < COUNT_OF(ranks); rank++)
        FOR_EACH (item, ranks[rank])
            VECTOR_PUSH(arena, ordered, *item);
    return ordered;
}

/* Returns false if nothing more may be written in this attempt. */
static bool write_in_batches(struct passes *passes, const struct inventory *inventory,
                             struct plan_items items)
{
    const struct context *ctx = passes->ctx;
    const struct release *release = passes->release;
    struct application application = {.basis = {&release->sources, release->target, inventory},
                                      .locks = release->locks,
                                      .listener = &passes->listener};
    CLEANUP(resource_lock_unlock) struct resource_lock retrying = {0};
    if (!may_retry_hung_frees(passes, items, &retrying))
        return false;
    items = in_writing_order(passes, items);
    for (size_t done = 0; done < items.count; done += BATCH) {
        struct error err;
        application.items.items = items.items + done;
        application.items.count = items.count - done < BATCH ? items.count - done : BATCH;
        ledger_announce(ctx->arena, passes->ledger, application.items);
        if (!save(passes, &err)) {
            FOR_EACH (item, application.items)
                ledger_note_applied(ctx->arena, passes->ledger, &(struct applied){.item = item});
            VECTOR_PUSH(ctx->arena, passes->failures,
                        blocker_from_kube_error(ctx->arena, NULL, &err));
            return false;
        }
        if (!apply_run(ctx, &application))
            return false;
    }
    return true;
}

struct blockers release_write(const struct context *ctx, const struct release *release,
                              const struct inventory *inventory, struct plan_items items,
                              struct ledger *ledger)
{
    struct passes passes = {ctx, release, ledger, {note_result}, {0}, {0}};
    write_in_batches(&passes, inventory, items);
    return passes.failures;
}

struct plan release_plan(const struct context *ctx, const struct release *release,
                         struct ledger *ledger, const struct inventory **inventory)
{
    struct inventory *taken = inventory_take(ctx, &release->sources, release->target);
    const struct plan plan = plan_make(ctx->arena, release->target, taken);
    struct error err;
    *inventory = taken;
    if (!plan.is_complete || stranding_settle(ctx, release->sources.metal, taken, ledger, &err))
        return plan;
    taken->errors[SOURCE_IPS] = err;
    return plan_make(ctx->arena, release->target, taken);
}

struct blockers release_attempt(const struct context *ctx, const struct release *release,
                                struct ledger *ledger)
{
    struct target target = *release->target;
    struct release current = *release;
    struct passes passes = {ctx, &current, ledger, {note_result}, {0}, {0}};
    uint64_t digest = 0; /* of what a pass sets out to do */
    current.target = &target;
    FOR_EACH (entry, ledger->resources)
        entry->is_news = false;
    for (int pass = 0;; pass++) {
        const struct inventory *inventory = NULL;
        const uint64_t last_digest = digest;
        target.saw_own_network |= ledger->saw_own_network;
        const struct plan plan = release_plan(ctx, &current, ledger, &inventory);
        ledger_note_plan(ctx->arena, ledger, inventory, &plan);
        current.sources.project_ips = NULL;
        const struct plan_items items = items_to_apply(&passes, &plan, &digest);
        if (items.count == 0 || digest == last_digest || pass == MOST_PASSES ||
            !write_in_batches(&passes, inventory, items))
            return conclude(&passes, &plan);
    }
}
