#include "tests/support/objects.h"

#include <ctype.h>
#include <string.h>

#include "base/format/yaml.h"
#include "kubeclient/list.h"

#define GARDENER_API "extensions.gardener.cloud/v1alpha1"
#define ADMISSION_API "admissionregistration.k8s.io/v1"

const struct kube_resource infrastructure_objects = {GARDENER_API, "Infrastructure",
                                                     "infrastructures", true};
const struct kube_resource cluster_objects = {GARDENER_API, "Cluster", "clusters", false};
const struct kube_resource mutating_webhook_objects = {
    ADMISSION_API, "MutatingWebhookConfiguration", "mutatingwebhookconfigurations", false};
const struct kube_resource validating_webhook_objects = {
    ADMISSION_API, "ValidatingWebhookConfiguration", "validatingwebhookconfigurations", false};

static struct yaml_source source_of(const char *text)
{
    return (struct yaml_source){.file = "test", .text = text};
}

json *parse_yaml(struct world *world, const char *text)
{
    json *document = NULL;
    MUST(yaml_parse(world->arena, source_of(text), &document, &err));
    return document;
}

static const char *plural_of(struct world *world, const char *kind)
{
    char *word = text_copy(world->arena, kind);
    for (char *letter = word; *letter != '\0'; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    if (text_has_suffix(word, "y"))
        return TEXT(world, "%.*sies", (int)strlen(word) - 1, word);
    return TEXT(world, "%s%s", word, text_has_suffix(word, "s") ? "es" : "s");
}

static void apply_object(struct world *world, const json *object)
{
    const struct kube_resource resource = {
        .api_version = json_string(object, "apiVersion"),
        .kind = json_string(object, "kind"),
        .plural = plural_of(world, json_string(object, "kind")),
        .namespaced = !text_is_empty(kube_namespace(object)),
    };
    struct kube_ref ref = kube_ref_to(&resource, object);
    struct error failure = {0};
    if (kube_create(&world->ctx, world->admin, ref, object, NULL, &failure))
        return;
    if (failure.kind != ERROR_CONFLICT)
        FAIL_TEST("%s", failure.message);
    MUST(kube_merge_patch(&world->ctx, world->admin, ref, object, NULL, &err));
}

void apply_objects(struct world *world, const char *text)
{
    struct yaml_documents documents = {0};
    MUST(yaml_parse_all(world->arena, source_of(text), &documents, &err));
    FOR_EACH (document, documents)
        apply_object(world, *document);
}

void patch_object(struct world *world, struct kube_ref ref, const char *patch)
{
    MUST(kube_merge_patch(&world->ctx, world->admin, ref, parse_yaml(world, patch), NULL, &err));
}

void patch_status(struct world *world, struct kube_ref ref, const char *patch)
{
    ref.subresource = "status";
    patch_object(world, ref, TEXT(world, "{status: %s}", patch));
}

void delete_object(struct world *world, struct kube_ref ref)
{
    MUST(kube_delete(&world->ctx, world->admin, ref, (struct kube_delete_options){0}, &err));
}

void clear_objects(struct world *world, const struct kube_resource *resource)
{
    struct kube_query query = {.resource = resource, .metadata_only = true};
    struct kube_listing *listing = kube_list(&world->ctx, world->admin, query);
    for (const json *object; (object = kube_list_next(listing)) != NULL;) {
        struct kube_ref ref = kube_ref_to(resource, object);
        if (json_count(json_at(object, "metadata.finalizers")) > 0)
            patch_object(world, ref, "{metadata: {finalizers: null}}");
        if (!kube_is_deleting(object))
            delete_object(world, ref);
    }
    struct error failure = {0};
    if (!kube_list_finish(listing, &failure) && failure.kind != ERROR_NOT_FOUND)
        FAIL_TEST("%s", failure.message);
}

const json *find_object(struct world *world, struct kube_ref ref)
{
    const json *object = NULL;
    MUST(kube_find(&world->ctx, world->admin, ref, &object, &err));
    return object;
}

const json *get_object(struct world *world, struct kube_ref ref)
{
    const json *object = NULL;
    MUST(kube_get(&world->ctx, world->admin, ref, &object, &err));
    return object;
}
