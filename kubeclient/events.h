/* Kubernetes Events. They only inform, so a failure to write one is logged and stops nothing. */
#pragma once

#include "kubeclient/rest.h"

extern const struct kube_resource kube_events;

enum event_type {
    EVENT_NORMAL,
    EVENT_WARNING,
};

/* A repeat of the same reason and message raises the count of the first. Returns whether it
 * was written. */
bool kube_emit_event(const struct context *ctx, struct kube_client *client,
                     const struct kube_resource *resource, const json *object, enum event_type type,
                     const char *reason, const char *message);
