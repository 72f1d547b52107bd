/* The egress tag on the static addresses that a shoot's firewall sends from. Only that one tag is
 * ever added or removed. */
#pragma once

#include "providers/gardener/provision/provisioning.h"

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
