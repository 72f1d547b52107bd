/* HTTP requests, one at a time or several at once, on the calling thread.
 *
 * Redirects are never followed, TLS is verified unless a route says otherwise, and every request
 * has a deadline and a size limit. Any status is a successful exchange; only a missing or
 * incomplete answer is a failure. */
#pragma once

#include "base/buffer.h"
#include "base/context.h"
#include "base/text.h"

enum http_method {
    HTTP_GET,
    HTTP_POST,
    HTTP_PUT,
    HTTP_PATCH,
    HTTP_DELETE,
};

/* How to reach and trust a server. Zeroed: system roots, and the environment's proxy for anything
 * but loopback. A given CA replaces the system roots. */
struct http_route {
    const char *ca_file, *ca_pem;
    const char *client_certificate_pem, *client_key_pem;
    const char *server_name; /* the name to verify, if not the URL's host */
    const char *proxy_url;
    bool skip_verification;
};

/* What a write does: what a gate is asked, and what a person consents to. */
struct write_intent {
    const char *verb;       /* "free", "patch" */
    const char *kind;       /* "ip", "Infrastructure/status" */
    const char *namespace;  /* of a Kubernetes object that has one */
    const char *id;         /* an address, an id or a name */
    const char *allocation; /* which allocation of an address was checked */
};

struct write_intents {
    VECTOR_OF(struct write_intent);
};

struct http_request {
    enum http_method method;
    const char *url;
    struct strings headers; /* "Name: value" */
    const char *body;
    struct http_route route;
    millis timeout;     /* 0 means 30 s */
    millis send_by;     /* monotonic; if set and past, it fails unsent with ERROR_EXPIRED */
    size_t reply_limit; /* bytes held at once; 0 means 16 MiB */
    bool writes;        /* passes the write gate first */
    bool send_once;     /* never resent, not even on a reused connection that had died */
    bool streams;       /* http_wait() also returns when more of the reply has come */
    size_t pause_at;    /* if set, no more is fetched while this many bytes are held; may change */
    struct write_intent intent;
    const char *description; /* of a write, for people: "free 203.0.113.7" */
};

/* Lives in the arena of the context that started it. Releasing the arena aborts it. */
struct http_exchange {
    struct http_request request; /* what it points to must outlive the exchange */
    bool finished;
    struct error failure; /* ERROR_NONE if the whole answer came */
    bool sent;            /* false if the request cannot have reached the server */
    int status;
    millis retry_after;      /* 0 if the server named none */
    const char *location;    /* of a redirect, made absolute; else NULL */
    struct strings warnings; /* the values of its first Warning headers */
    struct buffer reply;     /* a streaming reader drops what it has used */
    millis started, ended;

    struct context ctx;          /* that started it */
    struct transport *transport; /* NULL once finished */
    struct transfer *transfer;   /* the transport's own state */
};

/* libcurl in production; a simulation in tests. One thread uses a transport. */
struct transport {
    /* request.timeout and request.reply_limit are set. The transport asks http_may_send() once it
     * is connected, as the last thing before the request leaves. */
    void (*start)(struct transport *transport, struct http_exchange *exchange);
    /* Runs transfers until one has news, `timeout` passes, or the context is cancelled. It fills
     * the exchange and sets `finished`. */
    void (*run)(struct transport *transport, const struct context *ctx, millis timeout);
    void (*abort)(struct transport *transport, struct http_exchange *exchange);
    /* From any thread: ends the current or the next run() early. May be NULL. */
    void (*wake)(struct transport *transport);
};

/* Call once in main(), before any thread starts. Also ignores SIGPIPE. */
void http_global_init(void);
/* The system clock and a libcurl transport that `arena` owns. */
struct context context_new(struct arena *arena);
/* As `parent`, with a transport of its own: for a new thread. */
struct context context_for_thread(const struct context *parent, struct arena *arena);

/* Never NULL. A request that the gate, the deadline or cancellation stops is finished at once. */
struct http_exchange *http_start(const struct context *ctx, const struct http_request *request);
/* Whether the request may leave now; if not, `failure` says why. Connecting takes time, and a
 * process can be paused, so what was true when the exchange started proves nothing. */
bool http_may_send(struct http_exchange *exchange);
/* Lets all started exchanges advance, for at most `timeout`. */
void http_run(const struct context *ctx, millis timeout);
/* Until `exchange` has finished or, if it streams, its reply has grown. */
void http_wait(const struct context *ctx, struct http_exchange *exchange);
/* Finishes a running exchange with this failure. */
void http_abort(struct http_exchange *exchange, enum error_kind kind, const char *reason);

const char *http_method_name(enum http_method method);
/* The kind that a status other than 2xx stands for. */
enum error_kind http_status_error_kind(int status);
