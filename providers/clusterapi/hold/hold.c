#include "providers/clusterapi/hold/hold.h"

#include <stdio.h>

#include "base/log.h"

#define HOLD_POLL SECONDS(1)

/* Stalls are timed from when we saw them, not from the deletion: after a pause or a restart, the
 * steps still get their chance. */
struct stall {
    char key[sizeof "/" + 63 + 253]; /* a namespace and a name */
    millis since;                    /* monotonic */
};

struct hold {
    struct reconciler reconciler;
    struct hold_watch watch;
    struct kube_client *kube;

    /* The worker's own. */
    struct arena *stall_arena;
    struct {
        VECTOR_OF(struct stall);
    } stalls;
};

static millis time_stall(struct hold *hold, const char *key, bool is_stalled, millis now)
{
    FOR_EACH (stall, hold->stalls) {
        if (!text_equal(stall->key, key))
            continue;
        if (is_stalled)
            return now - stall->since;
        *stall = hold->stalls.items[--hold->stalls.count];
        return 0;
    }
    if (is_stalled) {
        struct stall stall = {.since = now};
        (void)snprintf(stall.key, sizeof stall.key, "%s", key);
        VECTOR_PUSH(hold->stall_arena, hold->stalls, stall);
    }
    return 0;
}

/* From the caches alone, so that a cluster at rest costs no request. */
static bool may_need_work(const struct hold_watch *watch, struct arena *arena, const char *key,
                          struct summaries machines)
{
    const struct hold_summary *owner =
        hold_summary_of(informer_get(watch->owners.informer, arena, key));
    const struct summaries clusters = hold_watch_find_clusters(watch, arena, key);
    bool is_wanted = false;
    FOR_EACH (cluster, clusters)
        is_wanted |= hold_summary_of(*cluster)->has_finalizer;
    is_wanted = is_wanted && owner != NULL && owner->state.life.deleted_at == 0 &&
                hold_watch_is_wanted(watch, key, owner->labels);
    FOR_EACH (entry, machines) {
        const struct held_machine *machine = &hold_summary_of(*entry)->state;
        if (machine->has_hook != (is_wanted && machine->life.deleted_at == 0))
            return true;
    }
    return false;
}

/* A record that cannot be read counts as none, so that it cannot hold machines for ever. */
static enum hold_progress read_progress(const struct hold *hold, const struct context *ctx,
                                        const json *cluster)
{
    const struct source_ref source = {metal_stack_clusters.api_version, metal_stack_clusters.kind,
                                      kube_namespace(cluster), kube_name(cluster),
                                      kube_uid(cluster)};
    const json *object = NULL;
    struct error err;
    if (!kube_find(ctx, hold->kube,
                   KUBE_REF(&teardown_records, NULL, record_name(ctx->arena, &source)), &object,
                   &err) ||
        object == NULL)
        return hold_progress_of(NULL, context_wall(ctx));
    const struct record record = record_decode(ctx->arena, object);
    return hold_progress_of(&record, context_wall(ctx));
}

static bool read_facts(const struct hold *hold, const struct context *ctx, const char *key,
                       struct hold_facts *facts, struct error *err)
{
    const struct hold_watch *watch = &hold->watch;
    const json *owner = NULL;
    if (!kube_find(ctx, hold->kube, kube_ref_from_key(ctx->arena, &watch->owner_kind, key), &owner,
                   err))
        return false;
    *facts = (struct hold_facts){
        .owner = owner_cluster_read(ctx->arena, owner),
        .is_wanted = hold_watch_is_wanted(watch, key, json_at(owner, "metadata.labels")),
    };
    const struct summaries clusters = hold_watch_find_clusters(watch, ctx->arena, key);
    FOR_EACH (entry, clusters) {
        const json *object = NULL;
        if (!kube_find(ctx, hold->kube,
                       kube_ref_from_key(ctx->arena, &metal_stack_clusters, (*entry)->key), &object,
                       err))
            return false;
        const struct metal_stack_cluster cluster = metal_stack_cluster_read(ctx->arena, object);
        if (object == NULL || (owner != NULL && !owner_fits(&facts->owner, &cluster)))
            continue;
        facts->cluster = cluster;
        if (hold_awaits_steps(facts))
            facts->progress = read_progress(hold, ctx, object);
        break;
    }
    return true;
}

static bool set_hook(const struct hold *hold, const struct context *parent,
                     const struct hold_summary *machine, bool wanted, struct error *err)
{
    SCOPED_CONTEXT(ctx, parent);
    const struct kube_resource *kind = &hold->watch.machine_kind;
    struct kube_ref ref = kube_ref_from_key(ctx.arena, kind, machine->summary.key);
    const json *object = NULL;
    ref.metadata_only = true;
    if (!kube_find(&ctx, hold->kube, ref, &object, err))
        return false;
    /* If it has changed since the decision, the watch brings us back. */
    if (object == NULL || hold_digest(object) != machine->digest)
        return true;
    if (!kube_annotate(&ctx, hold->kube, kind, &object, HOLD_ANNOTATION,
                       wanted ? "metal-teardown" : NULL, err))
        return err->kind == ERROR_NOT_FOUND ||
               WRAP(err, "changing the hook on the Machine %s", machine->summary.key);
    LOG_INFO(wanted ? "holding a machine" : "no longer holding a machine",
             {"object", machine->cluster_key}, {"machine", machine->summary.key});
    return true;
}

/* An empty or old cache must not pass for "no cluster" or "no policy". */
static bool is_usable(const struct hold_source *source)
{
    struct error err;
    return informer_is_current(source->informer, &err) || err.kind == ERROR_NOT_FOUND;
}

static bool reconcile(struct reconciler *reconciler, const struct context *ctx, const char *key,
                      millis *again_after, struct error *err)
{
    struct hold *hold = CONTAINER_OF(reconciler, struct hold, reconciler);
    const struct hold_watch *watch = &hold->watch;
    /* Machines first: if one is being deleted with its Cluster, the later read shows that. */
    const struct summaries machines = informer_find(watch->machines.informer, ctx->arena, key);
    const bool is_current =
        is_usable(&watch->clusters) && is_usable(&watch->owners) && is_usable(&watch->policies);
    if (machines.count > 0 && !is_current)
        *again_after = HOLD_POLL;
    if (!may_need_work(watch, ctx->arena, key, machines)) {
        time_stall(hold, key, false, 0);
        return true;
    }
    struct hold_facts facts;
    if (!read_facts(hold, ctx, key, &facts, err))
        return false;
    /* Only a deletion whose objects were both read afresh needs no cache to be decided. */
    if (!is_current && (facts.owner.life.deleted_at == 0 || facts.cluster.name == NULL))
        return true;
    const bool awaits_steps = hold_awaits_steps(&facts);
    facts.stalled_for = time_stall(hold, key, awaits_steps && facts.progress == HOLD_STEPS_STALLED,
                                   context_monotonic(ctx));
    bool succeeded = true;
    FOR_EACH (entry, machines) {
        const struct hold_summary *machine = hold_summary_of(*entry);
        const bool wanted = hold_decide(&facts, &machine->state);
        struct error failure;
        if (wanted && awaits_steps)
            *again_after = HOLD_POLL;
        if (wanted != machine->state.has_hook && !set_hook(hold, ctx, machine, wanted, &failure)) {
            *err = failure;
            succeeded = false;
        }
    }
    return succeeded;
}

struct hold_watch *hold_new(struct arena *arena, struct kube_client *kube,
                            const struct kube_resource *owner_kind)
{
    SCOPED_ARENA(stall_arena);
    arena_keep(arena, stall_arena);
    struct hold *hold = ARENA_NEW(arena, struct hold);
    *hold = (struct hold){.reconciler = {reconcile}, .kube = kube, .stall_arena = stall_arena};
    hold_watch_init(&hold->watch, arena, kube, owner_kind,
                    controller_new(arena, "holdmachines", 1, &hold->reconciler));
    return &hold->watch;
}
