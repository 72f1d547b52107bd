/* One watch: the changes after a resource version, until the server ends the stream. Resuming and
 * relisting are the caller's job. A watch belongs to the thread and arena of its context. */
#pragma once

#include "base/buffer.h"
#include "kubeclient/list.h"

enum watch_event_type {
    WATCH_ADDED,
    WATCH_MODIFIED,
    WATCH_DELETED,
    WATCH_BOOKMARK, /* only advances the version */
    WATCH_ENDED,    /* the server closed the stream in good order; no object, no version */
    WATCH_CUT,      /* the same, but the connection broke before the watch's time was up */
    WATCH_SILENT,   /* the same, but its time passed and no end came */
};

struct watch_event {
    enum watch_event_type type;
    const json *object;
    const char *version;
    const char *flaw; /* of the object, as json_salvage() tells it */
};

struct kube_watch;

/* The server is asked to end the watch after `timeout`. If it has not done so a little later, the
 * connection has gone silent. */
struct kube_watch *kube_watch_new(const struct context *ctx, struct kube_client *client,
                                  struct kube_query query, const char *version, millis timeout);
/* Returns once the server has accepted the watch. A version that is too old is ERROR_EXPIRED,
 * either here or from kube_watch_next(). */
MUST_CHECK bool kube_watch_open(struct kube_watch *watch, struct error *err);
/* Blocks. The event lives in `arena`. */
MUST_CHECK bool kube_watch_next(struct kube_watch *watch, struct arena *arena,
                                struct watch_event *event, struct error *err);
/* After a failure: how long the server asked to be left alone, or 0. */
millis kube_watch_retry_after(const struct kube_watch *watch);

/* The stream's format, free of I/O. */

/* How far a stream has been read. Zeroed at its start. */
struct watch_framing {
    size_t consumed, scanned;
};

/* The next whole line that is not blank, valid until `stream` changes; false if more bytes are
 * needed. Used lines are dropped from `stream`, and no byte is scanned twice. */
bool watch_next_line(struct watch_framing *framing, struct buffer *stream, const char **line,
                     size_t *length);
/* An ERROR event fails as the same Status would in a reply, and may set *retry_after. */
MUST_CHECK bool watch_event_parse(struct arena *arena, const char *line, size_t length,
                                  struct watch_event *event, millis *retry_after,
                                  struct error *err);
