#include "providers/clusterapi/internal.h"

#include <string.h>

#include "kubeclient/list.h"
#include "providers/clusterapi/hold/rules.h"
#include "providers/clusterapi/resolve.h"

#define HOOK_PREFIX "pre-terminate.delete.hook.machine.cluster.x-k8s.io"
#define MOST_OBJECTS_OF_A_KIND 10

static const struct kube_resource metal_stack_machines = {INFRASTRUCTURE_API, "MetalStackMachine",
                                                          "metalstackmachines", true};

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
    const struct kube_query query = {.resource = resource,
                                     .namespace = entry->namespace,
                                     .label_selector = children_selector(arena, owner_name)};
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

static void diagnose_machines(const struct diagnosis *diagnosis,
                              const struct clusterapi_cache *cache, const struct entry *entry,
                              const char *owner_name, bool is_overdue)
{
    const struct kube_resource machines = {cache->owner_kind.api_version, "Machine", "machines",
                                           true};
    diagnose_children(diagnosis, &machines, entry, owner_name, is_overdue);
    diagnose_children(diagnosis, &metal_stack_machines, entry, owner_name, is_overdue);
}

/* The MetalStackCluster has gone, or never came. The entry's last id is the Cluster's. */
static void diagnose_lone_owner(const struct diagnosis *diagnosis,
                                const struct clusterapi_cache *cache, const struct entry *entry)
{
    struct arena *arena = diagnosis->ctx->arena;
    if (entry->ids.count == 0)
        return;
    const char *name = entry->ids.items[entry->ids.count - 1] + strlen(entry->namespace) + 1;
    const json *owner =
        diagnosis_find(diagnosis, KUBE_REF(&cache->owner_kind, entry->namespace, name));
    if (!kube_is_deleting(owner))
        return;
    if (lifecycle_read(owner).is_paused)
        VECTOR_PUSH(arena, *diagnosis->blockers, owner_pause(arena, name));
    diagnose_object(diagnosis,
                    &(struct dependent_kind){cache->owner_kind, progress_path(arena, owner), false},
                    owner);
    diagnose_machines(diagnosis, cache, entry, name, true);
}

static void diagnose_source(const struct diagnosis *diagnosis, const struct clusterapi_cache *cache,
                            const struct entry *entry, const json *object)
{
    struct arena *arena = diagnosis->ctx->arena;
    struct owner_cluster owner = {.presence = OWNER_UNKNOWN};
    const json *found = NULL;
    struct error err;
    if (find_owner(diagnosis->ctx, diagnosis->kube, cache, object, &found, &err))
        owner = owner_cluster_read(arena, found);
    else
        strings_add(arena, diagnosis->unread, text_copy(arena, err.message));
    const char *owner_name =
        text_or(metal_stack_cluster_read(arena, object).owner_name, owner.name);
    diagnose_provider(diagnosis, cache, object, &owner);
    /* Cluster API deletes the MetalStackCluster only after the machines. */
    if (!text_is_empty(owner_name))
        diagnose_machines(diagnosis, cache, entry, owner_name, kube_is_deleting(object));
}

void clusterapi_diagnose(const struct diagnosis *diagnosis, const struct clusterapi_cache *cache,
                         const struct entry *entry)
{
    struct arena *arena = diagnosis->ctx->arena;
    if (entry->standing == STANDING_MOVING)
        VECTOR_PUSH(arena, *diagnosis->blockers, move(arena, entry));
    if (standing_is_live(entry->standing))
        return;
    const json *object =
        diagnosis_find(diagnosis, KUBE_REF(&metal_stack_clusters, entry->namespace, entry->name));
    if (object != NULL)
        diagnose_source(diagnosis, cache, entry, object);
    else
        diagnose_lone_owner(diagnosis, cache, entry);
    diagnose_namespace(diagnosis, entry->namespace);
}
