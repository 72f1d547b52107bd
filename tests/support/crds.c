#include "tests/support/crds.h"

#include "kubeclient/discovery.h"
#include "kubeclient/list.h"
#include "tests/support/objects.h"

static const struct kube_resource crds = {"apiextensions.k8s.io/v1", "CustomResourceDefinition",
                                          "customresourcedefinitions", false};

struct saved_crd {
    struct world *world;
    const struct kube_resource *resource;
    const char *text;
};

static const char *group_of(struct world *world, const struct kube_resource *resource)
{
    return text_split(world->arena, resource->api_version, '/').items[0];
}

static struct kube_ref crd_of(struct world *world, const struct kube_resource *resource)
{
    return KUBE_REF(&crds, NULL, TEXT(world, "%s.%s", resource->plural, group_of(world, resource)));
}

static const char *crd_text(struct world *world, const struct kube_resource *resource,
                            const char *spec)
{
    return TEXT(world, "{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: %s}",
                crds.api_version, crds.kind, crd_of(world, resource).name, spec);
}

bool is_served(struct world *world, const struct kube_resource *resource)
{
    struct kube_listing *listing =
        kube_list(&world->ctx, world->admin, (struct kube_query){.resource = resource});
    while (kube_list_next(listing) != NULL)
        continue;
    return kube_list_finish(listing, &(struct error){0});
}

/* Discovery follows a moment behind the kind's own routes. */
static bool is_settled(struct world *world, const struct kube_resource *resource, bool is_there)
{
    const struct kube_resource *found = NULL;
    return is_served(world, resource) == is_there &&
           kube_discover(&world->ctx, world->admin, resource->api_version, resource->kind, &found,
                         &(struct error){0}) &&
           (found != NULL) == is_there;
}

void install_crd(struct world *world, const struct kube_resource *resource)
{
    const char *spec = TEXT(
        world,
        "{group: %s, scope: %s, names: {kind: %s, plural: %s}, versions: [{name: %s,"
        " served: true, storage: true, schema: {openAPIV3Schema: {type: object,"
        " x-kubernetes-preserve-unknown-fields: true}}}]}",
        group_of(world, resource), resource->namespaced ? "Namespaced" : "Cluster", resource->kind,
        resource->plural, text_split(world->arena, resource->api_version, '/').items[1]);
    if (!is_served(world, resource))
        apply_objects(world, crd_text(world, resource, spec));
    EVENTUALLY(is_settled(world, resource, true));
}

void uninstall_crd(struct world *world, const struct kube_resource *resource)
{
    const struct kube_ref crd = crd_of(world, resource);
    clear_objects(world, resource);
    if (find_object(world, crd) != NULL)
        delete_object(world, crd);
    EVENTUALLY(find_object(world, crd) == NULL && is_settled(world, resource, false));
}

static void restore_crd(void *resource)
{
    const struct saved_crd *saved = resource;
    SCOPED_ARENA(arena);
    struct world copy = *saved->world;
    copy.arena = arena;
    copy.ctx = context_new(arena);
    apply_objects(&copy, saved->text);
    EVENTUALLY(is_settled(&copy, saved->resource, true));
}

struct kube_ref save_crd(struct world *world, const struct kube_resource *resource)
{
    const struct kube_ref crd = crd_of(world, resource);
    const char *spec = json_print(world->arena, json_at(get_object(world, crd), "spec"));
    struct saved_crd *saved = ARENA_NEW(world->arena, struct saved_crd);
    *saved = (struct saved_crd){world, resource, crd_text(world, resource, spec)};
    arena_adopt(world->arena, saved, restore_crd);
    return crd;
}

void remove_crd(struct world *world, const struct kube_resource *resource)
{
    save_crd(world, resource);
    uninstall_crd(world, resource);
}

void remove_api_group(struct world *world, const struct kube_resource *member)
{
    const char *path = TEXT(world, "/apis/%s", member->api_version);
    const json *listed =
        parse_yaml(world, run_kubectl(world, STRINGS("get", "--raw", path)).output);
    JSON_EACH (entry, json_at(listed, "resources")) {
        struct kube_resource *resource = ARENA_NEW(world->arena, struct kube_resource);
        *resource =
            (struct kube_resource){member->api_version, json_string(entry, "kind"),
                                   json_string(entry, "name"), json_is_true(entry, "namespaced")};
        if (!text_contains(resource->plural, "/"))
            remove_crd(world, resource);
    }
    EVENTUALLY(
        !strings_contain(kube_served_versions(&world->ctx, world->admin), member->api_version));
}
