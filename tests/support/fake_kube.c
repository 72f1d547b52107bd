#include "tests/support/fake_kube.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "kubeclient/internal.h"
#include "kubeclient/object.h"
#include "kubeclient/selector.h"
#include "tests/support/check.h"

#define FINALIZERS "/metadata/finalizers"

/* What a URL addresses. Without a name, it is the collection. */
struct address {
    const char *collection, *name, *query;
};

struct answer {
    int status;
    const json *body; /* NULL for a Status */
};

void fake_kube_init(struct fake_kube *kube, struct arena *arena)
{
    static const char config[] =
        "current-context: c\n"
        "contexts: [{name: c, context: {cluster: c, user: c}}]\n"
        "users: [{name: c, user: {token: fake}}]\n"
        "clusters: [{name: c, cluster: {server: '" FAKE_KUBE_SERVER "'}}]\n";
    *kube = (struct fake_kube){.arena = arena};
    MUST(kube_client_open_data(arena, "the fake", config, &kube->client, &err));
}

static json *child(json *object, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

/* RFC 7386. */
static void merge(json *target, const json *patch)
{
    JSON_EACH (member, patch) {
        const char *name = json_name(member);
        if (cJSON_IsNull(member)) {
            json_remove(target, name);
        } else if (!json_is_object(member)) {
            json_put_copy(target, name, member);
        } else {
            if (!json_is_object(child(target, name))) {
                json_remove(target, name);
                must_have(cJSON_AddObjectToObject(target, name));
            }
            merge(child(target, name), member);
        }
    }
}

static struct fake_object *find(const struct fake_kube *kube, struct address address)
{
    FOR_EACH (object, kube->objects)
        if (object->value != NULL && text_equal(object->name, address.name) &&
            text_equal(object->collection, address.collection))
            return object;
    return NULL;
}

static struct answer commit(struct fake_kube *kube, struct fake_object *object, bool is_deleted)
{
    json *value = object->value;
    json_set_string(value, "metadata.resourceVersion",
                    text_format(kube->arena, "%" PRId64, ++kube->version));
    const bool is_gone = (is_deleted || kube_is_deleting(value)) &&
                         json_count(json_at(value, "metadata.finalizers")) == 0;
    if (is_gone)
        object->value = NULL;
    if (kube->on_change != NULL)
        kube->on_change(kube, value, is_gone);
    return (struct answer){200, value};
}

static struct answer create(struct fake_kube *kube, struct address address, const json *body,
                            millis now)
{
    struct arena *arena = kube->arena;
    address.name = kube_name(body);
    if (find(kube, address) != NULL)
        return (struct answer){.status = 409};
    json *value = json_new_object(arena);
    merge(value, body);
    json_set_string(value, "metadata.uid", text_format(arena, "uid-%" PRId64, kube->version));
    json_set_string(value, "metadata.creationTimestamp", time_format(arena, now));
    VECTOR_PUSH(arena, kube->objects,
                (struct fake_object){text_copy(arena, address.collection),
                                     text_copy(arena, address.name), value});
    return commit(kube, &kube->objects.items[kube->objects.count - 1], false);
}

static bool differs(const json *object, const json *wanted, const char *field)
{
    const char *value = json_member_string(wanted, field);
    return !text_is_empty(value) &&
           !text_equal(value, json_member_string(json_at(object, "metadata"), field));
}

static struct answer merge_patch(struct fake_kube *kube, struct fake_object *object,
                                 const json *patch)
{
    if (differs(object->value, json_at(patch, "metadata"), "resourceVersion"))
        return (struct answer){.status = 409};
    if (differs(object->value, json_at(patch, "metadata"), "uid"))
        return (struct answer){.status = 422};
    merge(object->value, patch);
    return commit(kube, object, false);
}

/* Only for the UID and the finalizers. */
static bool apply_operation(json *metadata, const json *operation)
{
    const char *verb = json_string(operation, "op"), *path = json_string(operation, "path");
    const json *value = json_at(operation, "value");
    json *list = child(metadata, "finalizers"), *there = NULL;
    if (text_equal(path, "/metadata/uid"))
        there = child(metadata, "uid");
    else if (text_equal(path, FINALIZERS))
        there = list;
    else if (text_has_prefix(path, FINALIZERS "/"))
        there = cJSON_GetArrayItem(list, (int)strtol(path + sizeof FINALIZERS, NULL, 10));
    else
        FAIL_TEST("the fake store cannot patch %s", path);
    if (text_equal(verb, "test"))
        return there == value || cJSON_Compare(there, value, true);
    if (text_equal(verb, "add") && text_equal(path, FINALIZERS))
        json_put_copy(metadata, "finalizers", value);
    else if (text_equal(verb, "remove") && text_has_prefix(path, FINALIZERS "/") && there != NULL)
        cJSON_Delete(cJSON_DetachItemViaPointer(list, there));
    else
        return false;
    return true;
}

static struct answer json_patch(struct fake_kube *kube, struct arena *arena,
                                struct fake_object *object, const json *operations)
{
    json *metadata = json_copy(arena, json_at(object->value, "metadata"));
    JSON_EACH (operation, operations)
        if (!apply_operation(metadata, operation))
            return (struct answer){.status = 422};
    json_put_copy(object->value, "metadata", metadata);
    return commit(kube, object, false);
}

static struct answer delete_object(struct fake_kube *kube, struct fake_object *object,
                                   const json *preconditions, millis now)
{
    if (differs(object->value, preconditions, "uid") ||
        differs(object->value, preconditions, "resourceVersion"))
        return (struct answer){.status = 409};
    if (!kube_is_deleting(object->value))
        json_set_string(object->value, "metadata.deletionTimestamp", time_format(kube->arena, now));
    return commit(kube, object, true);
}

static struct selector selector_in(struct arena *arena, const char *query)
{
    static const char name[] = "labelSelector=";
    struct selector selector = {0};
    const char *start = strstr(query, name);
    if (start == NULL)
        return selector;
    start += strlen(name);
    const char *text = text_slice(arena, start, strcspn(start, "&"));
    text = text_replace(arena, text_replace(arena, text, "%2F", "/"), "%3D", "=");
    MUST(selector_parse(arena, text, &selector, &err) && selector_check(selector, &err));
    return selector;
}

static struct answer list(const struct fake_kube *kube, struct arena *arena, struct address address)
{
    const struct selector selector = selector_in(arena, address.query);
    json *page = json_new_object(arena);
    json_set_string(page, "kind", "List");
    json_set_string(page, "metadata.resourceVersion",
                    text_format(arena, "%" PRId64, kube->version));
    json *items = json_ensure_array(page, "items");
    FOR_EACH (object, kube->objects)
        if (object->value != NULL && text_equal(object->collection, address.collection) &&
            selector_matches(selector, json_at(object->value, "metadata.labels")))
            cJSON_AddItemReferenceToArray(items, object->value);
    return (struct answer){200, page};
}

/* After its group and version, a path alternates between plurals and names. */
static struct address address_in(struct arena *arena, const char *url)
{
    const char *start = url + strlen(FAKE_KUBE_SERVER);
    const size_t length = strcspn(start, "?");
    char *path = text_slice(arena, start, length);
    size_t segments = 0;
    for (const char *at = path; *at != '\0'; at++)
        segments += *at == '/';
    if ((segments + text_has_prefix(path, "/apis/")) % 2 != 0)
        return (struct address){path, NULL, start + length};
    char *slash = strrchr(path, '/');
    *slash = '\0';
    return (struct address){path, slash + 1, start + length};
}

static struct answer serve(struct fake_kube *kube, struct arena *arena, struct address address,
                           const struct http_request *request, millis now)
{
    json *body = NULL;
    if (request->body != NULL)
        MUST(json_parse(arena, request->body, strlen(request->body), &body, &err));
    if (request->method == HTTP_POST && text_has_suffix(address.collection, "/events")) {
        VECTOR_PUSH(kube->arena, kube->events, text_copy(kube->arena, json_string(body, "reason")));
        json_set_string(body, "kind", "Event");
        return (struct answer){201, body};
    }
    if (address.name == NULL)
        return request->method == HTTP_POST ? create(kube, address, body, now)
                                            : list(kube, arena, address);
    struct fake_object *object = find(kube, address);
    if (object == NULL)
        return (struct answer){.status = 404};
    if (request->method == HTTP_GET)
        return (struct answer){200, object->value};
    if (request->method == HTTP_DELETE)
        return delete_object(kube, object, json_at(body, "preconditions"), now);
    return json_is_array(body) ? json_patch(kube, arena, object, body)
                               : merge_patch(kube, object, body);
}

void fake_kube_answer(struct fake_kube *kube, struct http_exchange *exchange, millis now)
{
    SCOPED_ARENA(arena);
    const struct http_request *request = &exchange->request;
    const struct address address = address_in(arena, request->url);
    const struct fake_kube_fault fault = kube->fault;
    const bool fails = fault.status != 0 && fault.method == request->method &&
                       text_contains(request->url, fault.url_part);
    struct answer answer = {0};
    kube->writes += request->method != HTTP_GET;
    if (!fails || fault.after)
        answer = serve(kube, arena, address, request, now);
    if (fails)
        answer = (struct answer){.status = fault.status};
    exchange->status = answer.status;
    if (answer.body != NULL)
        buffer_add(&exchange->reply, json_print(arena, answer.body));
    else
        buffer_format(&exchange->reply,
                      "{\"kind\":\"Status\",\"message\":\"refused\",\"details\":{\"name\":\"%s\"}}",
                      text_or(address.name, ""));
}

static struct address address_of(struct arena *arena, struct kube_ref ref)
{
    struct address address = {.name = ref.name};
    MUST(kube_collection_path(arena, ref.resource, ref.namespace, &address.collection, &err));
    return address;
}

static struct fake_object *find_ref(const struct fake_kube *kube, struct kube_ref ref)
{
    SCOPED_ARENA(arena);
    return find(kube, address_of(arena, ref));
}

const json *fake_kube_get(const struct fake_kube *kube, struct kube_ref ref)
{
    const struct fake_object *object = find_ref(kube, ref);
    return object != NULL ? object->value : NULL;
}

const json *fake_kube_create(struct fake_kube *kube, const struct kube_resource *resource,
                             const json *object, millis now)
{
    SCOPED_ARENA(arena);
    json *typed = json_copy(arena, object);
    json_set_string(typed, "kind", resource->kind);
    const json *stored =
        create(kube, address_of(arena, kube_ref_to(resource, object)), typed, now).body;
    if (stored == NULL)
        FAIL_TEST("%s %s exists", resource->kind, kube_name(object));
    return stored;
}

void fake_kube_patch(struct fake_kube *kube, struct kube_ref ref, const json *patch)
{
    struct fake_object *object = find_ref(kube, ref);
    if (object != NULL)
        merge_patch(kube, object, patch);
}

void fake_kube_delete(struct fake_kube *kube, struct kube_ref ref, millis now)
{
    struct fake_object *object = find_ref(kube, ref);
    if (object != NULL)
        delete_object(kube, object, NULL, now);
}
