/* Building URLs from names that come from outside. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Percent-encodes everything but unreserved characters. */
char *url_escape(struct arena *arena, const char *text);
/* As url_escape(), but refuses "", "." and "..", which would address something else. */
MUST_CHECK bool url_segment(struct arena *arena, const char *name, const char **segment,
                            struct error *err);
/* An http or https URL without user, query or fragment, returned without a trailing slash. The
 * message never quotes the URL, which might hold a password. */
MUST_CHECK bool url_base(struct arena *arena, const char *url, const char **base,
                         struct error *err);
/* Host and port of a URL that url_base() accepts. */
char *url_authority(struct arena *arena, const char *url);
/* `authority` is a host, with or without a port. */
bool url_host_is_loopback(const char *authority);
/* Whether a request may follow a redirect with its credentials: to the same host, and not from
 * https to http. */
bool url_may_follow(const char *from, const char *to);
