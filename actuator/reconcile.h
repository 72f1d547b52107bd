/* The one driver of a deletion, for every provider, in the controller and in the plugin.
 *
 * Guarantees:
 * - Our finalizer goes only when this very attempt has ended the teardown and stored that, or when
 *   the provider says that the cluster is moving. A stored phase never lets go.
 * - Nothing is released for a cluster that is on hold, moving, or not yet at our turn.
 * - A deletion that does not end says why: in the metrics, and unless the cluster is paused also in
 *   its record, an Event and the provider's own status.
 * - A finalizer that someone else removes ends the record as Abandoned. If there is none yet, one
 * is written, provided that something shows that no teardown finished.
 * - A dry run logs the plan, and attempts nothing.
 *
 * It assumes that a key runs on one thread at a time, and that the context's gate stops the writes
 * of a process that does not lead. It reads all that it decides on afresh, and can be cut off
 * anywhere: the next call goes on from the record. */
#pragma once

#include "actuator/provider.h"

/* As struct reconciler's function. */
MUST_CHECK bool teardown_reconcile(struct provider *provider, const struct context *ctx,
                                   const char *key, millis *again_after, struct error *err);

/* Reports and publishes the blockers, and always fails with them. Also for a provider's own work.
 */
bool teardown_fail_blocked(struct provider *provider, const struct context *ctx,
                           struct cluster *cluster, struct blockers blockers, struct error *err);

/* Ends an unfinished record as Abandoned if its source object no longer has our finalizer, or
 * discards it if the cluster is moving. */
MUST_CHECK bool teardown_close_if_stripped(struct provider *provider, const struct context *ctx,
                                           struct record *record, struct error *err);
