/* TeardownPolicy objects: which clusters they apply to, and whether they are valid. Pure. */
#pragma once

#include "policy/step.h"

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
