#include "providers/gardener/cache.h"

#include "providers/internal.h"

/* Found by its namespace and its node CIDRs. */
struct infrastructure_summary {
    struct summary summary;
    struct infrastructure infrastructure;
    const char *namespace, *name, *partition_id;
    bool has_network;        /* it records a node CIDR */
    uint64_t outside_digest; /* of what others write */
};

/* Found by its node CIDR and its shoot's UID. */
struct cluster_summary {
    struct summary summary;
    struct shoot shoot;
    const char *shoot_uid, *shoot_name, *shoot_key;
    bool is_metal;
    uint64_t digest; /* of what an attempt reads */
};

static const struct infrastructure_summary *as_infrastructure(const struct summary *summary)
{
    return (const struct infrastructure_summary *)summary;
}

static const struct cluster_summary *as_cluster(const struct summary *summary)
{
    return (const struct cluster_summary *)summary;
}

/* Leaves out whatever we write ourselves, so that our own writes start no attempt. */
static uint64_t digest_outside_fields(const json *object)
{
    const uint64_t digest =
        digest_outside_metadata(object, INFRASTRUCTURE_FINALIZER, OPERATION_ANNOTATION);
    return kube_is_deleting(object)
               ? digest_paths(digest, object, STRINGS("status.nodesCIDR", "status.networking"))
               : digest;
}

static struct summary *summarize_infrastructure(struct arena *arena, const json *object)
{
    const struct infrastructure infrastructure = infrastructure_read(object);
    const json *type = json_at(object, "spec.type");
    if (type == NULL || (json_is_string(type) && !text_equal(json_string(type, ""), "metal")))
        return NULL;
    struct infrastructure_summary *entry = ARENA_NEW(arena, struct infrastructure_summary);
    *entry = (struct infrastructure_summary){
        .summary.terms = infrastructure_node_cidrs(arena, object),
        .infrastructure = infrastructure,
        .namespace = text_copy(arena, kube_namespace(object)),
        .name = text_copy(arena, kube_name(object)),
        .partition_id = text_copy(arena, json_string(object, "spec.providerConfig.partitionID")),
        .outside_digest = digest_outside_fields(object),
    };
    entry->has_network = entry->summary.terms.count > 0;
    strings_add(arena, &entry->summary.terms, entry->namespace);
    summary_expect_string(arena, &entry->summary, object, "spec.type", JSON_OPTIONAL, NULL);
    summary_expect_string(arena, &entry->summary, object, "status.nodesCIDR", JSON_OPTIONAL,
                          TERM_ANY_RESOURCE);
    struct strings cidrs;
    struct error err;
    if (!json_read_strings(arena, object, "status.networking.nodes", &cidrs, &err))
        summary_note_flaw(arena, &entry->summary, err.message, TERM_ANY_RESOURCE);
    return &entry->summary;
}

static void check_shoot(struct arena *arena, struct summary *summary, const json *cluster)
{
    summary_expect_string(arena, summary, cluster, "spec.shoot.metadata.uid", JSON_REQUIRED,
                          TERM_ANY_ID);
    summary_expect_string(arena, summary, cluster, "spec.shoot.spec.networking.nodes",
                          JSON_OPTIONAL, TERM_ANY_RESOURCE);
}

static struct summary *summarize_cluster(struct arena *arena, const json *object)
{
    struct cluster_summary *entry = ARENA_NEW(arena, struct cluster_summary);
    struct error unreadable;
    const json *shoot = json_at(object, "spec.shoot");
    const bool is_read = shoot_read(object, &entry->shoot, &unreadable);
    if (!is_read)
        entry->shoot = (struct shoot){0};
    entry->is_metal =
        text_equal(text_or(json_string(shoot, "spec.provider.type"), "metal"), "metal");
    if (entry->is_metal)
        strings_add(arena, &entry->summary.terms,
                    text_copy(arena, json_string(shoot, "spec.networking.nodes")));
    if (entry->is_metal)
        check_shoot(arena, &entry->summary, object);
    if (entry->is_metal && !is_read)
        summary_note_flaw(arena, &entry->summary, unreadable.message, NULL);
    entry->shoot_uid = text_copy(arena, json_string(shoot, "metadata.uid"));
    entry->shoot_name = text_copy(arena, kube_name(shoot));
    entry->shoot_key = text_is_empty(kube_namespace(shoot)) ? NULL : kube_key(arena, shoot);
    strings_add(arena, &entry->summary.terms, entry->shoot_uid);
    entry->digest =
        digest_paths(TEXT_HASH_SEED, shoot,
                     STRINGS("metadata.uid", "metadata.deletionTimestamp", "metadata.annotations",
                             "spec.networking.nodes", "status.lastOperation.type",
                             "status.lastOperation.state"));
    entry->digest = digest_paths(
        entry->digest, object, STRINGS("spec.cloudProfile.spec.providerConfig.metalControlPlanes"));
    return &entry->summary;
}

static bool has_finished(const struct infrastructure *infrastructure)
{
    return infrastructure->last.type == OPERATION_DELETE &&
           infrastructure->last.state == STATE_SUCCEEDED;
}

/* For work that was found, as after a restart, rather than seen to arrive. What has had its answer,
 * good or bad, must not hold up what is still waiting for one. */
static enum queue_lane lane_when_found(const struct infrastructure *infrastructure, bool is_going)
{
    const bool is_answered = is_going ? infrastructure->last.type == OPERATION_DELETE &&
                                            infrastructure->last.state == STATE_ERROR &&
                                            !infrastructure->is_abandoned
                                      : infrastructure->last.state == STATE_ERROR ||
                                            infrastructure->last.state == STATE_SUCCEEDED;
    return is_answered && (is_going || infrastructure->request == REQUEST_NONE) ? LANE_RETRY
                                                                                : LANE_BACKLOG;
}

/* The cached Cluster may lag, so it never holds an attempt back: the attempt reads it afresh. */
static void wake_if_needed(const struct gardener_cache *cache,
                           const struct infrastructure_summary *entry, bool has_changed)
{
    SCOPED_ARENA(arena);
    const struct infrastructure *infrastructure = &entry->infrastructure;
    const struct cluster_summary *cluster =
        as_cluster(informer_get(cache->clusters, arena, entry->namespace));
    const bool is_going =
        infrastructure->deleted_at != 0 || (cluster != NULL && cluster->shoot.deleted_at != 0);
    const bool is_stripped = infrastructure->deleted_at != 0 && !infrastructure->has_finalizer &&
                             !has_finished(infrastructure);
    if (cache->controller != NULL &&
        (is_stripped ||
         gardener_decide(infrastructure, &(struct shoot){0}, cache->policy) != DECIDE_NOTHING ||
         (infrastructure->is_ours && infrastructure->has_finalizer && is_going)))
        controller_enqueue_in(cache->controller, entry->summary.key,
                              has_changed ? LANE_FRESH : lane_when_found(infrastructure, is_going));
}

static void infrastructure_changed(struct informer_handler *handler, const struct summary *before,
                                   const struct summary *after)
{
    const struct gardener_cache *cache =
        CONTAINER_OF(handler, struct gardener_cache, infrastructure_handler);
    const struct infrastructure_summary *old = as_infrastructure(before);
    const struct infrastructure_summary *new = as_infrastructure(after);
    /* A finalizer that went before we had finished leaves a record and a wait to close. */
    if (cache->controller != NULL && old != NULL && !has_finished(&old->infrastructure) &&
        (new == NULL || (old->infrastructure.deleted_at != 0 && old->infrastructure.has_finalizer &&
                         !new->infrastructure.has_finalizer)))
        controller_enqueue(cache->controller, before->key);
    if (new == NULL)
        return;
    /* We remove the operation annotation ourselves, but never wait-for-state. */
    const bool request_changed = old != NULL &&
                                 old->infrastructure.request != new->infrastructure.request &&
                                 (new->infrastructure.request != REQUEST_NONE ||
                                  old->infrastructure.request == REQUEST_WAIT_FOR_STATE);
    if (old == NULL || request_changed || old->outside_digest != new->outside_digest)
        wake_if_needed(cache, new, old != NULL);
}

static void cluster_changed(struct informer_handler *handler, const struct summary *before,
                            const struct summary *after)
{
    const struct gardener_cache *cache =
        CONTAINER_OF(handler, struct gardener_cache, cluster_handler);
    const struct summary *cluster = after != NULL ? after : before;
    if (cluster == NULL || (before != NULL && after != NULL &&
                            as_cluster(before)->digest == as_cluster(after)->digest))
        return;
    SCOPED_ARENA(arena);
    const struct summaries found = informer_find(cache->infrastructures, arena, cluster->key);
    FOR_EACH (entry, found)
        wake_if_needed(cache, as_infrastructure(*entry), before != NULL);
    /* Its Infrastructure may have lost the finalizer while nobody watched. */
    const struct cluster_summary *now = as_cluster(after);
    if (cache->controller != NULL && found.count == 0 && now != NULL && now->is_metal &&
        now->shoot.deleted_at != 0 && !text_is_empty(now->shoot_name))
        controller_enqueue_in(cache->controller,
                              text_format(arena, "%s/%s", cluster->key, now->shoot_name),
                              before != NULL ? LANE_FRESH : LANE_BACKLOG);
}

void gardener_cache_init(struct gardener_cache *cache, struct arena *arena,
                         struct kube_client *kube, struct controller *controller,
                         struct reconcile_policy policy)
{
    *cache = (struct gardener_cache){
        .policy = policy,
        .controller = controller,
        .infrastructure_handler = {.summarize = summarize_infrastructure,
                                   .changed = infrastructure_changed},
        .cluster_handler = {.summarize = summarize_cluster, .changed = cluster_changed},
    };
    cache->infrastructures =
        informer_new(arena, kube, (struct kube_query){.resource = &gardener_infrastructures},
                     &cache->infrastructure_handler);
    cache->clusters = informer_new(arena, kube, (struct kube_query){.resource = &gardener_clusters},
                                   &cache->cluster_handler);
}

void gardener_cache_wake_all(const struct gardener_cache *cache)
{
    SCOPED_ARENA(arena);
    const struct summaries all = informer_all(cache->infrastructures, arena);
    FOR_EACH (entry, all)
        wake_if_needed(cache, as_infrastructure(*entry), false);
}

bool gardener_cache_has_synced(const struct gardener_cache *cache, struct error *err)
{
    return informer_has_synced(cache->infrastructures, err) &&
           informer_has_synced(cache->clusters, err);
}

static bool is_current(const struct gardener_cache *cache, struct error *err)
{
    return informer_is_current(cache->infrastructures, err) &&
           informer_is_current(cache->clusters, err);
}

/* Whether the shoot in `namespace` lives on, here or on another seed, in this partition. */
static bool is_live_in(const struct gardener_cache *cache, struct arena *arena,
                       const char *namespace, const char *partition_id)
{
    const struct cluster_summary *cluster =
        as_cluster(informer_get(cache->clusters, arena, namespace));
    const struct shoot shoot = cluster != NULL ? cluster->shoot : (struct shoot){0};
    const struct summaries found = informer_find(cache->infrastructures, arena, namespace);
    FOR_EACH (summary, found) {
        const struct infrastructure_summary *entry = as_infrastructure(*summary);
        if (text_equal(text_or(entry->partition_id, partition_id), partition_id) &&
            standing_is_live(gardener_standing(&entry->infrastructure, &shoot)))
            return true;
    }
    return found.count == 0 && shoot.deleted_at == 0;
}

static bool is_neighbour(const struct gardener_cache *cache, struct arena *arena,
                         const char *namespace, const struct target *target,
                         const struct metal_network *network)
{
    const struct cluster_summary *cluster =
        as_cluster(informer_get(cache->clusters, arena, namespace));
    /* A namespace's name can pass to a later shoot, so compare ids. */
    const bool is_target = cluster != NULL && text_equal(cluster->shoot_uid, target->cluster_id);
    return !is_target && is_live_in(cache, arena, namespace, network->partition_id);
}

static bool has_recorded_network(const struct gardener_cache *cache, struct arena *arena,
                                 const char *namespace)
{
    const struct summaries found = informer_find(cache->infrastructures, arena, namespace);
    FOR_EACH (entry, found)
        if (as_infrastructure(*entry)->has_network)
            return true;
    return false;
}

/* A live shoot of the partition whose node network cannot be read might be using this one. */
static bool rule_out_unreadable(const struct gardener_cache *cache, struct arena *arena,
                                const struct target *target, const struct metal_network *network,
                                struct error *err)
{
    struct summaries suspects = {0};
    struct summaries found = informer_find(cache->infrastructures, arena, TERM_ANY_RESOURCE);
    FOR_EACH (entry, found)
        if (is_neighbour(cache, arena, as_infrastructure(*entry)->namespace, target, network))
            VECTOR_PUSH(arena, suspects, *entry);
    if (suspects.count > 0)
        return informer_blame(cache->infrastructures, suspects, err);
    found = informer_find(cache->clusters, arena, TERM_ANY_RESOURCE);
    FOR_EACH (entry, found)
        if (!has_recorded_network(cache, arena, (*entry)->key) &&
            is_neighbour(cache, arena, (*entry)->key, target, network))
            VECTOR_PUSH(arena, suspects, *entry);
    return suspects.count == 0 || informer_blame(cache->clusters, suspects, err);
}

bool gardener_cache_find_network_users(const struct gardener_cache *cache, struct arena *arena,
                                       const struct target *target,
                                       const struct metal_network *network, struct strings *users,
                                       struct error *err)
{
    if (!is_current(cache, err) || !rule_out_unreadable(cache, arena, target, network, err))
        return WRAP(err, "looking for other shoots in network %s", network->id);
    struct strings namespaces = {0};
    FOR_EACH (prefix, network->prefixes) {
        const struct summaries recorded = informer_find(cache->infrastructures, arena, *prefix);
        const struct summaries declared = informer_find(cache->clusters, arena, *prefix);
        FOR_EACH (entry, recorded)
            strings_add(arena, &namespaces, as_infrastructure(*entry)->namespace);
        FOR_EACH (entry, declared)
            strings_add(arena, &namespaces, (*entry)->key);
    }
    FOR_EACH (namespace, namespaces)
        if (is_neighbour(cache, arena, *namespace, target, network))
            strings_add(arena, users, *namespace);
    return true;
}

/* Either summary may be NULL. */
static struct entry describe(struct arena *arena, const struct infrastructure_summary *entry,
                             const struct cluster_summary *cluster)
{
    const struct shoot shoot = cluster != NULL ? cluster->shoot : (struct shoot){0};
    struct entry described = {.since = shoot.deleted_at};
    if (cluster != NULL) {
        described.namespace = cluster->summary.key;
        described.name = cluster->shoot_name;
        described.garden_key = cluster->shoot_key;
        described.standing = gardener_standing(&(struct infrastructure){0}, &shoot);
        if (described.standing == STANDING_AWAITED)
            described.standing = STANDING_RELEASED;
        strings_add(arena, &described.ids, cluster->shoot_uid);
    }
    if (entry != NULL) {
        described.namespace = entry->namespace;
        described.name = entry->name;
        described.uid = entry->summary.uid;
        described.standing = gardener_standing(&entry->infrastructure, &shoot);
        described.since = time_earliest(shoot.deleted_at, entry->infrastructure.deleted_at);
    }
    if (described.standing == STANDING_MOVING && shoot.last.type == OPERATION_MIGRATE)
        described.since = time_earliest(shoot.migration_began, shoot.last.updated);
    return described;
}

bool gardener_cache_list_clusters(const struct gardener_cache *cache, struct arena *arena,
                                  const char *id, struct roster *clusters, struct error *err)
{
    const char *doubt = id != NULL ? TERM_ANY_ID : TERM_UNREADABLE;
    const bool current = is_current(cache, err) &&
                         informer_rules_out(cache->clusters, doubt, err) &&
                         informer_rules_out(cache->infrastructures, doubt, err);
    const struct summaries shoots = id != NULL ? informer_find(cache->clusters, arena, id)
                                               : informer_all(cache->clusters, arena);
    FOR_EACH (shoot, shoots) {
        const struct summaries found = informer_find(cache->infrastructures, arena, (*shoot)->key);
        FOR_EACH (entry, found)
            VECTOR_PUSH(arena, *clusters,
                        describe(arena, as_infrastructure(*entry), as_cluster(*shoot)));
        if (found.count == 0 && as_cluster(*shoot)->is_metal)
            VECTOR_PUSH(arena, *clusters, describe(arena, NULL, as_cluster(*shoot)));
    }
    const struct summaries all =
        id == NULL ? informer_all(cache->infrastructures, arena) : (struct summaries){0};
    FOR_EACH (entry, all)
        if (informer_get(cache->clusters, arena, as_infrastructure(*entry)->namespace) == NULL)
            VECTOR_PUSH(arena, *clusters, describe(arena, as_infrastructure(*entry), NULL));
    return current;
}
