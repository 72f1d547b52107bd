/* Serves a mock over HTTP or HTTPS in real time, a thread for each connection, so that a delayed
 * request holds up no other. One thread starts and stops a server.
 *
 *     struct mock *mock = mock_new(arena);
 *     mock_server_start(arena, mock, &(struct mock_server_options){0}, &server, &err); */
#pragma once

#include "tests/mock/mock.h"

struct mock_server;

struct mock_server_options {
    const char *listen; /* "address", "address:port" or "[v6]:port"; default 127.0.0.1, any port */
    const char *certificate_pem, *key_pem; /* both, for HTTPS */
};

/* The server stops when `arena` goes, at the latest. The mock must outlive it. */
MUST_CHECK bool mock_server_start(struct arena *arena, struct mock *mock,
                                  const struct mock_server_options *options,
                                  struct mock_server **server, struct error *err);
/* With the base path that the mock had at the start: "http://127.0.0.1:40123/metal". */
const char *mock_server_url(const struct mock_server *server);
/* Drops the requests in flight and closes the port. May be called again. */
void mock_server_stop(struct mock_server *server);
