/* Running a teardown's frozen policy steps, one after another.
 *
 * Each result is stored in the record before the next step starts, so a restart runs no finished
 * step again. A step that waits returns at once, and the teardown asks to be looked at again. */
#pragma once

#include "actuator/attempt.h"
#include "actuator/cluster.h"
#include "actuator/record/status.h"

#define STEP_POLL SECONDS(2)
/* On the source object. Each new value asks for one reload of the policies. */
#define RELOAD_ANNOTATION "metal-teardown.dev/reload-policies"

/* Without the cluster's id and project, a step would fail for a reason that is not its own. */
bool steps_lack_variables(const struct cluster *cluster);
/* Returns what the first unfinished step of the phase waits for, and sets attempt->again_after. */
struct blockers steps_advance(struct attempt *attempt, const struct context *ctx,
                              enum step_phase phase);
/* Notes in each pre-delete step that has succeeded if its work has been undone since. Returns
 * whether that may yet happen to one. */
bool steps_recheck(struct attempt *attempt, const struct context *ctx);
/* Removes what an unfinished step has created. */
MUST_CHECK bool step_withdraw(struct attempt *attempt, const struct context *ctx,
                              const struct frozen_step *frozen, struct error *err);
/* If RELOAD_ANNOTATION holds a new request, replaces the unfinished steps by today's. Returns what
 * keeps it from doing so; the request then stands, and no step may run. */
struct blockers steps_reload(struct attempt *attempt, const struct context *ctx);
/* For a forced teardown: ends every unfinished step without running it. */
void steps_give_up(struct attempt *attempt, const struct context *ctx);

/* Only reads. Fills in the preview of each unfinished step, or says there why it has none. */
void steps_preview(const struct context *ctx, struct kube_client *kube,
                   const struct cluster *cluster, struct frozen_steps steps);
/* Pure. What a plan says about a step, and its blocker if it is in the way. */
struct verdict step_verdict(struct arena *arena, const struct target *target,
                            const struct frozen_step *step);
/* `known` are blockers that may say why it failed: the record's, or that of its last request. */
struct blocker step_blocker(struct arena *arena, const struct frozen_step *step,
                            struct blockers known);

/* Fixing a deletion's steps, so that later changes to the policies do not reach it. All definitions
 * of one record together. Those past it are refused, so that it can be stored. */
#define FROZEN_STEP_BYTES ((size_t)512 << 10)

/* Only reads. Unless the steps are frozen already, copies those of the policies that apply into
 * `state`, by policy name, after any that it holds and that stay as they are. Returns what keeps it
 * from doing so. */
struct blockers steps_freeze(const struct context *ctx, struct kube_client *kube,
                             const struct cluster *cluster, struct record_status *state);
/* The same, but a policy that cannot be read blocks if one of `replaced` came from it. */
struct blockers steps_freeze_anew(const struct context *ctx, struct kube_client *kube,
                                  const struct cluster *cluster, struct frozen_steps replaced,
                                  struct record_status *state);
