/* The HTTP listeners for /healthz, /readyz and /metrics. Handlers run on the server's own thread
 * and only read state. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct readiness {
    /* `err` becomes the body of the 503. */
    bool (*is_ready)(struct readiness *readiness, struct error *err);
};

/* `address` is "host:port", "[ipv6]:port", ":port" for every interface, or "0" for no listener.
 * Releasing `arena` stops the server. */
MUST_CHECK bool probe_server_start(struct arena *arena, const char *address,
                                   struct readiness *readiness, struct error *err);
MUST_CHECK bool metrics_server_start(struct arena *arena, const char *address, struct error *err);
