/* Calls to metal-api: signing, sending, and turning a refusal into an error.
 *
 * A client serves one attempt on one thread, and ends with the arena that opened it. Calls run
 * side by side, and live in that arena too. A write is sent again only if the answer says that it
 * had no effect. One that has left gets a few seconds past a cancellation, so that a shutdown
 * leaves no doubt about it. */
#pragma once

#include "base/format/json.h"
#include "base/net/http.h"
#include "metalclient/access.h"
#include "metalclient/endpoints.h"
#include "metalclient/refusal.h"

#define METAL_MAX_IN_FLIGHT 8
/* Find is not paged, so a list may have any length. These bound a row of it or any other reply, and
 * the rows that are held at once. */
#define METAL_ROW_LIMIT ((size_t)16 << 20)
#define METAL_HELD_LIMIT ((size_t)128 << 20)
/* metal-api has no conditional write, so a write may rest only on a read that is this young. */
#define METAL_LOOK_LIFE SECONDS(1)
/* Looks that are too old by the time of the write, after which the write is given up. */
#define METAL_MOST_LOOKS 4

struct metal_client;

struct metal_request {
    enum metal_operation operation;
    const char *subject; /* starts an error message: "freeing IP 203.0.113.7" */
    enum http_method method;
    const char *path; /* "%s" stands for `id` */
    const char *id;
    const json *body;
    struct write_intent intent; /* set on writes only */
    const char *id_field;       /* of a write's answer, which must hold `id` there */
    millis send_by;             /* of a write; see metal_call_good_until() */
    bool is_list;               /* its reply waits at the server until it is read */
};

struct metal_call;

/* Fails at once if the endpoint has stopped answering and another client is probing it. */
MUST_CHECK bool metal_client_open(const struct context *ctx, struct metal_endpoints *endpoints,
                                  struct metal_access access, struct metal_client **client,
                                  struct error *err);
/* What the client was opened with. */
const struct context *metal_client_context(const struct metal_client *client);
struct endpoint_visit *metal_client_visit(const struct metal_client *client);
/* Whether both ask the same endpoint with the same credentials. Safe from any thread. */
bool metal_clients_are_alike(const struct metal_client *one, const struct metal_client *other);

/* Exposes the usual request series at 0, so that rate() sees the first request. */
void metal_declare_metrics(void);

/* Waits first if METAL_MAX_IN_FLIGHT calls are running. Never NULL. */
struct metal_call *metal_start(struct metal_client *client, const struct metal_request *request);
/* Lets calls advance until one finishes, for at most `timeout`. */
void metal_poll(struct metal_client *client, millis timeout);
size_t metal_in_flight(const struct metal_client *client);

bool metal_call_is_finished(const struct metal_call *call);
/* Until when a write may rest on this read: METAL_LOOK_LIFE from when it was sent. A later write
 * fails unsent, with ERROR_EXPIRED. `late` is the read before, if that was too old, or NULL. The
 * time that both took is then not counted, or an endpoint that is always slow could not be served.
 */
millis metal_call_good_until(const struct metal_call *read, const struct metal_call *late);
/* Waits for a 2xx answer and moves its body to `body`, unless that is NULL. ERROR_NOT_FOUND means
 * that metal-api itself said so. */
MUST_CHECK bool metal_finish(struct metal_call *call, struct buffer *body, struct error *err);

/* What has come of a 2xx answer and was not used yet. */
struct metal_part {
    const char *text;
    size_t length;
    bool is_last;
};

/* In place of metal_finish(): drops `used` bytes, and waits for `wanted` or the answer's end. The
 * part lasts until the client is used again. */
MUST_CHECK bool metal_receive(struct metal_call *call, size_t used, size_t wanted,
                              struct metal_part *part, struct error *err);
/* Frees the reply, and stops what is still to come. */
void metal_discard(struct metal_call *call);
/* Of a write for which metal_finish() has failed. */
enum metal_effect metal_call_effect(const struct metal_call *call);
/* Says whose answer `err` finds fault with. Returns false. */
bool metal_reject(const struct metal_call *call, struct error *err);
