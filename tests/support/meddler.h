/* A transport in front of the real one that logs requests, and alters or refuses those that match
 * a rule. One thread sends through it; any thread may add rules and read the log. */
#pragma once

#include "base/net/http.h"

struct meddling {
    const char *url_part; /* applies to the next request whose URL has this */
    /* Either the request goes to another URL... */
    const char *(*rewrite)(struct arena *arena, const char *url);
    /* ...or it gets this answer, as from a proxy on the way. Status 0 is a dropped connection. */
    int status;
    const char *body;
    millis retry_after;
};

struct meddler;

/* Replaces the context's transport. */
struct meddler *meddler_install(struct context *ctx);
/* Each rule is used once, in the order they were added. */
void meddler_add(struct meddler *meddler, struct meddling rule);
/* How many URLs, before any rewriting, had this part. */
size_t meddler_count(struct meddler *meddler, const char *url_part);
size_t meddler_largest_reply(struct meddler *meddler);
