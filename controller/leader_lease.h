/* Reading and writing a Lease. Needs the rights get, create and patch. Results live in the
 * context's arena. */
#pragma once

#include "controller/leader_rules.h"
#include "kubeclient/rest.h"

extern const struct kube_resource kube_leases;

/* An absent Lease is no error. */
MUST_CHECK bool lease_read(const struct context *ctx, struct kube_client *client,
                           struct kube_ref ref, struct lease *lease, struct error *err);
/* Creates it unless `lease->exists`. ERROR_CONFLICT if another writer came first. On success
 * *lease is what the server stored. */
MUST_CHECK bool lease_write(const struct context *ctx, struct kube_client *client,
                            struct kube_ref ref, struct lease *lease, struct error *err);
