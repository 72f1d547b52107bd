/* A cluster as its provider resolved it: the target, and what is needed to act on it. */
#pragma once

#include "actuator/record/store.h"
#include "metalclient/access.h"
#include "policy/policy.h"
#include "policy/workload.h"

/* An operator's last resort on a deleting source object: force the teardown. The value says why. */
#define ABANDON_ANNOTATION "metal-teardown.dev/abandon"
/* A new value starts an attempt, as any change does. One that ends blocked records the value. */
#define RETRY_ANNOTATION "metal-teardown.dev/retry"

/* Where a cluster is in its life. The names are public: they appear in JSON output. */
enum standing {
    STANDING_LIVE,
    STANDING_MOVING,   /* it lives on elsewhere, whatever is deleted here */
    STANDING_AWAITED,  /* it is being deleted, but its source object is not yet */
    STANDING_DELETING, /* our turn */
    STANDING_RELEASED, /* our finalizer is gone, and something of the cluster is still here */
};

/* Live or moving. */
bool standing_is_live(enum standing standing);
const char *standing_name(enum standing standing);
enum standing standing_from_name(const char *name);

/* What the driver is to do about a cluster now. */
enum course {
    COURSE_LEAVE,
    COURSE_HOLD,      /* it is being deleted, and its `holds` forbid acting */
    COURSE_RUN_AHEAD, /* the pre-delete steps, before our turn */
    COURSE_TEAR_DOWN,
    COURSE_LET_GO, /* it is moving: release nothing, and drop the finalizer */
};

/* Whether the workload cluster's API may still be there. */
enum workload_prospect {
    WORKLOAD_GOES_FIRST,   /* only until the source object is deleted */
    WORKLOAD_HAS_MACHINES, /* yes, even if it does not answer just now */
    WORKLOAD_IF_IT_ANSWERS,
};

struct cluster {
    struct source source;
    const char *force_reason; /* if the target's mode is MODE_FORCE_DELETE */
    const char *last_error;   /* what the source object says about the last failed attempt */
    const char *not_ours;     /* what the object is, if it is none of this provider's business */

    enum standing standing;
    enum course course;
    bool move_voids_records; /* it is moving, and may have looked deleted before */
    bool cluster_is_deleted; /* the cluster itself, not just its source object */
    bool was_stripped;     /* Kubernetes shows that the finalizer went before any teardown ended */
    struct blockers holds; /* why the controller leaves it alone for now, such as a failed shoot */

    /* For policy steps. */
    struct policy_subject for_policies;
    struct step_scope scope;
    struct workload_secret workload;
    enum workload_prospect workload_prospect;
    const json *pod_labels; /* what a hook's pod needs here to reach DNS and the API; may be NULL */

    struct target target;        /* as much of it as could be resolved */
    struct metal_access access;  /* endpoint and credentials */
    bool lacks_only_credentials; /* the target is complete, and the one blocker is about its Secret
                                  */
    struct blockers blockers;    /* why the target or the access is incomplete */
};

/* As store_open(), and notes in `state` what the cluster's standing proves. */
MUST_CHECK bool cluster_open_store(const struct context *ctx, struct kube_client *kube,
                                   struct cluster *cluster, struct record_status *state,
                                   struct store **store, struct error *err);
