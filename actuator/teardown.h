/* One teardown as a resumable phase machine: state in, state out. It never sleeps.
 *
 *     pre-delete steps -> metal release -> webhook configurations -> post-delete steps -> finalizer
 */
#pragma once

#include "actuator/record/store.h"
#include "actuator/release/release.h"
#include "actuator/waits.h"

/* What all teardowns of a process share. Set up before any thread uses it. */
struct actuator {
    struct kube_client *kube;
    struct metal_endpoints *endpoints;
    struct resource_locks *locks;
    struct waits *waits;
    struct providers providers;
    /* From METAL_API_*; no endpoint if there are none. They go to that endpoint and nowhere else.
     */
    struct metal_access own_access;
    const char *own_access_problem; /* why they could not be read, if so */
    bool own_access_stands_in; /* for a cluster's Secret that cannot be read; only the plugin does
                                      this */
    const char *metal_ca_file;
    millis metal_timeout;
    millis requeue_after;
    bool dry_run; /* log plans in place of acting */
};

struct teardown {
    const struct actuator *actuator;
    struct cluster *cluster;
    struct store *store; /* NULL if it could not be opened */
    struct checkpoint checkpoint;
    struct record_status state;
    const char *retry;  /* the RETRY_ANNOTATION as the attempt began */
    millis again_after; /* set if it only waits for a step that is running */
    bool let_go;        /* set by the provider once the finalizer is gone */
};

/* A client for `access`, with the process's CA and timeout. */
MUST_CHECK bool actuator_connect(const struct actuator *actuator, const struct context *ctx,
                                 struct metal_access access, struct metal_client **client,
                                 struct error *err);

/* Gives a cluster that lacks only its credentials the process's own, if those may stand in and are
 * for its endpoint. If they may but cannot, its blocker says why. */
bool actuator_lend_access(const struct actuator *actuator, struct arena *arena,
                          struct cluster *cluster);

/* Goes as far as it can now, which is past the pre-delete steps only once the source object is
 * deleting. Afterwards either this very attempt has ended it and the finalizer may go, or
 * `state.blockers` says what it waits for. A forced teardown ends whatever metal-api does. */
struct teardown teardown_advance(const struct actuator *actuator, const struct context *ctx,
                                 struct cluster *cluster);
/* Records why the teardown cannot advance or end, and nothing else. Returns those blockers, dated,
 * and one more if they could not be recorded. */
struct blockers teardown_hold(const struct actuator *actuator, const struct context *ctx,
                              struct cluster *cluster, struct blockers why);
