#include "kubeclient/watch.h"

#include <inttypes.h>
#include <string.h>

#include "kubeclient/internal.h"

#define DEADLINE_GRACE SECONDS(5)
enum {
    MAX_RETRY_AFTER_SECONDS = 3600
};

struct kube_watch {
    struct context ctx;
    struct kube_client *client;
    struct kube_query query;
    const char *version;
    int64_t timeout_seconds;

    struct http_exchange *exchange;
    struct watch_framing framing;
    millis retry_after;
};

bool watch_next_line(struct watch_framing *framing, struct buffer *stream, const char **line,
                     size_t *length)
{
    while (framing->scanned < stream->length) {
        const char *end =
            memchr(stream->data + framing->scanned, '\n', stream->length - framing->scanned);
        if (end == NULL)
            break;
        *line = stream->data + framing->consumed;
        *length = (size_t)(end - *line);
        framing->consumed = framing->scanned = (size_t)(end - stream->data) + 1;
        if (strspn(*line, " \t\r") < *length)
            return true;
    }
    /* Dropping once for all the lines of a chunk keeps the work linear. */
    if (framing->consumed > 0)
        buffer_drop_front(stream, framing->consumed);
    *framing = (struct watch_framing){.scanned = stream->length};
    return false;
}

static void read_error_event(struct arena *arena, const json *status, millis *retry_after,
                             struct error *err)
{
    int64_t code = json_integer(status, "code");
    const char *reason = json_string(status, "reason");
    if (text_equal(reason, "Expired") || text_equal(reason, "Gone"))
        code = 410;
    if (!text_equal(json_string(status, "kind"), "Status") || code < 400 || code > 599) {
        error_set(err, ERROR_MALFORMED, "an ERROR event holds no failed Status");
        return;
    }
    int64_t seconds = json_integer(status, "details.retryAfterSeconds");
    if (seconds > 0 && seconds <= MAX_RETRY_AFTER_SECONDS)
        *retry_after = SECONDS(seconds);
    kube_status_error(arena, status, (int)code, err);
}

bool watch_event_parse(struct arena *arena, const char *line, size_t length,
                       struct watch_event *event, millis *retry_after, struct error *err)
{
    static const char *const types[] = {
        [WATCH_ADDED] = "ADDED",
        [WATCH_MODIFIED] = "MODIFIED",
        [WATCH_DELETED] = "DELETED",
        [WATCH_BOOKMARK] = "BOOKMARK",
    };
    json *root;
    if (!json_salvage(arena, line, length, &root, &event->flaw, err) ||
        !json_read_object(root, "object", JSON_REQUIRED, &event->object, err))
        return WRAP(err, "reading an event");
    if (text_equal(json_string(root, "type"), "ERROR")) {
        read_error_event(arena, event->object, retry_after, err);
        return false;
    }
    int type = names_index(types, COUNT_OF(types), json_string(root, "type"), -1);
    if (type < 0)
        return FAIL(err, ERROR_MALFORMED, "an event has no known type");
    event->type = (enum watch_event_type)type;

    const char *name;
    enum json_presence named = type == WATCH_BOOKMARK ? JSON_OPTIONAL : JSON_REQUIRED;
    if (!json_read_string(root, "object.metadata.resourceVersion", JSON_REQUIRED, &event->version,
                          err) ||
        !json_read_string(root, "object.metadata.name", named, &name, err) ||
        !json_read_string(root, "object.metadata.namespace", JSON_OPTIONAL, &name, err))
        return WRAP(err, "reading an event");
    return true;
}

struct kube_watch *kube_watch_new(const struct context *ctx, struct kube_client *client,
                                  struct kube_query query, const char *version, millis timeout)
{
    struct kube_watch *watch = ARENA_NEW(ctx->arena, struct kube_watch);
    *watch = (struct kube_watch){
        .ctx = *ctx,
        .client = client,
        .query = query,
        .version = text_copy(ctx->arena, version),
        .timeout_seconds = timeout > SECONDS(1) ? timeout / SECONDS(1) : 1,
    };
    return watch;
}

bool kube_watch_open(struct kube_watch *watch, struct error *err)
{
    struct arena *arena = watch->ctx.arena;
    const char *path;
    if (!kube_query_path(arena, &watch->query, &path, err))
        return WRAP(err, "watch %s", watch->query.resource->plural);
    path = kube_path_with(arena, path, "watch", "true");
    path = kube_path_with(arena, path, "allowWatchBookmarks", "true");
    path = kube_path_with(arena, path, "timeoutSeconds",
                          text_format(arena, "%" PRId64, watch->timeout_seconds));
    path = kube_path_with(arena, path, "resourceVersion", watch->version);

    millis timeout = SECONDS(watch->timeout_seconds);
    struct kube_request request = {
        .resource = watch->query.resource,
        .accept = watch->query.metadata_only ? KUBE_ACCEPT_METADATA("PartialObjectMetadata") : NULL,
        .path = path,
        .http = {.streams = true,
                 .timeout = timeout + (timeout < DEADLINE_GRACE ? timeout : DEADLINE_GRACE)},
    };
    if (kube_request_send(&watch->ctx, watch->client, &request, &watch->exchange, err))
        return true;
    watch->retry_after = watch->exchange != NULL ? watch->exchange->retry_after : 0;
    return WRAP(err, "watch %s", watch->query.resource->plural);
}

static bool read_event(struct kube_watch *watch, struct arena *arena, struct watch_event *event,
                       struct error *err)
{
    struct http_exchange *exchange = watch->exchange;
    for (;;) {
        const char *line;
        size_t length;
        if (watch_next_line(&watch->framing, &exchange->reply, &line, &length))
            return watch_event_parse(arena, line, length, event, &watch->retry_after, err);
        if (exchange->finished)
            break;
        http_wait(&watch->ctx, exchange);
    }
    if (exchange->failure.kind != ERROR_NONE && exchange->failure.kind != ERROR_UNREACHABLE) {
        *err = exchange->failure;
        return false;
    }
    /* A timer may fire a little early, so the line is drawn half-way through the grace. */
    const millis overdue = (SECONDS(watch->timeout_seconds) + exchange->request.timeout) / 2;
    *event = (struct watch_event){.type = WATCH_ENDED};
    if (exchange->failure.kind != ERROR_NONE && exchange->ended - exchange->started >= overdue)
        event->type = WATCH_SILENT;
    else if (exchange->failure.kind != ERROR_NONE || exchange->reply.length > 0)
        event->type = WATCH_CUT;
    return true;
}

bool kube_watch_next(struct kube_watch *watch, struct arena *arena, struct watch_event *event,
                     struct error *err)
{
    return read_event(watch, arena, event, err) ||
           WRAP(err, "watch %s", watch->query.resource->plural);
}

millis kube_watch_retry_after(const struct kube_watch *watch)
{
    return watch->retry_after;
}
