#include "providers/clusterapi/hold/watch.h"

#include "providers/internal.h"

#define CLUSTER_NAME_LABEL CLUSTER_API_GROUP "/cluster-name"

struct policy_summary {
    struct summary summary;
    const json *policy; /* only what selects clusters */
};

const struct hold_summary *hold_summary_of(const struct summary *summary)
{
    return (const struct hold_summary *)summary;
}

/* The generation stands in for spec.paused, which metadata does not show. */
uint64_t hold_digest(const json *object)
{
    return digest_paths(0, object,
                        STRINGS("metadata.uid", "metadata.generation", "metadata.deletionTimestamp",
                                "metadata.labels", "metadata.annotations", "metadata.finalizers",
                                "metadata.ownerReferences"));
}

static struct hold_summary *summarize(struct arena *arena, const json *object,
                                      const char *cluster_name)
{
    struct hold_summary *entry = ARENA_NEW(arena, struct hold_summary);
    if (!text_is_empty(cluster_name))
        entry->cluster_key = text_format(arena, "%s/%s", kube_namespace(object), cluster_name);
    entry->state =
        (struct held_machine){lifecycle_read(object), kube_has_annotation(object, HOLD_ANNOTATION)};
    entry->has_finalizer = kube_has_finalizer(object, CLUSTER_FINALIZER);
    entry->digest = hold_digest(object);
    strings_add(arena, &entry->summary.terms, entry->cluster_key);
    return entry;
}

static struct summary *summarize_machine(struct arena *arena, const json *object)
{
    const char *name = kube_label(object, CLUSTER_NAME_LABEL);
    return text_is_empty(name) ? NULL : &summarize(arena, object, name)->summary;
}

static struct summary *summarize_owner(struct arena *arena, const json *object)
{
    struct hold_summary *entry = summarize(arena, object, kube_name(object));
    const json *labels = json_at(object, "metadata.labels");
    entry->labels = labels != NULL ? json_copy(arena, labels) : NULL;
    const char *name = owner_cluster_read(arena, object).infrastructure_name;
    if (!text_is_empty(name))
        entry->infrastructure_key = text_format(arena, "%s/%s", kube_namespace(object), name);
    entry->summary.terms = (struct strings){0};
    strings_add(arena, &entry->summary.terms, entry->infrastructure_key);
    return &entry->summary;
}

static struct summary *summarize_cluster(struct arena *arena, const json *object)
{
    const char *name = metal_stack_cluster_read(arena, object).owner_name;
    return &summarize(arena, object, name)->summary;
}

static struct summary *summarize_policy(struct arena *arena, const json *object)
{
    if (!json_is_true(object, "spec.holdMachines"))
        return NULL;
    struct policy_summary *entry = ARENA_NEW(arena, struct policy_summary);
    json *policy = json_new_object(arena);
    json *spec = json_ensure_object(policy, "spec");
    JSON_EACH (member, json_at(object, "spec"))
        if (strings_contain(STRINGS("cluster", "clusterSelector"), json_name(member)))
            json_put_copy(spec, json_name(member), member);
    entry->policy = policy;
    return &entry->summary;
}

static void wake(const struct hold_watch *watch, const struct hold_summary *entry)
{
    if (entry->cluster_key != NULL) {
        controller_enqueue(watch->controller, entry->cluster_key);
        return;
    }
    SCOPED_ARENA(arena);
    const struct summaries owners =
        informer_find(watch->owners.informer, arena, entry->summary.key);
    FOR_EACH (owner, owners)
        controller_enqueue(watch->controller, (*owner)->key);
}

static void object_changed(struct informer_handler *handler, const struct summary *before,
                           const struct summary *after)
{
    const struct hold_watch *watch = CONTAINER_OF(handler, struct hold_source, handler)->watch;
    const struct hold_summary *old = hold_summary_of(before), *new = hold_summary_of(after);
    if (old != NULL && new != NULL && old->digest == new->digest)
        return;
    if (old != NULL)
        wake(watch, old);
    if (new != NULL)
        wake(watch, new);
}

static void policy_changed(struct informer_handler *handler, const struct summary *before,
                           const struct summary *after)
{
    (void)before;
    (void)after;
    const struct hold_watch *watch = CONTAINER_OF(handler, struct hold_source, handler)->watch;
    SCOPED_ARENA(arena);
    const struct summaries owners = informer_all(watch->owners.informer, arena);
    FOR_EACH (owner, owners)
        controller_enqueue(watch->controller, (*owner)->key);
}

static void source_init(struct hold_source *source, struct arena *arena, struct kube_client *kube,
                        const struct kube_resource *resource)
{
    const bool is_policy = resource == &teardown_policies;
    const bool needs_spec = is_policy || source == &source->watch->owners;
    source->handler.changed = is_policy ? policy_changed : object_changed;
    source->handler.kind_is_optional = true;
    source->informer = informer_new(
        arena, kube, (struct kube_query){.resource = resource, .metadata_only = !needs_spec},
        &source->handler);
}

void hold_watch_init(struct hold_watch *watch, struct arena *arena, struct kube_client *kube,
                     const struct kube_resource *owner_kind, struct controller *controller)
{
    *watch = (struct hold_watch){
        .owner_kind = *owner_kind,
        .machine_kind = {owner_kind->api_version, "Machine", "machines", true},
        .machines = {.handler.summarize = summarize_machine, .watch = watch},
        .owners = {.handler.summarize = summarize_owner, .watch = watch},
        .clusters = {.handler.summarize = summarize_cluster, .watch = watch},
        .policies = {.handler.summarize = summarize_policy, .watch = watch},
        .controller = controller,
    };
    source_init(&watch->machines, arena, kube, &watch->machine_kind);
    source_init(&watch->owners, arena, kube, &watch->owner_kind);
    source_init(&watch->clusters, arena, kube, &metal_stack_clusters);
    source_init(&watch->policies, arena, kube, &teardown_policies);
}

void hold_watch_start(struct hold_watch *watch, const struct context *ctx)
{
    informer_start(watch->machines.informer, ctx);
    informer_start(watch->owners.informer, ctx);
    informer_start(watch->clusters.informer, ctx);
    informer_start(watch->policies.informer, ctx);
}

void hold_watch_stop(struct hold_watch *watch)
{
    informer_stop(watch->machines.informer);
    informer_stop(watch->owners.informer);
    informer_stop(watch->clusters.informer);
    informer_stop(watch->policies.informer);
}

struct summaries hold_watch_find_clusters(const struct hold_watch *watch, struct arena *arena,
                                          const char *key)
{
    struct summaries found = informer_find(watch->clusters.informer, arena, key);
    const struct hold_summary *owner =
        hold_summary_of(informer_get(watch->owners.informer, arena, key));
    if (owner == NULL || owner->infrastructure_key == NULL)
        return found;
    const struct summary *referent =
        informer_get(watch->clusters.informer, arena, owner->infrastructure_key);
    if (referent != NULL && hold_summary_of(referent)->cluster_key == NULL)
        VECTOR_PUSH(arena, found, referent);
    return found;
}

bool hold_watch_is_wanted(const struct hold_watch *watch, const char *key, const json *labels)
{
    SCOPED_ARENA(arena);
    const struct policy_subject cluster = {STRINGS(key), labels};
    const struct summaries policies = informer_all(watch->policies.informer, arena);
    FOR_EACH (entry, policies) {
        bool applies = false;
        struct error invalid; /* the policy's status reports it */
        if (policy_applies(((const struct policy_summary *)*entry)->policy, &cluster, &applies,
                           &invalid) &&
            applies)
            return true;
    }
    return false;
}
