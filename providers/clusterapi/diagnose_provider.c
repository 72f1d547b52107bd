/* The ways in which the metal-stack provider's own deletion hangs. */
#include "providers/clusterapi/internal.h"

struct inquiry {
    const struct diagnosis *diagnosis;
    struct arena *arena;
    const json *object; /* the MetalStackCluster */
};

static void add_blocker(const struct inquiry *inquiry, enum cause cause, const char *resource,
                        const char *holder, const char *message)
{
    VECTOR_PUSH(inquiry->arena, *inquiry->diagnosis->blockers,
                (struct blocker){cause, resource, holder, message, 0});
}

static const char *path_of(struct arena *arena, const struct kube_resource *resource,
                           const json *object)
{
    return resource_path(arena, resource, kube_namespace(object), kube_name(object));
}

static void add_source_blocker(const struct inquiry *inquiry, enum cause cause, const char *what)
{
    struct arena *arena = inquiry->arena;
    add_blocker(
        inquiry, cause, path_of(arena, &metal_stack_clusters, inquiry->object), NULL,
        text_format(arena, "MetalStackCluster %s %s", kube_key(arena, inquiry->object), what));
}

static void check_template(const struct inquiry *inquiry, const json *deployment)
{
    const struct diagnosis *diagnosis = inquiry->diagnosis;
    struct arena *arena = inquiry->arena;
    const char *name = json_string(deployment, "spec.firewallTemplateRef.name");
    const json *template = NULL;
    struct error err;
    if (text_is_empty(name) || !kube_has_finalizer(deployment, FIREWALL_FINALIZER))
        return;
    if (!kube_find(diagnosis->ctx, diagnosis->kube,
                   KUBE_REF(&firewall_templates, kube_namespace(deployment), name), &template,
                   &err))
        strings_add(arena, diagnosis->unread, text_copy(arena, err.message));
    else if (template == NULL)
        add_blocker(inquiry, CAUSE_TEMPLATE_GONE, path_of(arena, &firewall_deployments, deployment),
                    name,
                    text_format(arena,
                                "MetalStackFirewallTemplate %s/%s is gone, and "
                                "MetalStackFirewallDeployment %s still needs it",
                                kube_namespace(deployment), name, kube_name(deployment)));
}

/* The provider goes by the reference, so the deployment need not have the cluster's label. */
static void check_firewall(const struct inquiry *inquiry, const char *name)
{
    const json *deployment = diagnosis_find(
        inquiry->diagnosis, KUBE_REF(&firewall_deployments, kube_namespace(inquiry->object), name));
    check_template(inquiry, deployment);
    diagnose_object(inquiry->diagnosis, &(struct dependent_kind){.resource = firewall_deployments},
                    deployment);
}

/* It writes this condition each time that it looks. */
static bool provider_saw_pause(const json *object)
{
    JSON_EACH (condition, json_at(object, "status.conditions"))
        if (text_equal(json_string(condition, "type"), "Paused"))
            return text_equal(json_string(condition, "status"), "True");
    return false;
}

/* The provider knows its Cluster only by the owner reference. */
static void check_is_awake(const struct inquiry *inquiry, const struct owner_cluster *owner)
{
    const struct metal_stack_cluster cluster =
        metal_stack_cluster_read(inquiry->arena, inquiry->object);
    if (text_is_empty(cluster.owner_name))
        add_source_blocker(inquiry, CAUSE_OWNER_GONE, "has no owner reference to a Cluster");
    else if (owner->presence == OWNER_ABSENT)
        add_source_blocker(inquiry, CAUSE_OWNER_GONE,
                           text_format(inquiry->arena, "is owned by the Cluster %s, which is gone",
                                       cluster.owner_name));
    else if (owner->presence == OWNER_PRESENT && !owner->life.is_paused &&
             !cluster.life.is_paused && provider_saw_pause(inquiry->object))
        add_source_blocker(inquiry, CAUSE_UNPAUSE_MISSED,
                           "is no longer paused, but the provider has not looked at it since");
}

static void check_sharers(const struct inquiry *inquiry, const struct clusterapi_cache *cache,
                          const char *network)
{
    struct arena *arena = inquiry->arena;
    struct strings users = {0};
    struct error err;
    if (!clusterapi_cache_find_others(cache, arena, network, kube_uid(inquiry->object),
                                      standing_is_live, &users, &err))
        strings_add(arena, inquiry->diagnosis->unread, text_copy(arena, err.message));
    if (users.count > 0)
        add_blocker(inquiry, CAUSE_NETWORK_IN_USE, network, users.items[0],
                    text_format(arena,
                                "the provider tries to free network %s, which is also the node "
                                "network of the live cluster %s",
                                network, strings_join(arena, users, ", ")));
}

/* It stands in for the plan's blocker, and adds the network as its holder. */
static struct blocker provider_hold(struct arena *arena, const json *object, const char *network)
{
    return (struct blocker){
        .cause = CAUSE_PROVIDER_HOLD,
        .holder = network,
        .message =
            text_format(arena, "the metal-stack provider still has its finalizer %s on %s%s%s",
                        PROVIDER_FINALIZER, kube_key(arena, object),
                        text_is_empty(network) ? "" : ", and has yet to free network ", network),
        .since = lifecycle_read(object).deleted_at};
}

void diagnose_provider(const struct diagnosis *diagnosis, const struct clusterapi_cache *cache,
                       const json *object, const struct owner_cluster *owner)
{
    const struct inquiry inquiry = {diagnosis, diagnosis->ctx->arena, object};
    const char *deployment = json_string(object, "spec.firewallDeploymentRef.name");
    const char *network = json_string(object, "spec.nodeNetworkID");
    const bool is_its_turn =
        kube_is_deleting(object) && kube_has_finalizer(object, PROVIDER_FINALIZER);
    if (is_its_turn)
        check_is_awake(&inquiry, owner);
    if (!text_is_empty(deployment))
        check_firewall(&inquiry, deployment);
    if (!is_its_turn)
        return;
    if (text_is_empty(deployment))
        add_source_blocker(&inquiry, CAUSE_FIREWALL_REF_UNSET, "has no spec.firewallDeploymentRef");
    if (!text_is_empty(network))
        check_sharers(&inquiry, cache, network);
    VECTOR_PUSH(inquiry.arena, *diagnosis->blockers, provider_hold(inquiry.arena, object, network));
}
