/* The objects that a hooks step creates, in order. Pure. */
#pragma once

#include "policy/step.h"

struct hook_rules {
    int64_t weight;
    bool runs_alone; /* Helm starts one hook at a time, and Argo CD a whole wave */
    bool replaces, deleted_on_success, deleted_on_failure;
};

enum hook_role {
    HOOK_HELPER, /* only has to exist */
    HOOK_JOB,
    HOOK_POD,
};

struct hook {
    json *object; /* ready to be created */
    const char *api_version, *kind;
    const char *namespace; /* empty if it is cluster-scoped */
    const char *name;      /* for generateName, one that the step's identity determines */
    const char *written_namespace, *written_name; /* with their variables */
    enum hook_role role;
    struct hook_rules rules;
    const struct kube_resource *resource; /* NULL until the step has asked a server */
};

struct hooks {
    VECTOR_OF(struct hook);
};

/* Uses only the run's step, scope, identity and pod labels. An error starts with the field. */
MUST_CHECK bool hooks_read(struct arena *arena, const struct step_run *run, struct hooks *hooks,
                           struct error *err);

/* The end of the log of a hook that failed. */
/* A clause for the failure's message. If there is no log to be had, it says why. */
const char *hook_log_clause(const struct step_run *run, enum hook_role role, const json *live);
