/* The Lease by which gardenlet knows that an extension lives. It may ask us rather than the stock
 * extension, and marks shoot conditions Unknown if the Lease is stale. */
#pragma once

#include "kubeclient/client.h"

#define HEARTBEAT_LEASE "gardener-extension-heartbeat"

struct heartbeat;

/* Renews on a new thread until the context is cancelled. Releasing `arena` joins the thread, so
 * cancel first. */
struct heartbeat *heartbeat_start(struct arena *arena, const struct context *ctx,
                                  struct kube_client *client, const char *namespace);
/* Joins the thread; cancel its context first. Accepts NULL. */
void heartbeat_stop(struct heartbeat *heartbeat);
