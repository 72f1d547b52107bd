/* Telling people about a teardown, in the ways that all providers share: logs, Events and metrics.
 */
#pragma once

#include "actuator/attempt.h"

/* After an attempt: what it gave back, and, if it has ended, what it leaves. */
void report_progress(const struct context *ctx, const struct attempt *attempt, bool has_let_go);
/* Counts a teardown that has ended. */
void report_duration(enum teardown_phase phase, millis took);
/* Always fails, with the blockers as the error. ERROR_CANCELLED means that we were interrupted,
 * and that nothing was reported. */
bool report_blocked(const struct actuator *actuator, const struct context *ctx,
                    const struct cluster *cluster, struct blockers blockers, struct error *err);
/* Only in the metrics: for a wait that is no failure, or a cluster that is paused. */
void report_silently(const struct actuator *actuator, const struct context *ctx,
                     const struct cluster *cluster, struct blockers blockers);
/* The object with this key is no longer blocked, or is gone. */
void report_unblocked(const struct actuator *actuator, const struct kube_resource *resource,
                      const char *key);
/* For a dry run: logs what a teardown would do now. */
void report_plan(const struct actuator *actuator, const struct context *ctx,
                 const struct cluster *cluster);

/* Exposes the counters of teardowns and of metal-api at 0, before their first event. */
void report_declare_metrics(void);

/* How long a provider beside us may take to free the machines and let go. */
#define EXPECTED_WAIT SECONDS(15 * 60)
/* Whether a deletion beside such a provider is on its normal course. Pure. */
bool wait_is_expected(struct blockers blockers, millis waited);
/* The metrics, and a Normal Event. */
void report_waiting(const struct actuator *actuator, const struct context *ctx,
                    const struct cluster *cluster, struct blockers blockers);
