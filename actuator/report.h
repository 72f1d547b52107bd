/* Telling people about a teardown, in the ways that all providers share: logs, Events and metrics.
 */
#pragma once

#include "actuator/teardown.h"

/* After an attempt: what it gave back, and, if it has ended, what it leaves. */
void report_progress(const struct context *ctx, const struct teardown *teardown);
/* Counts a teardown that has ended. */
void report_duration(enum teardown_phase phase, millis took);
/* Always fails, with the blockers as the error. ERROR_CANCELLED means that we were interrupted,
 * and that nothing was reported. */
bool report_blocked(const struct actuator *actuator, const struct context *ctx,
                    const struct cluster *cluster, struct blockers blockers, struct error *err);
/* Only in the metrics: for a cluster about which nothing may be written. */
void report_silently(const struct actuator *actuator, const struct context *ctx,
                     const struct cluster *cluster, struct blockers blockers);
/* It waits for a running step or for a provider, which is no failure. */
void report_waiting(const struct context *ctx, const struct teardown *teardown);
/* One attempt at the pre-delete steps of a cluster whose source object is not deleting yet,
 * reported without touching that object. Sets *again_after while there is more to do. */
MUST_CHECK bool teardown_run_ahead(const struct actuator *actuator, const struct context *ctx,
                                   struct cluster *cluster, millis *again_after, struct error *err);
/* The object with this key is no longer blocked, or is gone. */
void report_unblocked(const struct actuator *actuator, const struct kube_resource *resource,
                      const char *key);
/* For a dry run: logs what a teardown would do now. */
void report_plan(const struct actuator *actuator, const struct context *ctx,
                 const struct cluster *cluster);

/* Exposes the counters of teardowns and of metal-api at 0, before their first event. */
void report_declare_metrics(void);
