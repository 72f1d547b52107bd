#include "providers/clusterapi/internal.h"

#include "kubeclient/list.h"
#include "providers/clusterapi/hold/rules.h"
#include "providers/clusterapi/resolve.h"

#define INFRASTRUCTURE "infrastructure.cluster.x-k8s.io/v1alpha1"
#define HOOK_PREFIX "pre-terminate.delete.hook.machine.cluster.x-k8s.io"
#define MOST_OBJECTS_OF_A_KIND 10

static const struct kube_resource metal_stack_machines = {INFRASTRUCTURE, "MetalStackMachine",
                                                          "metalstackmachines", true};
static const struct kube_resource firewall_deployments = {
    INFRASTRUCTURE, "MetalStackFirewallDeployment", "metalstackfirewalldeployments", true};

/* Returns whether the object is deleting and has any. */
static bool diagnose_hooks(const struct diagnosis *diagnosis, const struct kube_resource *resource,
                           const json *object)
{
    struct arena *arena = diagnosis->ctx->arena;
    const size_t before = diagnosis->blockers->count;
    JSON_EACH (annotation, json_at(object, "metadata.annotations")) {
        const char *hook = annotation->string;
        if (!kube_is_deleting(object) || !text_has_prefix(hook, HOOK_PREFIX))
            continue;
        const char *whose = text_equal(hook, HOLD_ANNOTATION)
                                ? "ours: the controller lifts it once the pre-delete steps end or "
                                  "time out. If no controller will run again, remove the annotation"
                                : "not ours";
        VECTOR_PUSH(arena, *diagnosis->blockers,
                    (struct blocker){
                        CAUSE_OBJECT_REMAINS,
                        resource_path(arena, resource, kube_namespace(object), kube_name(object)),
                        text_copy(arena, hook),
                        text_format(arena, "%s %s waits for the hook %s, which is %s",
                                    resource->kind, kube_key(arena, object), hook, whose),
                        lifecycle_read(object).deleted_at});
    }
    return diagnosis->blockers->count > before;
}

/* Where Cluster API says what a deletion waits for. */
static const char *progress_path(struct arena *arena, const json *object)
{
    size_t index = 0;
    JSON_EACH (condition, json_at(object, "status.conditions")) {
        if (text_equal(json_string(condition, "type"), "Deleting"))
            return text_format(arena, "status.conditions[%zu].message", index);
        index++;
    }
    return "status.failureMessage";
}

/* Clusters share a namespace, so only objects with this one's label count. */
static void diagnose_children(const struct diagnosis *diagnosis,
                              const struct kube_resource *resource, const struct entry *entry,
                              const char *owner_name, bool is_overdue)
{
    struct arena *arena = diagnosis->ctx->arena;
    const struct kube_query query = {
        .resource = resource,
        .namespace = entry->namespace,
        .label_selector = text_format(arena, CLUSTER_API_GROUP "/cluster-name=%s", owner_name)};
    struct kube_listing *listing = kube_list(diagnosis->ctx, diagnosis->kube, query);
    size_t count = 0;
    for (const json *item; (item = kube_list_next(listing)) != NULL;)
        if ((is_overdue || kube_is_deleting(item)) && count++ < MOST_OBJECTS_OF_A_KIND &&
            !diagnose_hooks(diagnosis, resource, item))
            diagnose_object(
                diagnosis,
                &(struct dependent_kind){*resource, progress_path(arena, item), is_overdue}, item);
    if (count > MOST_OBJECTS_OF_A_KIND)
        VECTOR_PUSH(
            arena, *diagnosis->blockers,
            (struct blocker){.cause = CAUSE_OBJECT_REMAINS,
                             .holder = resource->plural,
                             .message = text_format(arena, "%zu more %s of Cluster %s remain",
                                                    count - MOST_OBJECTS_OF_A_KIND,
                                                    resource->plural, owner_name)});
    struct error err;
    if (!kube_list_finish(listing, &err) && err.kind != ERROR_NOT_FOUND)
        strings_add(arena, diagnosis->unread, text_copy(arena, err.message));
}

/* The provider goes by the reference, so the deployment need not have the label. */
static void diagnose_firewall(const struct diagnosis *diagnosis, const json *object)
{
    const char *name = json_string(object, "spec.firewallDeploymentRef.name");
    if (!text_is_empty(name))
        diagnose_object(diagnosis, &(struct dependent_kind){.resource = firewall_deployments},
                        diagnosis_find(diagnosis, KUBE_REF(&firewall_deployments,
                                                           kube_namespace(object), name)));
}

/* Without a resource or holder, like the plan's blocker, for which it then stands. */
static struct blocker provider_hold(struct arena *arena, const json *object)
{
    const char *network = json_string(object, "spec.nodeNetworkID");
    return (struct blocker){
        .cause = CAUSE_PROVIDER_HOLD,
        .message =
            text_format(arena, "the metal-stack provider still has its finalizer %s on %s%s%s",
                        PROVIDER_FINALIZER, kube_key(arena, object),
                        text_is_empty(network) ? "" : ", and has yet to free network ", network),
        .since = lifecycle_read(object).deleted_at};
}

static struct blocker move(struct arena *arena, const struct entry *entry)
{
    return (struct blocker){
        .cause = CAUSE_MIGRATING,
        .resource = resource_path(arena, &metal_stack_clusters, entry->namespace, entry->name),
        .message = text_format(arena,
                               "clusterctl is moving %s to another management cluster; it keeps "
                               "its addresses and networks, so nothing is released",
                               entry_key(arena, entry))};
}

void clusterapi_diagnose(const struct diagnosis *diagnosis, const struct clusterapi_cache *cache,
                         const struct entry *entry)
{
    const struct context *ctx = diagnosis->ctx;
    struct arena *arena = ctx->arena;
    if (entry->standing == STANDING_MOVING)
        VECTOR_PUSH(arena, *diagnosis->blockers, move(arena, entry));
    if (standing_is_live(entry->standing))
        return;
    const json *object =
        diagnosis_find(diagnosis, KUBE_REF(&metal_stack_clusters, entry->namespace, entry->name));
    if (object == NULL)
        return;
    const char *owner_name = metal_stack_cluster_read(arena, object).owner_name;
    if (text_is_empty(owner_name)) {
        const json *owner = NULL;
        struct error err;
        if (!find_owner(ctx, diagnosis->kube, cache, object, &owner, &err))
            strings_add(arena, diagnosis->unread, text_copy(arena, err.message));
        owner_name = kube_name(owner);
    }
    const struct kube_resource machines = {cache->owner_kind.api_version, "Machine", "machines",
                                           true};
    /* Cluster API deletes the MetalStackCluster only after the machines. */
    const bool is_overdue = kube_is_deleting(object);
    if (!text_is_empty(owner_name)) {
        diagnose_children(diagnosis, &machines, entry, owner_name, is_overdue);
        diagnose_children(diagnosis, &metal_stack_machines, entry, owner_name, is_overdue);
    }
    diagnose_firewall(diagnosis, object);
    if (kube_is_deleting(object) && kube_has_finalizer(object, PROVIDER_FINALIZER))
        VECTOR_PUSH(arena, *diagnosis->blockers, provider_hold(arena, object));
    diagnose_namespace(diagnosis, entry->namespace);
}
