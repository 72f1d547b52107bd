#include "tests/mock/server.h"

#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <microhttpd.h>

#include "tests/mock/control.h"
#include "tests/mock/model.h"

#define BODY_LIMIT ((size_t)256 << 20)

struct mock_server {
    struct mock *mock;
    struct MHD_Daemon *daemon;
    atomic_bool stopping;
    char *url;
};

/* One request, from its headers until its reply has been sent. */
struct visit {
    struct arena *arena;
    struct buffer body;
    struct mock_reply reply;
};

union socket_address {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
};

static millis wall_now(void)
{
    return system_clock.wall(&system_clock);
}

static bool client_has_left(struct MHD_Connection *connection)
{
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    return poll(&(struct pollfd){.fd = info->connect_fd, .events = POLLRDHUP}, 1, 0) > 0;
}

/* A delayed or held write still lands after its client has given up, as it would for real. */
static struct mock_reply see_through(struct mock_server *server, struct MHD_Connection *connection,
                                     struct mock_call *call)
{
    for (millis now = wall_now(); !mock_advance(server->mock, call, now); now = wall_now()) {
        millis pause = call->due == MOCK_NEVER ? 5 : call->due - now;
        if (server->stopping || (call->hangs && client_has_left(connection)))
            mock_abandon(server->mock, call, now);
        else
            (void)poll(NULL, 0, pause > 50 ? 50 : (int)pause);
    }
    return call->reply;
}

static ssize_t read_half(void *closure, uint64_t position, char *out, size_t room)
{
    const struct mock_reply *reply = closure;
    size_t left = reply->length / 2 - position;
    size_t length = left < room ? left : room;
    memcpy(out, reply->body + position, length);
    return length == 0 ? MHD_CONTENT_READER_END_WITH_ERROR : (ssize_t)length;
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, struct mock_reply *reply)
{
    if (reply->delivery == MOCK_DELIVER_NOTHING)
        return MHD_NO;
    struct MHD_Response *response = must_have(
        reply->delivery == MOCK_DELIVER_HALF
            ? MHD_create_response_from_callback(reply->length, 65536, read_half, reply, NULL)
            : MHD_create_response_from_buffer(reply->length, (void *)reply->body,
                                              MHD_RESPMEM_PERSISTENT));
    MHD_add_response_header(response, "Content-Type",
                            reply->body[0] == '<' ? "text/html" : "application/json");
    char seconds[16];
    (void)snprintf(seconds, sizeof seconds, "%d", reply->retry_after);
    if (reply->retry_after > 0)
        MHD_add_response_header(response, "Retry-After", seconds);
    if (reply->location != NULL)
        MHD_add_response_header(response, "Location", reply->location);
    enum MHD_Result queued = MHD_queue_response(connection, (unsigned)reply->status, response);
    MHD_destroy_response(response);
    return queued;
}

static enum MHD_Result serve(void *closure, struct MHD_Connection *connection, const char *path,
                             const char *method, const char *version, const char *upload,
                             size_t *upload_size, void **state)
{
    (void)version;
    struct mock_server *server = closure;
    struct visit *visit = *state;
    if (visit == NULL) {
        struct arena *arena = arena_new();
        *state = visit = ARENA_NEW(arena, struct visit);
        visit->arena = arena;
        return MHD_YES;
    }
    if (*upload_size > 0) {
        buffer_append(&visit->body, upload, *upload_size);
        *upload_size = 0;
        return visit->body.length > BODY_LIMIT ? MHD_NO : MHD_YES;
    }
    const struct mock_request request = {
        .method = method,
        .path = path,
        .body = buffer_text(&visit->body),
        .authorization = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Authorization"),
        .date = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "X-Date"),
        .salt = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "X-Data-Salt"),
    };
    if (!mock_control(server->mock, visit->arena, &request, wall_now(), &visit->reply))
        visit->reply = see_through(server, connection,
                                   mock_begin(server->mock, visit->arena, &request, wall_now()));
    return send_reply(connection, &visit->reply);
}

static void end_visit(void *closure, struct MHD_Connection *connection, void **state,
                      enum MHD_RequestTerminationCode code)
{
    (void)closure, (void)connection, (void)code;
    struct visit *visit = *state;
    if (visit == NULL)
        return;
    buffer_done(&visit->body);
    arena_unref(visit->arena);
    *state = NULL;
}

/* The router decodes a segment only after it has split the path. */
static size_t keep_escapes(void *closure, struct MHD_Connection *connection, char *text)
{
    (void)closure, (void)connection;
    return strlen(text);
}

static bool parse_listen(struct arena *arena, const char *listen, const char **host,
                         union socket_address *address, struct error *err)
{
    const char *colon = strrchr(listen, ':');
    bool has_port = colon != NULL && !text_has_suffix(listen, "]");
    int64_t port = 0;
    if (has_port && (!text_to_integer(colon + 1, &port) || port < 0 || port > UINT16_MAX))
        return FAIL(err, ERROR_INVALID, "cannot listen on %s: bad port", listen);
    *host = text_or(has_port ? text_slice(arena, listen, (size_t)(colon - listen)) : listen,
                    "127.0.0.1");
    int parsed = 0;
    if (text_has_prefix(*host, "[") && text_has_suffix(*host, "]")) {
        address->ipv6 =
            (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons((uint16_t)port)};
        parsed = inet_pton(AF_INET6, text_slice(arena, *host + 1, strlen(*host) - 2),
                           &address->ipv6.sin6_addr);
    } else {
        address->ipv4 =
            (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
        parsed = inet_pton(AF_INET, *host, &address->ipv4.sin_addr);
    }
    return parsed == 1 || FAIL(err, ERROR_INVALID, "cannot listen on %s: no IP address", listen);
}

/* Returns -1 on failure. Fills in the port that was chosen. */
static int open_listener(union socket_address *address, struct error *err)
{
    socklen_t size = sizeof *address;
    int listener = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener >= 0 &&
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, &address->any, size) == 0 && listen(listener, SOMAXCONN) == 0 &&
        getsockname(listener, &address->any, &size) == 0)
        return listener;
    char reason[128];
    error_set(err, ERROR_INVALID, "%s", strerror_r(errno, reason, sizeof reason));
    if (listener >= 0)
        close(listener);
    return -1;
}

static struct MHD_Daemon *start_daemon(struct mock_server *server, int listener,
                                       const struct mock_server_options *options)
{
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)options->certificate_pem},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)options->key_pem},
        {MHD_OPTION_END, 0, NULL},
    };
    bool secure = options->key_pem != NULL;
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
                     (secure ? MHD_USE_TLS : 0);
    return MHD_start_daemon(flags, 0, NULL, NULL, serve, server, MHD_OPTION_LISTEN_SOCKET, listener,
                            MHD_OPTION_NOTIFY_COMPLETED, end_visit, NULL,
                            MHD_OPTION_UNESCAPE_CALLBACK, keep_escapes, NULL, MHD_OPTION_ARRAY,
                            secure ? tls : &tls[2], MHD_OPTION_END);
}

static void destroy_server(void *server)
{
    mock_server_stop(server);
    free(server);
}

bool mock_server_start(struct arena *arena, struct mock *mock,
                       const struct mock_server_options *options, struct mock_server **server,
                       struct error *err)
{
    if ((options->certificate_pem == NULL) != (options->key_pem == NULL))
        return FAIL(err, ERROR_INVALID, "HTTPS needs both a certificate and a key");
    const char *host = NULL;
    union socket_address address = {0};
    if (!parse_listen(arena, text_or(options->listen, ""), &host, &address, err))
        return false;
    int listener = open_listener(&address, err);
    if (listener < 0)
        return WRAP(err, "cannot listen on %s", text_or(options->listen, host));

    struct mock_server *started = must_have(calloc(1, sizeof *started));
    arena_adopt(arena, started, destroy_server);
    started->mock = mock;
    started->daemon = start_daemon(started, listener, options);
    if (started->daemon == NULL)
        return FAIL(err, ERROR_INVALID, "cannot start the server%s",
                    options->key_pem == NULL ? "" : ": check the certificate and key");
    SCOPED_LOCK(mock);
    started->url = text_format(
        arena, "%s://%s:%d%s", options->key_pem == NULL ? "http" : "https", host,
        ntohs(address.any.sa_family == AF_INET ? address.ipv4.sin_port : address.ipv6.sin6_port),
        mock->settings.base_path);
    *server = started;
    return true;
}

const char *mock_server_url(const struct mock_server *server)
{
    return server->url;
}

void mock_server_stop(struct mock_server *server)
{
    server->stopping = true;
    if (server->daemon != NULL)
        MHD_stop_daemon(server->daemon);
    server->daemon = NULL;
}
