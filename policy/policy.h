/* TeardownPolicy objects: which clusters they apply to, and whether they are valid. Pure. */
#pragma once

#include "policy/step.h"

#define POLICY_MAX_STEPS 32 /* in each phase */

extern const struct kube_resource teardown_policies;

struct policy_subject {
    struct strings keys; /* each "namespace/name" that spec.cluster may name it by */
    const json *labels;  /* of the Shoot or Cluster; may be NULL */
};

/* Fails if it cannot tell, because the selector is not valid. */
MUST_CHECK bool policy_applies(const json *policy, const struct policy_subject *subject,
                               bool *applies, struct error *err);

/* Everything that is wrong with it, unknown fields included. */
struct policy_problems policy_check(struct arena *arena, const json *policy, bool shares_namespace);
/* With one cluster's values for the variables. */
struct policy_problems policy_check_for(struct arena *arena, const json *policy,
                                        const struct step_scope *scope);
/* What every one of our objects must have at its top. False if there is no spec to go on with. */
bool place_is_our_object(struct place root);
