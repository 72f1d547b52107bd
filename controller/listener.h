/* A listening TCP socket from an address as Go programs spell it. Keeps no state. */
#pragma once

#include "base/error.h"

/* `address` is "host:port", "[ipv6]:port", or ":port" for every interface. The caller closes the
 * descriptor, which does not block. */
MUST_CHECK bool listener_open(const char *address, int *descriptor, struct error *err);
