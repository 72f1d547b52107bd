/* Two controllers must never act on an Infrastructure at once. The guard watches the stock
 * extension's pods, and says no to writes while one may run its infrastructure controller, or
 * while it cannot tell. It logs each change and keeps two gauges. Any thread may ask it. */
#pragma once

#include "kubeclient/rest.h"

/* For a pod with the stock label. True unless it has terminated or certainly leaves
 * Infrastructure objects alone. */
bool stock_pod_is_active(const json *pod);

/* The guard's answer from one list, for a short-lived program. */
MUST_CHECK bool stock_check_once(const struct context *ctx, struct kube_client *client,
                                 const char **pod, struct error *err);

struct stock_listener {
    /* Writes may go on again. Called on any thread, before anyone is let through, so it must not
     * ask the guard. */
    void (*cleared)(struct stock_listener *listener);
};

struct stock_guard;

/* Releasing `arena` joins its threads, so cancel their context first. */
struct stock_guard *stock_guard_new(struct arena *arena, struct kube_client *client,
                                    struct stock_listener *listener);
void stock_guard_watch(struct stock_guard *guard, const struct context *ctx);
MUST_CHECK bool stock_guard_has_synced(struct stock_guard *guard, struct error *err);
/* A refusal is ERROR_WRITE_GATED, and names the pod or why pods cannot be seen. */
bool stock_guard_permits(struct stock_guard *guard, struct error *err);
