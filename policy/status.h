/* A TeardownPolicy's status. It only informs: a deletion checks each step for itself. */
#pragma once

#include "policy/policy.h"

/* Reads the policy, and writes its status if that is out of date. One that is gone is no error. */
MUST_CHECK bool policy_status_update(const struct context *ctx, struct kube_client *kube,
                                     const char *name, bool shares_namespace, struct error *err);
