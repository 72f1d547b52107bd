/* Private to policy/hooks/. */
#pragma once

#include "policy/hooks/hook.h"

/* annotations.c: What the annotations of Helm, Argo CD and its Hanzo fork say about a hook. Pure.
 */

bool hook_is_for_phase(const json *object, enum step_phase phase);
MUST_CHECK bool hook_rules_read(const json *object, struct hook_rules *rules, struct error *err);
/* Adds a sentence for each delete policy that is unknown, and so has no effect. */
void hook_find_unknown_policies(struct arena *arena, const json *object, struct strings *sentences);
/* The annotations that mark a hook for this phase, for a message. */
const char *hook_marks(struct arena *arena, enum step_phase phase);

/* pasted.c: The objects in a step's manifests, hooks or not, and the Secrets among them. Pure. */

#define HOOK_CONCEALED_ANNOTATION "metal-teardown.dev/concealed"
#define HOOK_IGNORED_NOTE "ignored" /* in a step's memory */

struct pasted {
    VECTOR_OF(const json *);
};

/* A List gives its items. The objects may have flaws; see yaml_flaw(). */
MUST_CHECK bool pasted_read(struct arena *arena, const char *manifests, struct pasted *objects,
                            struct error *err);
/* Whether it is or contains a Secret with data. */
bool pasted_holds_secret(const json *object);

/* manifests.c: From a hooks step to the objects that it creates, in order. Pure. */

#define HOOK_LABEL "metal-teardown.dev/hook"
#define HOOK_OWNER_ANNOTATION "metal-teardown.dev/hook-owner"
#define HOOKS_PER_STEP 50

/* As hooks_read(), but it reports the problem in `spec`. */
bool hooks_inspect(struct place spec, const struct step_run *run, struct hooks *hooks);
/* Only a server knows whether a custom kind has namespaces, so this checks the tie again. */
MUST_CHECK bool hook_place(const struct step_run *run, struct hook *hook,
                           const struct kube_resource *resource, struct error *err);

/* The value of HOOK_LABEL. */
const char *hook_tracking_value(struct arena *arena, const char *identity);
/* "Job namespace/name" */
const char *hook_title(struct arena *arena, const struct hook *hook);

/* health.c: What a Job's or Pod's status says about it. Pure. */

/* The message continues a sentence that starts with the object: "is suspended". */
struct step_result hook_health(struct arena *arena, enum hook_role role, const json *live);
/* The name of the container whose log best explains the Pod's failure. */
const char *hook_failed_container(const json *pod);

/* What keeps a Job from running, by its pod or its FailedCreate Event. Each may be NULL, and so is
 * the result if they show nothing. */
const char *hook_obstacle_clause(struct arena *arena, const json *pod, const json *refusal);

/* log.c: What the objects below a hook say about it. */

/* As hook_health(), and of a Job that cannot start it says why. */
struct step_result hook_diagnose(const struct step_run *run, enum hook_role role, const json *live);

/* objects.c: One hook's object in the cluster, and what the step's memory notes about it.
 *
 * An object that bears another step's tracking label is never written to, and every write to an
 * existing object names its UID. All hooks here have been placed. */

struct hook_note {
    const char *uid;  /* of the object that this try created; empty before that */
    int64_t failures; /* numbers the tries */
    bool succeeded;
};

struct hook_note hook_note_read(const struct step_run *run, const struct hook *hook);
void hook_note_write(const struct step_run *run, const struct hook *hook, struct hook_note note);

/* *live is NULL if there is no object of that name. */
MUST_CHECK bool hook_find(const struct step_run *run, const struct hook *hook, const json **live,
                          struct error *err);
/* Brings about this try's object and saves its UID. *live is what hook_find() gave, and if the
 * result is STEP_IS_DONE it is now that object. */
MUST_CHECK bool hook_start(const struct step_run *run, const struct hook *hook, const json **live,
                           struct step_result *result, struct error *err);

/* Both leave alone an object that is not this step's. */
MUST_CHECK bool hook_remove(const struct step_run *run, const struct hook *hook, struct error *err);
/* Takes the tracking label off an object that is to stay, so that no later step waits for it. */
MUST_CHECK bool hook_let_go(const struct step_run *run, const struct hook *hook, struct error *err);
