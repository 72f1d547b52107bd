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
    HOOK_WORKFLOW, /* of Argo Workflows */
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
    size_t ignored;               /* objects in the manifests that are no hooks of this phase */
    struct policy_notes warnings; /* about the hooks; they have no path */
};

/* Uses only the run's step, scope, identity and pod labels. An error starts with the field. */
MUST_CHECK bool hooks_read(struct arena *arena, const struct step_run *run, struct hooks *hooks,
                           struct error *err);

/* What a record keeps of a valid hooks step: the hooks of its phase. `memory` learns how many
 * objects were left out. */
const char *hooks_trim(struct arena *arena, const char *manifests, enum step_phase phase,
                       json *memory);
/* `manifests` itself if it holds no Secret's data. Otherwise the phase's hooks without that data;
 * such a Secret is never created. */
const char *hooks_conceal(struct arena *arena, const char *manifests, enum step_phase phase);
/* Adds the values of the Secrets in `manifests`, as written and decoded. */
void hooks_find_secrets(struct arena *arena, const char *manifests, struct strings *values);
/* For a message from a server or a log, which may quote them. */
const char *hooks_hide_secrets(struct arena *arena, struct strings values, const char *message);

/* The end of the log of a hook that failed. */
/* A clause for the failure's message. If there is no log to be had, it says why. */
const char *hook_log_clause(const struct step_run *run, enum hook_role role, const json *live);
