/* Plays the Job controller and the kubelet for hooks. On the test's own thread only. */
#pragma once

#include "tests/support/objects.h"

extern const struct kube_resource hook_jobs, hook_accounts;

#define JOB_SPEC \
    "spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: none}]}}}"

/* Waits until it exists, and returns its UID. */
const char *await_job(struct world *world, struct kube_ref job);
void complete_job(struct world *world, struct kube_ref job);
void fail_job(struct world *world, struct kube_ref job);
/* Gives the Job a pod named "worker" whose container "main" has failed. Until the test ends, a
 * stand-in kubelet on loopback serves this log to the API server. */
void add_failed_pod(struct world *world, struct kube_ref job, const char *log);
