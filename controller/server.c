/* One thread serves all connections without blocking on any. A plain connection limit would let
 * idle clients lock the kubelet out, so at the limit it is the oldest connection that goes. */
#include "controller/server.h"

#include <microhttpd.h>
#include <sys/socket.h>

#include "base/metrics.h"
#include "base/text.h"
#include "controller/internal.h"

enum {
    KEPT_CONNECTIONS = 64,
    /* Leaves room for those that are shut down but not yet closed. */
    CONNECTION_LIMIT = 2 * KEPT_CONNECTIONS,
    CONNECTION_MEMORY = 16 * 1024,
    IDLE_SECONDS = 10,
};

struct reply {
    unsigned status;
    const char *content_type;
    struct buffer body;
};

struct server {
    /* False if there is no such page. */
    bool (*render)(struct server *server, const char *path, struct reply *reply);
    struct readiness *readiness;
    struct MHD_Daemon *daemon;
    struct MHD_Connection *connections[KEPT_CONNECTIONS]; /* oldest first */
    size_t connection_count;
};

static bool render_probe(struct server *server, const char *path, struct reply *reply)
{
    bool asks_readiness = text_equal(path, "/readyz");
    if (!asks_readiness && !text_equal(path, "/healthz"))
        return false;
    struct error err = {0};
    if (asks_readiness && !server->readiness->is_ready(server->readiness, &err)) {
        reply->status = MHD_HTTP_SERVICE_UNAVAILABLE;
        buffer_format(&reply->body, "%s\n", err.message);
    } else {
        buffer_add(&reply->body, "ok\n");
    }
    return true;
}

static bool render_metrics(struct server *server, const char *path, struct reply *reply)
{
    (void)server;
    if (!text_equal(path, "/metrics"))
        return false;
    reply->content_type = "text/plain; version=0.0.4; charset=utf-8";
    metrics_render(&reply->body);
    return true;
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, const struct reply *reply)
{
    struct MHD_Response *response = must_have(MHD_create_response_from_buffer(
        reply->body.length, reply->body.data, MHD_RESPMEM_MUST_COPY));
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, reply->content_type);
    if (reply->status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(connection, reply->status, response);
    MHD_destroy_response(response);
    return result;
}

/* Answering on the first call skips any request body and closes the connection afterwards. */
static enum MHD_Result answer(void *closure, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **request_state)
{
    (void)version, (void)upload, (void)upload_size, (void)request_state;
    struct server *server = closure;
    struct reply reply = {.status = MHD_HTTP_OK, .content_type = "text/plain; charset=utf-8"};
    if (!text_equal(method, "GET") && !text_equal(method, "HEAD")) {
        reply.status = MHD_HTTP_METHOD_NOT_ALLOWED;
        buffer_add(&reply.body, "method not allowed\n");
    } else if (!server->render(server, path, &reply)) {
        reply.status = MHD_HTTP_NOT_FOUND;
        buffer_add(&reply.body, "not found\n");
    }
    enum MHD_Result result = send_reply(connection, &reply);
    buffer_done(&reply.body);
    return result;
}

static void forget_connection(struct server *server, const struct MHD_Connection *connection)
{
    size_t kept = 0;
    for (size_t i = 0; i < server->connection_count; i++)
        if (server->connections[i] != connection)
            server->connections[kept++] = server->connections[i];
    server->connection_count = kept;
}

static void track_connection(void *closure, struct MHD_Connection *connection, void **state,
                             enum MHD_ConnectionNotificationCode code)
{
    (void)state;
    struct server *server = closure;
    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
        forget_connection(server, connection);
        return;
    }
    if (server->connection_count == KEPT_CONNECTIONS) {
        /* The library sees the stream end, and closes the descriptor itself. */
        struct MHD_Connection *oldest = server->connections[0];
        shutdown(MHD_get_connection_info(oldest, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
                 SHUT_RDWR);
        forget_connection(server, oldest);
    }
    server->connections[server->connection_count++] = connection;
}

static void stop(void *resource)
{
    MHD_stop_daemon(((struct server *)resource)->daemon);
}

static bool start(struct arena *arena, const char *address, struct server settings,
                  struct error *err)
{
    if (text_equal(address, "0"))
        return true;
    int descriptor;
    if (!listener_open(text_or(address, ""), &descriptor, err))
        return WRAP(err, "listening on \"%s\"", text_printable(arena, address));
    struct server *server = ARENA_NEW(arena, struct server);
    *server = settings;
    /* clang-format off */
    server->daemon = MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, server,
        MHD_OPTION_LISTEN_SOCKET, descriptor,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)CONNECTION_LIMIT,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_NOTIFY_CONNECTION, track_connection, server,
        MHD_OPTION_END);
    /* clang-format on */
    if (server->daemon == NULL)
        return FAIL(err, ERROR_TRANSIENT, "cannot start the HTTP server on %s", address);
    arena_adopt(arena, server, stop);
    return true;
}

bool probe_server_start(struct arena *arena, const char *address, struct readiness *readiness,
                        struct error *err)
{
    return start(arena, address, (struct server){.render = render_probe, .readiness = readiness},
                 err);
}

bool metrics_server_start(struct arena *arena, const char *address, struct error *err)
{
    return start(arena, address, (struct server){.render = render_metrics}, err);
}
