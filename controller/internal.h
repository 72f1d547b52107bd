/* Private to controller/. */
#pragma once

#include "controller/queue.h"
#include "kubeclient/watch.h"

/* instruments.c: A controller's metrics, under controller-runtime's names so that existing
 * dashboards and alerts keep working. Safe from any thread; call with no lock held. */

/* Makes every series appear, at zero. */
void instruments_declare(const char *controller, int workers);
void instruments_count_add(const char *controller);
void instruments_count_run(const char *controller, struct queue_outcome outcome, millis waited,
                           millis worked);
void instruments_show_load(const char *controller, struct queue_load load);

/* listener.c: A listening TCP socket from an address as Go programs spell it. Keeps no state. */

/* `address` is "host:port", "[ipv6]:port", or ":port" for every interface. The caller closes the
 * descriptor, which does not block. */
MUST_CHECK bool listener_open(const char *address, int *descriptor, struct error *err);

/* reflector.c: The list-and-watch loop behind an informer. It decides when to resume, relist and
 * pause, and logs each spell of trouble once. It runs on one thread, which also makes the store's
 * calls.
 *
 * METAL_TEARDOWN_WATCH_TIMEOUT, a duration such as "2s", replaces the 20 to 30 seconds that a
 * watch lasts, so that tests need not wait for them. */

struct reflector_store {
    /* Reads the listing to its end, and takes it only if it is complete. */
    bool (*replace)(struct reflector_store *store, struct kube_listing *listing, struct error *err);
    /* Never a bookmark. */
    void (*apply)(struct reflector_store *store, const struct watch_event *event);
    /* NULL when the server has accepted a watch or, after silence, has been heard on one. */
    void (*set_trouble)(struct reflector_store *store, const struct error *trouble);
    bool kind_is_optional;
};

/* Until the context is cancelled. */
void reflector_run(const struct context *ctx, struct kube_client *client, struct kube_query query,
                   struct reflector_store *store);
