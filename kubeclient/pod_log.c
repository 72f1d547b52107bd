#include "kubeclient/pod_log.h"

#include <string.h>

#include "base/net/url.h"
#include "kubeclient/internal.h"
#include "kubeclient/object.h"

#define TAIL_LINES "20"

/* On one line, since it goes into status messages. */
static const char *printable_end(struct arena *arena, struct buffer *log, size_t limit)
{
    for (size_t i = 0; i < log->length; i++)
        if (log->data[i] == '\0' || log->data[i] == '\t')
            log->data[i] = ' ';
    const char *text = text_printable(
        arena, strings_join(arena, text_split(arena, buffer_text(log), '\n'), " | "));
    const size_t length = strlen(text), mark = strlen("...");
    if (length <= limit)
        return text;
    const char *start = text + length - (limit > mark ? limit - mark : 0);
    while (((unsigned char)*start & 0xC0U) == 0x80U)
        start++;
    return text_format(arena, "...%s", start);
}

bool kube_log_tail(const struct context *ctx, struct kube_client *client, const json *pod,
                   const char *container, size_t limit, const char **tail, struct error *err)
{
    SCOPED_CONTEXT(call, ctx);
    const char *path, *name;
    if (!kube_collection_path(call.arena, &kube_pods, kube_namespace(pod), &path, err) ||
        !url_segment(call.arena, kube_name(pod), &name, err))
        return false;
    /* limitBytes would keep the start of these lines, not their end. */
    path = text_format(call.arena, "%s/%s/log?tailLines=" TAIL_LINES, path, name);
    const struct kube_request request = {
        .resource = &kube_pods,
        .accept = "application/json, */*",
        .path = kube_path_with(call.arena, path, "container", container),
        .http = {.timeout = SECONDS(5), .reply_limit = (size_t)1 << 20},
    };
    struct http_exchange *exchange;
    if (!kube_request_send(&call, client, &request, &exchange, err))
        return false;
    *tail = text_copy(ctx->arena, printable_end(call.arena, &exchange->reply, limit));
    return true;
}
