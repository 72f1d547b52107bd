/* A TeardownPolicy's status, which only informs, and its finalizer for spec.lingerFor. */
#pragma once

#include "policy/policy.h"

/* Reads the policy, and writes both if they are out of date. One that is gone is no error.
 * *again_after is what is left of a deleted policy's time, or 0. */
MUST_CHECK bool policy_status_update(const struct context *ctx, struct kube_client *kube,
                                     const char *name, bool shares_namespace, millis *again_after,
                                     struct error *err);
