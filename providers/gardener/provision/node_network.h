/* A shoot's node network. One that bears the shoot's label is adopted, so that a crash after
 * allocating never makes a second. */
#pragma once

#include "providers/gardener/provision/provisioning.h"

/* In a dry run that would allocate, *cidr is left NULL. */
MUST_CHECK bool node_network_ensure(const struct provisioning *provisioning, const char **cidr,
                                    struct error *err);
