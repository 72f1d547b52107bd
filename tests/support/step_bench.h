/* Simple policy steps for testing what runs them: each sweeps the ConfigMaps of one group in the
 * shoot's namespace. A held ConfigMap keeps its step waiting. */
#pragma once

#include "policy/policy.h"
#include "tests/support/shoot.h"

/* A list entry for preDelete or postDelete. `more` is further fields, each with a comma after it.
 */
#define SWEEP(group, more)                                                \
    "{name: " group ", " more " sweep: {apiVersion: v1, kind: ConfigMap," \
    " namespace: '${teardown.namespace}', labelSelector: 'swept-by=" group "'}}"

/* Removes earlier tests' ConfigMaps, and lets controllers sweep new ones. */
void allow_sweeps(struct world *world);
/* `spec` is the fields of the spec, as YAML without braces. */
void add_policy(struct world *world, const char *name, const char *spec);

struct kube_ref add_swept(const struct shoot *shoot, const char *group, const char *name);
/* With a finalizer, until stop_holding(). */
struct kube_ref add_held(const struct shoot *shoot, const char *group);
void stop_holding(struct world *world, struct kube_ref held);
/* It exists, and is not being deleted. */
bool is_untouched(struct world *world, struct kube_ref ref);

/* One string of a step in the shoot's record, such as "state"; "" if there is no such step. */
const char *step_field(const struct shoot *shoot, const char *id, const char *field);
void await_step(const struct shoot *shoot, const char *id, const char *state);
