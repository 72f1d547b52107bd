/* Leader election on a Lease: take it, renew it on a thread and connection of its own, give it up.
 *
 * A Lease does not fence: a request that has left may still land after the lease is gone. So put
 * leader_gate() before every write, and stop the writers before leader_resign(). A lost lease is
 * never taken again.
 *
 * One thread acquires and releases, with a context on the system clock. The gate and
 * leader_is_held() are safe from any. */
#pragma once

#include "controller/leader_lease.h"

#define LEADER_DEFAULT_LEASE "metal-teardown-leader-election"

struct leader_options {
    const char *namespace, *name;
    const char *role; /* optional: starts the identity, before host name and a random part */
    struct leader_timing timing;  /* must pass leader_timing_check() */
    struct cancellation *on_loss; /* triggered when the lease is lost; may be NULL */
};

struct leader;

/* Releasing `arena` stops the renewals, but leaves the lease to expire. */
struct leader *leader_new(struct arena *arena, struct kube_client *client,
                          struct leader_options options);

/* Stands by until it leads, logging what is in the way. False if the context was cancelled. */
MUST_CHECK bool leader_acquire(struct leader *leader, const struct context *ctx);
/* Takes a free lease at once, and a held one once it has stayed unchanged for its duration. Fails
 * with ERROR_CONFLICT, naming the holder, as soon as that renews or after `patience`. */
MUST_CHECK bool leader_try_acquire(struct leader *leader, const struct context *ctx,
                                   millis patience, struct error *err);

/* Whether nobody else can have the lease now. If not, `err` is ERROR_WRITE_GATED and says why. */
bool leader_is_held(struct leader *leader, struct error *err);
/* Permits writes only while leader_is_held(). */
struct write_gate *leader_gate(struct leader *leader);

/* Closes the gate, stops renewing and frees the lease if it is ours, even if the context is
 * cancelled. Fails only if the lease had been lost. One that cannot be freed is logged, and
 * expires. */
MUST_CHECK bool leader_resign(struct leader *leader, const struct context *ctx, struct error *err);
