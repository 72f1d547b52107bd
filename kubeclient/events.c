#include "kubeclient/events.h"

#include <inttypes.h>

#include "base/log.h"
#include "kubeclient/object.h"

#define MESSAGE_LIMIT 1024
#define EVENT_TIMEOUT SECONDS(5)

const struct kube_resource kube_events = {"v1", "Event", "events", true};

static bool repeat(const struct context *ctx, struct kube_client *client, struct kube_ref ref,
                   const char *now, struct error *err)
{
    /* The answer to the first patch tells the count, so no right to read Events is needed. */
    json *patch = json_new_object(ctx->arena);
    const json *event = NULL;
    json_set_string(patch, "lastTimestamp", now);
    if (!kube_merge_patch(ctx, client, ref, patch, &event, err))
        return false;
    json_set_integer(patch, "count", json_integer(event, "count") + 1);
    return kube_merge_patch(ctx, client, ref, patch, NULL, err);
}

bool kube_emit_event(const struct context *ctx, struct kube_client *client,
                     const struct kube_resource *resource, const json *object, enum event_type type,
                     const char *reason, const char *message)
{
    const struct context brief = context_with_timeout(ctx, EVENT_TIMEOUT);
    struct arena *arena = ctx->arena;
    const char *now = time_format(arena, context_wall(ctx));
    const uint64_t digest =
        text_hash(text_hash(text_hash(TEXT_HASH_SEED, kube_uid(object)), reason), message);
    const struct kube_ref ref =
        KUBE_REF(&kube_events, text_or(kube_namespace(object), "default"),
                 text_format(arena, "%.200s.%" PRIx64, kube_name(object), digest));
    json *event = json_new_object(arena);
    json_set_string(event, "metadata.name", ref.name);
    json_set_string(event, "involvedObject.apiVersion", resource->api_version);
    json_set_string(event, "involvedObject.kind", resource->kind);
    json_set_nonempty(event, "involvedObject.namespace", kube_namespace(object));
    json_set_string(event, "involvedObject.name", kube_name(object));
    json_set_string(event, "involvedObject.uid", kube_uid(object));
    json_set_string(event, "source.component", "metal-teardown");
    json_set_string(event, "type", type == EVENT_WARNING ? "Warning" : "Normal");
    json_set_string(event, "reason", reason);
    json_set_string(event, "message", text_shorten(arena, message, MESSAGE_LIMIT));
    json_set_string(event, "firstTimestamp", now);
    json_set_string(event, "lastTimestamp", now);
    json_set_integer(event, "count", 1);

    struct error err;
    if (kube_create(&brief, client, ref, event, NULL, &err) ||
        (err.kind == ERROR_CONFLICT && repeat(&brief, client, ref, now, &err)))
        return true;
    if (!error_is_interruption(&err))
        LOG_WARNING("cannot write an Event", {"reason", reason}, {"error", err.message});
    return false;
}
