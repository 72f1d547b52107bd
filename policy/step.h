/* One step of a TeardownPolicy, and what each kind of action implements. A step runs on one thread,
 * never sleeps, and must be safe to repeat: any call may be the first after a restart. */
#pragma once

#include "kubeclient/rest.h"
#include "policy/problems.h"
#include "policy/scope.h"

/* What etcd stores of one object, unless it was set up otherwise. */
#define POLICY_MOST_BYTES ((size_t)1536 << 10)
#define POLICY_SIZE_ADVICE "paste only the hooks, with helm template --show-only"
/* In a record's definition: why the step was not valid when it was frozen. */
#define STEP_REFUSAL "refused"

enum step_phase {
    STEP_PRE_DELETE,
    STEP_POST_DELETE,
};

/* A step as written, with its variables not yet replaced. It points into its definition. */
struct step {
    const char *name;
    enum step_phase phase;
    bool continues_on_failure;
    millis timeout;
    bool in_workload;
    bool for_one_cluster; /* its policy has spec.cluster, which ties it */
    const struct step_action *action;
    const json *spec; /* the value of scaleDown, sweep or hooks */
};

struct step_run {
    const struct context *ctx;
    struct kube_client *kube; /* of the cluster that the step is in */
    const struct step *step;
    const struct step_scope *scope;
    const char *identity;   /* unique to this step of this deletion, and stable; any length */
    const json *pod_labels; /* for hooks that name no podLabels; may be NULL */

    /* The step's own small notes, an object kept in the Teardown record. It is stored after each
     * call; save() stores it at once, for a note that must be safe before the next write. */
    json *memory;
    bool (*save)(const struct step_run *run, struct error *err);
};

enum step_progress {
    STEP_IS_DONE,
    STEP_IS_WAITING, /* called again within seconds */
    STEP_HAS_FAILED, /* with onFailure Block, called again after the requeue delay */
};

struct step_result {
    enum step_progress progress;
    const char *message; /* what was done, is awaited, or went wrong; for people */
};

struct step_preview {
    struct strings lines;        /* one for each object, as "delete Kind ns/name" */
    struct write_intents writes; /* of a sweep, whose definition does not name its objects */
};

struct step_action {
    const char *name; /* its key in a step */
    /* Offline: the fields, the variables and the tie. Reports the first problem in `spec`. */
    bool (*check)(struct place spec, const struct step *step, const struct step_scope *scope);
    /* After check() has passed. False is a request that failed: one that may pass is repeated until
     * the deadline, while ERROR_INVALID, ERROR_FORBIDDEN and ERROR_REFUSED fail the step. */
    bool (*run)(const struct step_run *run, struct step_result *result, struct error *err);
    /* Removes what an unfinished run created, when the step is given up. May be NULL. */
    bool (*give_up)(const struct step_run *run, struct error *err);
    /* Only reads. Adds what run() would act on now. */
    bool (*preview)(const struct step_run *run, struct step_preview *found, struct error *err);
    /* Only reads. After a run that has succeeded: STEP_HAS_FAILED if its work has been undone,
     * STEP_IS_WAITING while that may yet happen. May be NULL. */
    bool (*recheck)(const struct step_run *run, struct step_result *result, struct error *err);
};

/* Notes in the step's memory something that does not stop it. The first few are kept. */
void step_warn(const struct step_run *run, const char *warning);
/* `message`, followed by those warnings. */
const char *step_with_warnings(const struct step_run *run, const char *message);

extern const struct step_action scale_down_action, sweep_action, hooks_action;

/* Reads a list entry of preDelete or postDelete, and has its action check it. On failure, what
 * could be read (name, onFailure, timeout) is still set. */
MUST_CHECK bool step_read(const json *definition, enum step_phase phase, bool for_one_cluster,
                          const struct step_scope *scope, struct step *step, struct error *err);
/* As step_read(), but it reports every problem that it finds. */
void step_inspect(struct place definition, enum step_phase phase, bool for_one_cluster,
                  const struct step_scope *scope, struct step *step);
/* "preDelete" or "postDelete". */
const char *step_phase_key(enum step_phase phase);
