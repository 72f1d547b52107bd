/* From a hooks step to the objects that it creates, in order. Pure. */
#pragma once

#include "policy/hooks/annotations.h"

#define HOOK_LABEL "metal-teardown.dev/hook"
#define HOOK_OWNER_ANNOTATION "metal-teardown.dev/hook-owner"
#define HOOKS_PER_STEP 50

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
    const struct kube_resource *resource; /* set by hook_place() */
};

struct hooks {
    VECTOR_OF(struct hook);
};

/* Uses only the run's step, scope, identity and pod labels. An error starts with the field. */
MUST_CHECK bool hooks_read(struct arena *arena, const struct step_run *run, struct hooks *hooks,
                           struct error *err);
/* Only a server knows whether a custom kind has namespaces, so this checks the tie again. */
MUST_CHECK bool hook_place(const struct step_run *run, struct hook *hook,
                           const struct kube_resource *resource, struct error *err);

/* The value of HOOK_LABEL. */
const char *hook_tracking_value(struct arena *arena, const char *identity);
/* "Job namespace/name" */
const char *hook_title(struct arena *arena, const struct hook *hook);
