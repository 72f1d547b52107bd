#include "tests/support/sandbox.h"

#include <string.h>

#include "base/file.h"
#include "base/format/base64.h"
#include "base/net/http.h"

const struct kube_resource config_maps = {"v1", "ConfigMap", "configmaps", true};

json *sandbox_json(const struct sandbox *box, const char *text)
{
    json *value;
    text = text_replace(box->arena, text, "'", "\"");
    MUST(json_parse(box->arena, text, strlen(text), &value, &err));
    return value;
}

int sandbox_set_up(void **state)
{
    struct arena *arena = arena_new();
    struct sandbox *box = ARENA_NEW(arena, struct sandbox);
    *state = box;
    box->arena = arena;
    box->ctx = context_new(arena);
    box->ctx.cancellation = cancellation_new(arena);
    struct kube_client_options options = {
        .kubeconfig = text_format(arena, "%s/kubeconfig", required_env("TEST_CLUSTER"))};
    MUST(kube_client_open(arena, options, &box->client, &err));
    const json *created;
    MUST(kube_create(&box->ctx, box->client, KUBE_REF(&kube_namespaces, NULL, NULL),
                     sandbox_json(box, "{'metadata':{'generateName':'sandbox-'}}"), &created,
                     &err));
    box->namespace = kube_name(created);
    box->query = (struct kube_query){.resource = &config_maps, .namespace = box->namespace};
    return 0;
}

int sandbox_tear_down(void **state)
{
    struct sandbox *box = *state;
    cancellation_trigger(box->ctx.cancellation);
    arena_unref(box->arena);
    return 0;
}

struct kube_ref sandbox_ref(const struct sandbox *box, const char *name)
{
    return KUBE_REF(&config_maps, box->namespace, name);
}

static json *body_of(const struct sandbox *box, const char *name, const char *value)
{
    json *body = json_new_object(box->arena);
    json_set_string(body, "metadata.name", name);
    json_set_string(body, "data.value", value);
    return body;
}

const json *sandbox_create(const struct sandbox *box, const char *name, const char *value)
{
    const json *created;
    MUST(kube_create(&box->ctx, box->client, sandbox_ref(box, name), body_of(box, name, value),
                     &created, &err));
    return created;
}

void sandbox_update(const struct sandbox *box, const char *name, const char *value)
{
    MUST(kube_merge_patch(&box->ctx, box->client, sandbox_ref(box, name), body_of(box, name, value),
                          NULL, &err));
}

void sandbox_delete(const struct sandbox *box, const char *name)
{
    MUST(kube_delete(&box->ctx, box->client, sandbox_ref(box, name),
                     (struct kube_delete_options){0}, &err));
}

const json *sandbox_find(const struct sandbox *box, const char *name)
{
    const json *object;
    MUST(kube_find(&box->ctx, box->client, sandbox_ref(box, name), &object, &err));
    return object;
}

static const char *expire_token(struct arena *arena, const char *url)
{
    const char *token = base64_encode(arena, "{\"v\":\"meta.k8s.io/v1\",\"rv\":1,\"start\":\"a\"}");
    return text_format(arena, "%.*scontinue=%s", (int)(strstr(url, "continue=") - url), url,
                       text_replace(arena, token, "=", ""));
}

url_rewrite *sandbox_token_expirer(const struct sandbox *box)
{
    const char *etcd;
    MUST(file_read(box->arena, text_format(box->arena, "%s/etcd-url", required_env("TEST_CLUSTER")),
                   1024, &etcd, &err));
    struct http_request request = {
        .method = HTTP_POST,
        .url = text_format(box->arena, "%s/v3/kv/compaction", text_trim(box->arena, etcd)),
        .body = "{\"revision\":2}",
    };
    struct http_exchange *exchange;
    MUST(http_send(&box->ctx, &request, &exchange, &err));
    if (exchange->status != 200)
        assert_contains(buffer_text(&exchange->reply), "has been compacted");
    return expire_token;
}
