#include "providers/clusterapi/cache.h"

#include "actuator/report.h"
#include "base/net/ip_address.h"
#include "kubeclient/discovery.h"
#include "providers/internal.h"

/* Found by its ids, its node network's id, its control plane's addresses and its owner's key. */
struct cluster_summary {
    struct summary summary;
    struct metal_stack_cluster cluster;
    const char *namespace, *name, *owner_key;
    struct strings ids;
    uint64_t digest;
};

/* Found by its id, and by the key and the id of the MetalStackCluster that it refers to. */
struct owner_summary {
    struct summary summary;
    struct owner_cluster owner;
    const char *namespace;
    const char *infrastructure_key; /* NULL if there is none */
    uint64_t digest;
};

static const struct cluster_summary *as_cluster(const struct summary *summary)
{
    return (const struct cluster_summary *)summary;
}

static const struct owner_summary *as_owner(const struct summary *summary)
{
    return (const struct owner_summary *)summary;
}

static void check_cluster(struct arena *arena, struct summary *summary, const json *object)
{
    const struct strings resources =
        STRINGS("spec.nodeNetworkID", "spec.controlPlaneIP", "spec.controlPlaneEndpoint.host");
    const struct strings owner_fields = STRINGS("apiVersion", "kind", "name");
    FOR_EACH (path, resources)
        summary_expect_string(arena, summary, object, *path, JSON_OPTIONAL, TERM_ANY_RESOURCE);
    JSON_EACH (owner, json_at(object, "metadata.ownerReferences"))
        FOR_EACH (path, owner_fields)
            summary_expect_string(arena, summary, owner, *path, JSON_OPTIONAL, TERM_ANY_ID);
}

static struct summary *summarize_cluster(struct arena *arena, const json *object)
{
    struct cluster_summary *entry = ARENA_NEW(arena, struct cluster_summary);
    entry->cluster = metal_stack_cluster_read(arena, object);
    entry->namespace = text_copy(arena, kube_namespace(object));
    entry->name = text_copy(arena, kube_name(object));
    entry->digest = digest_paths(digest_outside_metadata(object, CLUSTER_FINALIZER, NULL), object,
                                 STRINGS("metadata.ownerReferences"));
    strings_add(arena, &entry->ids, cluster_api_id(arena, entry->namespace, entry->name));
    if (!text_is_empty(entry->cluster.owner_name)) {
        entry->owner_key = text_format(arena, "%s/%s", entry->namespace, entry->cluster.owner_name);
        strings_add(arena, &entry->ids,
                    cluster_api_id(arena, entry->namespace, entry->cluster.owner_name));
    }
    FOR_EACH (id, entry->ids)
        strings_add(arena, &entry->summary.terms, *id);
    strings_add(arena, &entry->summary.terms, entry->owner_key);
    strings_add(arena, &entry->summary.terms,
                text_copy(arena, json_string(object, "spec.nodeNetworkID")));
    strings_add(arena, &entry->summary.terms,
                address_normalize(arena, json_string(object, "spec.controlPlaneIP")));
    strings_add(arena, &entry->summary.terms,
                address_normalize(arena, json_string(object, "spec.controlPlaneEndpoint.host")));
    check_cluster(arena, &entry->summary, object);
    return &entry->summary;
}

static struct summary *summarize_owner(struct arena *arena, const json *object)
{
    struct owner_summary *entry = ARENA_NEW(arena, struct owner_summary);
    const char *namespace = kube_namespace(object);
    entry->owner = owner_cluster_read(arena, object);
    entry->namespace = text_copy(arena, namespace);
    if (!text_is_empty(entry->owner.infrastructure_name))
        entry->infrastructure_key =
            text_format(arena, "%s/%s", namespace, entry->owner.infrastructure_name);
    strings_add(arena, &entry->summary.terms, entry->infrastructure_key);
    if (entry->infrastructure_key != NULL)
        strings_add(arena, &entry->summary.terms,
                    cluster_api_id(arena, namespace, entry->owner.infrastructure_name));
    strings_add(arena, &entry->summary.terms, cluster_api_id(arena, namespace, kube_name(object)));
    entry->digest = digest_outside_metadata(object, NULL, NULL);
    return &entry->summary;
}

static struct owner_cluster owner_of(const struct clusterapi_cache *cache, struct arena *arena,
                                     const struct cluster_summary *entry)
{
    struct owner_cluster best = {.presence = OWNER_ABSENT};
    struct summaries candidates = {0};
    if (entry->owner_key == NULL)
        candidates = informer_find(cache->owners, arena, entry->summary.key);
    else
        VECTOR_PUSH(arena, candidates, informer_get(cache->owners, arena, entry->owner_key));
    FOR_EACH (candidate, candidates) {
        const struct owner_summary *found = as_owner(*candidate);
        if (found != NULL && owner_fits(&found->owner, &entry->cluster) &&
            owner_outranks(&found->owner, &best))
            best = found->owner;
    }
    return best;
}

/* The MetalStackCluster without an owner reference that `owner` refers to. Either may be NULL. */
static const struct cluster_summary *referent_of(const struct clusterapi_cache *cache,
                                                 struct arena *arena, const struct summary *owner)
{
    const char *key = owner != NULL ? as_owner(owner)->infrastructure_key : NULL;
    const struct cluster_summary *entry =
        key != NULL ? as_cluster(informer_get(cache->clusters, arena, key)) : NULL;
    return entry != NULL && entry->owner_key == NULL ? entry : NULL;
}

/* Without an owner reference, a MetalStackCluster's second id is known only to its Cluster. */
static struct summaries find(const struct clusterapi_cache *cache, struct arena *arena,
                             const char *term)
{
    struct summaries found = informer_find(cache->clusters, arena, term);
    const struct summaries owners = informer_find(cache->owners, arena, term);
    FOR_EACH (owner, owners) {
        const struct cluster_summary *entry = referent_of(cache, arena, *owner);
        if (entry != NULL && !strings_contain(entry->summary.terms, term))
            VECTOR_PUSH(arena, found, &entry->summary);
    }
    return found;
}

/* For work that was found, as after a restart, rather than seen to arrive. The object does not show
 * our attempts, so a deletion that is overdue counts as one that has failed. */
static enum queue_lane lane_when_found(const struct cluster_summary *entry)
{
    const millis deleted_at = entry->cluster.life.deleted_at;
    return deleted_at != 0 && system_clock.wall(&system_clock) - deleted_at > EXPECTED_WAIT
               ? LANE_RETRY
               : LANE_BACKLOG;
}

static void wake_if_needed(const struct clusterapi_cache *cache,
                           const struct cluster_summary *entry, bool has_changed)
{
    SCOPED_ARENA(arena);
    const struct owner_cluster owner = owner_of(cache, arena, entry);
    if (cache->controller != NULL && (cluster_decide(&entry->cluster, &owner) != CLUSTER_LEAVE ||
                                      move_follows_deletion(&entry->cluster, &owner)))
        controller_enqueue_in(cache->controller, entry->summary.key,
                              has_changed ? LANE_FRESH : lane_when_found(entry));
}

static void cluster_changed(struct informer_handler *handler, const struct summary *before,
                            const struct summary *after)
{
    const struct clusterapi_cache *cache =
        CONTAINER_OF(handler, struct clusterapi_cache, cluster_handler);
    const struct cluster_summary *old = as_cluster(before), *new = as_cluster(after);
    /* Once the finalizer has gone there may be a record to close, or the finalizer to put back. */
    if (cache->controller != NULL && old != NULL && old->cluster.has_finalizer &&
        (new == NULL || !new->cluster.has_finalizer))
        controller_enqueue(cache->controller, before->key);
    else if (new != NULL && (old == NULL || old->digest != new->digest))
        wake_if_needed(cache, new, old != NULL);
}

static void owner_changed(struct informer_handler *handler, const struct summary *before,
                          const struct summary *after)
{
    const struct clusterapi_cache *cache =
        CONTAINER_OF(handler, struct clusterapi_cache, owner_handler);
    const struct summary *owner = after != NULL ? after : before;
    if (owner == NULL ||
        (before != NULL && after != NULL && as_owner(before)->digest == as_owner(after)->digest))
        return;
    SCOPED_ARENA(arena);
    const struct summaries owned = informer_find(cache->clusters, arena, owner->key);
    FOR_EACH (entry, owned)
        wake_if_needed(cache, as_cluster(*entry), before != NULL);
    const struct cluster_summary *former = referent_of(cache, arena, before);
    const struct cluster_summary *current = referent_of(cache, arena, after);
    if (former != NULL && former != current)
        wake_if_needed(cache, former, true);
    if (current != NULL)
        wake_if_needed(cache, current, before != NULL);
}

void clusterapi_cache_init(struct clusterapi_cache *cache, struct arena *arena,
                           struct kube_client *kube, struct controller *controller)
{
    *cache = (struct clusterapi_cache){
        .owner_kind = {CLUSTER_API_GROUP "/v1beta2", "Cluster", "clusters", true},
        .controller = controller,
        .cluster_handler = {.summarize = summarize_cluster, .changed = cluster_changed},
        .owner_handler = {.summarize = summarize_owner, .changed = owner_changed},
    };
    cache->clusters =
        informer_new(arena, kube, (struct kube_query){.resource = &metal_stack_clusters},
                     &cache->cluster_handler);
    cache->owners = informer_new(arena, kube, (struct kube_query){.resource = &cache->owner_kind},
                                 &cache->owner_handler);
}

bool clusterapi_cache_discover(struct clusterapi_cache *cache, const struct context *ctx,
                               struct kube_client *kube, struct error *err)
{
    static const char *const versions[] = {CLUSTER_API_GROUP "/v1beta2",
                                           CLUSTER_API_GROUP "/v1beta1"};
    const struct kube_resource *found = NULL;
    if (!kube_discover(ctx, kube, metal_stack_clusters.api_version, metal_stack_clusters.kind,
                       &found, err))
        return false;
    if (found == NULL)
        return FAIL(err, ERROR_NOT_FOUND,
                    "the CRD metalstackclusters.infrastructure.cluster.x-k8s.io is not installed");
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        /* ERROR_INVALID says that the kind is served under another version. */
        found = NULL;
        if (!kube_discover(ctx, kube, versions[i], "Cluster", &found, err) &&
            err->kind != ERROR_INVALID)
            return false;
        if (found != NULL) {
            cache->owner_kind.api_version = versions[i];
            return true;
        }
    }
    return FAIL(err, ERROR_NOT_FOUND,
                "the CRD clusters." CLUSTER_API_GROUP
                " is not installed, or serves neither v1beta2 nor v1beta1");
}

bool clusterapi_cache_has_synced(const struct clusterapi_cache *cache, struct error *err)
{
    return informer_has_synced(cache->clusters, err) && informer_has_synced(cache->owners, err);
}

static bool is_current(const struct clusterapi_cache *cache, struct error *err)
{
    return informer_is_current(cache->clusters, err) && informer_is_current(cache->owners, err);
}

/* A Cluster whose MetalStackCluster has gone, or never came, goes by the name that it refers to. */
static void list_lone_owner(const struct clusterapi_cache *cache, struct arena *arena,
                            const struct owner_summary *summary, struct roster *clusters)
{
    const struct owner_cluster *owner = &summary->owner;
    const bool may_be_ours = summary->infrastructure_key != NULL ||
                             (!owner->has_infrastructure && owner->life.deleted_at != 0);
    const char *key = text_or(summary->infrastructure_key, summary->summary.key);
    if (!may_be_ours || informer_get(cache->clusters, arena, key) != NULL ||
        informer_find(cache->clusters, arena, summary->summary.key).count > 0)
        return;
    struct entry entry = {.namespace = summary->namespace,
                          .name = text_or(owner->infrastructure_name, owner->name),
                          .standing = cluster_standing(&(struct metal_stack_cluster){0}, owner),
                          .since = owner->life.deleted_at};
    if (entry.standing == STANDING_AWAITED)
        entry.standing = STANDING_RELEASED;
    strings_add(arena, &entry.ids, cluster_api_id(arena, entry.namespace, entry.name));
    strings_add(arena, &entry.ids, cluster_api_id(arena, entry.namespace, owner->name));
    VECTOR_PUSH(arena, *clusters, entry);
}

bool clusterapi_cache_list_clusters(const struct clusterapi_cache *cache, struct arena *arena,
                                    const char *id, struct roster *clusters, struct error *err)
{
    const char *doubt = id != NULL ? TERM_ANY_ID : TERM_UNREADABLE;
    const bool current = is_current(cache, err) &&
                         informer_rules_out(cache->clusters, doubt, err) &&
                         informer_rules_out(cache->owners, doubt, err);
    const struct summaries found =
        id != NULL ? find(cache, arena, id) : informer_all(cache->clusters, arena);
    FOR_EACH (summary, found) {
        const struct cluster_summary *entry = as_cluster(*summary);
        const struct owner_cluster owner = owner_of(cache, arena, entry);
        struct strings ids = strings_copy(arena, entry->ids);
        if (owner.presence == OWNER_PRESENT)
            strings_add(arena, &ids, cluster_api_id(arena, entry->namespace, owner.name));
        if (id == NULL || strings_contain(ids, id))
            VECTOR_PUSH(arena, *clusters,
                        (struct entry){.namespace = entry->namespace,
                                       .name = entry->name,
                                       .uid = entry->summary.uid,
                                       .ids = ids,
                                       .provider_hold = entry->cluster.provider_hold,
                                       .held_addresses = entry->cluster.held_addresses,
                                       .standing = cluster_standing(&entry->cluster, &owner),
                                       .since = cluster_deletion_began(&entry->cluster, &owner)});
    }
    const struct summaries owners =
        id != NULL ? informer_find(cache->owners, arena, id) : informer_all(cache->owners, arena);
    FOR_EACH (owner, owners)
        list_lone_owner(cache, arena, as_owner(*owner), clusters);
    return current;
}

static struct summaries find_others(const struct clusterapi_cache *cache, struct arena *arena,
                                    const char *term, const char *own_uid,
                                    bool (*counts)(enum standing))
{
    struct summaries others = {0};
    const struct summaries found = find(cache, arena, term);
    FOR_EACH (summary, found) {
        const struct owner_cluster owner = owner_of(cache, arena, as_cluster(*summary));
        if (!text_equal((*summary)->uid, own_uid) &&
            counts(cluster_standing(&as_cluster(*summary)->cluster, &owner)))
            VECTOR_PUSH(arena, others, *summary);
    }
    return others;
}

bool clusterapi_cache_find_others(const struct clusterapi_cache *cache, struct arena *arena,
                                  const char *term, const char *own_uid,
                                  bool (*counts)(enum standing), struct strings *keys,
                                  struct error *err)
{
    if (!is_current(cache, err))
        return WRAP(err, "looking for other clusters with %s", term);
    /* `term` may be an id, a network or an address. */
    const struct strings doubts = STRINGS(TERM_ANY_ID, TERM_ANY_RESOURCE);
    FOR_EACH (doubt, doubts) {
        const struct summaries suspects = find_others(cache, arena, *doubt, own_uid, counts);
        if (suspects.count > 0 && !informer_blame(cache->clusters, suspects, err))
            return WRAP(err, "looking for other clusters with %s", term);
    }
    const struct summaries others = find_others(cache, arena, term, own_uid, counts);
    FOR_EACH (summary, others)
        strings_add(arena, keys, (*summary)->key);
    return true;
}
