/* Fixing a deletion's steps, so that later changes to the policies do not reach it. */
#pragma once

#include "actuator/cluster.h"
#include "actuator/record/status.h"

/* All definitions of one record together. Those past it are refused, so that it can be stored. */
#define FROZEN_STEP_BYTES ((size_t)512 << 10)

/* Only reads. Unless the steps are frozen already, copies those of the policies that apply into
 * `state`, by policy name. Returns what keeps it from doing so. */
struct blockers steps_freeze(const struct context *ctx, struct kube_client *kube,
                             const struct cluster *cluster, struct record_status *state);
