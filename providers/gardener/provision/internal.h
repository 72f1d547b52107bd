/* The parts of one provisioning. Private to this folder. */
#pragma once

#include "actuator/actuator.h"
#include "kubeclient/rest.h"
#include "providers/gardener/resolve.h"

/* What the parts of one provisioning share. In a dry run they log what they would write. */
struct provisioning {
    const struct actuator *actuator;
    const struct context *ctx;
    struct metal_client *metal;
    const struct shoot_infrastructure *resolved;
    const struct target *target;
};

/* True in a dry run, after logging the action that must then be left out. */
bool provision_only_logs(const struct provisioning *provisioning, const char *action,
                         const char *id);

/* The egress tag on the static addresses that a shoot's firewall sends from. Only that one tag is
 * ever added or removed. */
struct egress_change {
    const char *address;
    const char *network_id; /* where a wanted address must be; NULL for one that is dropped */
};

struct egress_changes {
    VECTOR_OF(struct egress_change);
};

/* Writes nothing. Rules that cannot be met are ERROR_INVALID. */
MUST_CHECK bool egress_plan(const struct provisioning *provisioning, struct egress_changes *changes,
                            struct error *err);
/* Returns the changes that failed. */
struct blockers egress_apply(const struct provisioning *provisioning,
                             struct egress_changes changes);

/* A shoot's node network. One that bears the shoot's label is adopted, so that a crash after
 * allocating never makes a second.
 * In a dry run that would allocate, *cidr is left NULL. */
MUST_CHECK bool node_network_ensure(const struct provisioning *provisioning, const char **cidr,
                                    struct error *err);

/* The trigger that lets the firewall-controller-manager roll a firewall in the shoot's maintenance
 * window. Pure. `begin` and `end` are as in the shoot: "220000+0100". Like Gardener, it takes 15
 * minutes off the end, and reads a missing or unusable window as always. */
bool maintenance_window_contains(const char *begin, const char *end, millis now);
bool maintenance_is_due(const json *cluster, millis now);
/* A shoot without a firewall deployment is fine. */
MUST_CHECK bool maintenance_trigger(const struct context *ctx, struct kube_client *kube,
                                    const char *namespace, struct error *err);
