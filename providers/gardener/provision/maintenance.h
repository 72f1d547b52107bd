/* The trigger that lets the firewall-controller-manager roll a firewall in the shoot's maintenance
 * window. */
#pragma once

#include "kubeclient/rest.h"

/* Pure. `begin` and `end` are as in the shoot: "220000+0100". Like Gardener, it takes 15 minutes
 * off the end, and reads a missing or unusable window as always. */
bool maintenance_window_contains(const char *begin, const char *end, millis now);
bool maintenance_is_due(const json *cluster, millis now);
/* A shoot without a firewall deployment is fine. */
MUST_CHECK bool maintenance_trigger(const struct context *ctx, struct kube_client *kube,
                                    const char *namespace, struct error *err);
