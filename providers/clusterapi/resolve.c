#include "providers/clusterapi/resolve.h"

static void add_blocker(struct arena *arena, struct blockers *blockers, enum cause cause,
                        const char *holder, const char *message)
{
    VECTOR_PUSH(arena, *blockers,
                (struct blocker){.cause = cause, .holder = holder, .message = message});
}

bool find_owner(const struct context *ctx, struct kube_client *kube,
                const struct clusterapi_cache *cache, const json *object, const json **owner,
                struct error *err)
{
    const struct metal_stack_cluster cluster = metal_stack_cluster_read(ctx->arena, object);
    const char *namespace = kube_namespace(object);
    struct owner_cluster best = {.presence = OWNER_ABSENT};
    *owner = NULL;
    if (!text_is_empty(cluster.owner_name)) {
        if (!kube_find(ctx, kube, KUBE_REF(&cache->owner_kind, namespace, cluster.owner_name),
                       owner, err))
            return false;
        best = owner_cluster_read(ctx->arena, *owner);
        *owner = owner_fits(&best, &cluster) ? *owner : NULL;
        return true;
    }
    struct kube_listing *listing = kube_list(
        ctx, kube, (struct kube_query){.resource = &cache->owner_kind, .namespace = namespace});
    for (const json *item; (item = kube_list_next(listing)) != NULL;) {
        const struct owner_cluster candidate = owner_cluster_read(ctx->arena, item);
        if (owner_fits(&candidate, &cluster) && owner_outranks(&candidate, &best)) {
            best = candidate;
            *owner = json_copy(ctx->arena, item);
        }
    }
    return kube_list_finish(listing, err);
}

/* NULL unless the owner is there. */
static const json *read_owner(const struct context *ctx, struct kube_client *kube,
                              const struct clusterapi_cache *cache,
                              struct resolved_cluster *resolved)
{
    const json *owner = NULL;
    if (!find_owner(ctx, kube, cache, resolved->cluster.source.object, &owner,
                    &resolved->owner_trouble)) {
        VECTOR_PUSH(ctx->arena, resolved->cluster.blockers,
                    blocker_from_kube_error(ctx->arena, NULL, &resolved->owner_trouble));
        return NULL;
    }
    resolved->owner = owner_cluster_read(ctx->arena, owner);
    resolved->source.owner_name = text_or(resolved->source.owner_name, resolved->owner.name);
    return owner;
}

/* Ids are names, so two clusters of a namespace can have one in common: the one by its
 * MetalStackCluster, the other by its Cluster. Claims under it could then be either's. */
static void check_ids_are_ours(struct arena *arena, const struct clusterapi_cache *cache,
                               struct cluster *cluster)
{
    const struct strings ids = target_ids(arena, &cluster->target);
    struct error err;
    FOR_EACH (id, ids) {
        struct strings others = {0};
        if (!clusterapi_cache_find_others(cache, arena, *id, cluster->target.source.uid,
                                          standing_is_live, &others, &err))
            VECTOR_PUSH(arena, cluster->blockers, blocker_from_kube_error(arena, NULL, &err));
        /* The cache may still hold an earlier object of our own name. */
        FOR_EACH (other, others)
            if (!text_equal(*other, target_key(arena, &cluster->target)))
                add_blocker(arena, &cluster->blockers, CAUSE_INVALID_CONFIG, *other,
                            text_format(arena,
                                        "the live cluster %s also claims under the id %s, so it is "
                                        "not known whose the resources are",
                                        *other, *id));
    }
}

/* Nothing in the object says which metal-api it lives in. An operator's own credentials might be
 * for another, which would look empty, so they must agree with what the controller has recorded. */
static void read_access(const struct context *ctx, const struct actuator *actuator,
                        struct cluster *cluster)
{
    struct arena *arena = ctx->arena;
    const char *ours = actuator->own_access.endpoint;
    const json *record = NULL;
    struct error err;
    if (actuator->own_access_stands_in &&
        !kube_find(ctx, actuator->kube,
                   KUBE_REF(&teardown_records, NULL, record_name(arena, &cluster->target.source)),
                   &record, &err))
        VECTOR_PUSH(arena, cluster->blockers, blocker_from_kube_error(arena, NULL, &err));
    cluster->target.endpoint = text_or(json_string(record, "spec.endpoint"), ours);
    if (!text_is_empty(ours) && text_equal(ours, cluster->target.endpoint)) {
        cluster->access = actuator->own_access;
        return;
    }
    add_blocker(arena, &cluster->blockers, CAUSE_NO_OWN_CREDENTIALS, NULL,
                text_is_empty(ours)
                    ? text_or(actuator->own_access_problem,
                              "looking at metal-api needs METAL_API_URL with METAL_API_HMAC or "
                              "METAL_API_TOKEN, or a metalctl context")
                    : text_format(arena, "your credentials are for %s, but the cluster is in %s",
                                  ours, cluster->target.endpoint));
}

static void read_target(struct arena *arena, struct resolved_cluster *resolved)
{
    struct cluster *cluster = &resolved->cluster;
    const json *object = cluster->source.object;
    struct target *target = &cluster->target;
    const char *namespace = kube_namespace(object), *owner_name = resolved->source.owner_name;
    struct error err;
    *target = (struct target){
        .source = {metal_stack_clusters.api_version, metal_stack_clusters.kind, namespace,
                   kube_name(object), kube_uid(object)},
        .cluster_id = cluster_api_id(arena, namespace, kube_name(object)),
        .mode = cluster->force_reason != NULL ? MODE_FORCE_DELETE : MODE_DELETE,
        .deletion_began = cluster_deletion_began(&resolved->source, &resolved->owner),
        .id_is_reusable = true,
        .node_network_id = json_string(object, "spec.nodeNetworkID"),
        .provider_hold = resolved->source.provider_hold,
        .held_addresses = resolved->source.held_addresses,
    };
    /* metal-ccm claims under the Cluster's name. */
    if (!text_is_empty(owner_name) && !text_equal(owner_name, kube_name(object)))
        strings_add(arena, &target->aliases, cluster_api_id(arena, namespace, owner_name));
    if (!json_read_string(object, "spec.projectID", JSON_REQUIRED, &target->project_id, &err) ||
        !json_read_string(object, "spec.partition", JSON_REQUIRED, &target->partition_id, &err))
        VECTOR_PUSH(arena, cluster->blockers,
                    blocker_from_error(arena, CAUSE_INVALID_CONFIG, NULL, &err));
}

static void describe_for_steps(struct arena *arena, struct resolved_cluster *resolved,
                               const json *owner)
{
    struct cluster *cluster = &resolved->cluster;
    const struct target *target = &cluster->target;
    const char *namespace = target->source.namespace;
    const char *name = text_or(resolved->source.owner_name, target->source.name);
    cluster->scope =
        (struct step_scope){name, namespace, target->cluster_id, target->project_id, true};
    cluster->for_policies.labels = json_at(owner, "metadata.labels");
    strings_add(arena, &cluster->for_policies.keys, text_format(arena, "%s/%s", namespace, name));
    cluster->workload =
        (struct workload_secret){namespace, text_format(arena, "%s-kubeconfig", name), "value"};
}

/* Deleted with its Cluster, and not by it, a MetalStackCluster goes before the machines do.
 * Machines that cannot be listed may be there. */
static enum workload_prospect read_workload_prospect(const struct context *ctx,
                                                     struct kube_client *kube,
                                                     const struct clusterapi_cache *cache,
                                                     const struct step_scope *scope)
{
    const struct kube_resource machines = {cache->owner_kind.api_version, "Machine", "machines",
                                           true};
    struct kube_listing *listing =
        kube_list(ctx, kube,
                  (struct kube_query){.resource = &machines,
                                      .namespace = scope->namespace,
                                      .label_selector = children_selector(ctx->arena, scope->name),
                                      .metadata_only = true});
    bool has_machines = false;
    struct error err;
    while (kube_list_next(listing) != NULL)
        has_machines = true;
    if (!kube_list_finish(listing, &err) && err.kind != ERROR_NOT_FOUND)
        has_machines = true;
    return has_machines ? WORKLOAD_HAS_MACHINES : WORKLOAD_IF_IT_ANSWERS;
}

struct blocker owner_pause(struct arena *arena, const char *owner_name)
{
    return (struct blocker){
        .cause = CAUSE_PAUSED,
        .holder = "spec.paused",
        .message =
            text_format(arena, "the Cluster %s is paused, and nothing happens until that is lifted",
                        owner_name)};
}

static void note_holds(struct arena *arena, struct resolved_cluster *resolved)
{
    struct blockers *holds = &resolved->cluster.holds;
    if (resolved->source.is_external)
        add_blocker(arena, holds, CAUSE_PAUSED, EXTERNAL_ANNOTATION,
                    "the MetalStackCluster is managed externally, so nothing is written");
    if (resolved->source.life.is_paused)
        add_blocker(arena, holds, CAUSE_PAUSED, "cluster.x-k8s.io/paused",
                    "the MetalStackCluster is paused, and nothing happens until that is lifted");
    if (resolved->owner.life.is_paused)
        VECTOR_PUSH(arena, *holds, owner_pause(arena, resolved->source.owner_name));
}

static void set_course(struct resolved_cluster *resolved)
{
    static const enum course courses[] = {
        [CLUSTER_LEAVE] = COURSE_LEAVE,         [CLUSTER_HOLD] = COURSE_HOLD,
        [CLUSTER_ADD_FINALIZER] = COURSE_LEAVE, [CLUSTER_LET_GO] = COURSE_LET_GO,
        [CLUSTER_RUN_AHEAD] = COURSE_RUN_AHEAD, [CLUSTER_TEAR_DOWN] = COURSE_TEAR_DOWN,
    };
    struct cluster *cluster = &resolved->cluster;
    const enum cluster_decision decision = cluster_decide(&resolved->source, &resolved->owner);
    cluster->move_voids_records = move_follows_deletion(&resolved->source, &resolved->owner);
    resolved->needs_finalizer = decision == CLUSTER_ADD_FINALIZER;
    resolved->waits_for_owner = resolved->owner.presence == OWNER_UNKNOWN &&
                                decision != CLUSTER_LET_GO &&
                                cluster->standing != STANDING_RELEASED;
    if (resolved->needs_finalizer && cluster->standing == STANDING_AWAITED)
        cluster->course = COURSE_RUN_AHEAD;
    else if (!resolved->waits_for_owner)
        cluster->course = courses[decision];
}

struct resolved_cluster resolve_cluster(const struct context *ctx, const struct actuator *actuator,
                                        const struct clusterapi_cache *cache, const json *object)
{
    struct arena *arena = ctx->arena;
    struct resolved_cluster resolved = {
        .cluster = {.source.resource = &metal_stack_clusters,
                    .source.object = object,
                    .source.finalizer = CLUSTER_FINALIZER},
        .source = metal_stack_cluster_read(arena, object),
    };
    struct cluster *cluster = &resolved.cluster;
    const json *owner = read_owner(ctx, actuator->kube, cache, &resolved);
    const char *abandoned = kube_annotation(object, ABANDON_ANNOTATION);
    cluster->source.deleted_at = resolved.source.life.deleted_at;
    cluster->standing = cluster_standing(&resolved.source, &resolved.owner);
    cluster->cluster_is_deleted =
        resolved.owner.life.deleted_at != 0 ||
        (resolved.owner.presence == OWNER_ABSENT && cluster->source.deleted_at != 0);
    if (cluster->source.deleted_at != 0 && !text_is_empty(abandoned))
        cluster->force_reason = text_format(arena, "abandoned by an operator: %s", abandoned);
    read_target(arena, &resolved);
    check_ids_are_ours(arena, cache, cluster);
    read_access(ctx, actuator, cluster);
    describe_for_steps(arena, &resolved, owner);
    if (cluster->standing == STANDING_DELETING)
        cluster->workload_prospect =
            read_workload_prospect(ctx, actuator->kube, cache, &cluster->scope);
    note_holds(arena, &resolved);
    set_course(&resolved);
    return resolved;
}
