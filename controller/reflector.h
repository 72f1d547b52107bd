/* The list-and-watch loop behind an informer. It decides when to resume, relist and pause, and
 * logs each spell of trouble once. It runs on one thread, which also makes the store's calls.
 *
 * METAL_TEARDOWN_WATCH_TIMEOUT, a duration such as "2s", replaces the five to ten minutes that a
 * watch lasts, so that tests need not wait for them. */
#pragma once

#include "kubeclient/watch.h"

struct reflector_store {
    /* Reads the listing to its end, and takes it only if it is complete. */
    bool (*replace)(struct reflector_store *store, struct kube_listing *listing, struct error *err);
    /* Never a bookmark. */
    void (*apply)(struct reflector_store *store, const struct watch_event *event);
    /* NULL when the server has accepted a watch. */
    void (*set_trouble)(struct reflector_store *store, const struct error *trouble);
    bool kind_is_optional;
};

/* Until the context is cancelled. */
void reflector_run(const struct context *ctx, struct kube_client *client, struct kube_query query,
                   struct reflector_store *store);
