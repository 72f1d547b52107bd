/* What all teardowns of a process share. Set up before any thread uses it. */
#pragma once

#include "actuator/cluster.h"
#include "actuator/release/release.h"
#include "actuator/standstills.h"
#include "actuator/waits.h"

struct providers {
    VECTOR_OF(struct provider *);
};

struct actuator {
    struct kube_client *kube;
    struct metal_endpoints *endpoints;
    struct resource_locks *locks;
    struct waits *waits;
    struct standstills *standstills; /* NULL: every attempt is a full one */
    struct providers providers;
    const struct record_names *record_names; /* may be NULL */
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

/* A client for `access`, with the process's CA and timeout. */
MUST_CHECK bool actuator_connect(const struct actuator *actuator, const struct context *ctx,
                                 struct metal_access access, struct metal_client **client,
                                 struct error *err);

/* Gives a cluster that lacks only its credentials the process's own, if those may stand in and are
 * for its endpoint. If they may but cannot, its blocker says why. */
bool actuator_lend_access(const struct actuator *actuator, struct arena *arena,
                          struct cluster *cluster);
