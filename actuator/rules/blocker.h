/* Why a teardown waits. Status, metrics and the CLI only render these. */
#pragma once

#include "base/clock.h"
#include "base/text.h"

/* The names are public: they appear in records, metrics and JSON output. */
enum cause {
    CAUSE_MACHINE_ALLOCATED,
    CAUSE_STATIC_ADDRESS,  /* in a network that is to be released, like the next five */
    CAUSE_FOREIGN_ADDRESS, /* another cluster's, another project's, or nobody's */
    CAUSE_KEPT_ADDRESS,    /* has the keep mark, or was skipped */
    CAUSE_MACHINE_ADDRESS, /* of a machine that is not the cluster's */
    CAUSE_STALE_MACHINE_ADDRESS,
    CAUSE_STRANDED_ADDRESS,
    CAUSE_HALF_FREED_NETWORK,
    CAUSE_PROVIDER_HOLD,
    CAUSE_KEY_REFUSED,
    CAUSE_ROLE_TOO_WEAK,
    CAUSE_CLOCK_SKEW,
    CAUSE_METAL_UNREACHABLE,
    CAUSE_METAL_ERROR,
    CAUSE_FREES_PAUSED,
    CAUSE_NO_PROGRESS,
    CAUSE_INVALID_CONFIG,
    CAUSE_MISSING_CREDENTIALS,
    CAUSE_MISSING_CLUSTER,
    CAUSE_UNKNOWN_PARTITION,
    CAUSE_SHOOT_FAILED,
    CAUSE_PAUSED,
    CAUSE_STEP_RUNNING,
    CAUSE_STEP_FAILED,
    CAUSE_MISSING_RIGHT,
    CAUSE_KUBERNETES_ERROR,
    CAUSE_AMBIGUOUS_ID, /* a cluster elsewhere may have the same id */
    CAUSE_INTERRUPTED,  /* by shutdown or a write gate; never reported as a failure */
    /* Only the plugin finds these: they hold a deletion up before or after our part. */
    CAUSE_NO_OWN_CREDENTIALS, /* the operator's, which says nothing about the controller */
    CAUSE_MIGRATING,
    CAUSE_OBJECT_REMAINS, /* a Worker, a firewall or the like */
    CAUSE_NAMESPACE_TERMINATING,
    CAUSE_FOREIGN_FINALIZER,
    CAUSE_ADMISSION_REFUSED,
    CAUSE_NO_CONTROLLER,
    CAUSE_RIVAL_CONTROLLER, /* it is in charge, and fails or does nothing */
    CAUSE_TEMPLATE_GONE,    /* this and the next four stop the provider that runs beside us */
    CAUSE_FIREWALL_REF_UNSET,
    CAUSE_OWNER_GONE,
    CAUSE_UNPAUSE_MISSED,
    CAUSE_NETWORK_IN_USE,
    CAUSE_STOCK_IN_CHARGE,
    CAUSE_FINALIZER_STRIPPED,
    CAUSE_COUNT,
};

/* What the resource and the holder of a blocker are. */
enum cause_topic {
    ABOUT_OBJECT,
    ABOUT_MACHINE,
    ABOUT_ADDRESS,
    ABOUT_IPAM,
    ABOUT_NETWORK,
    ABOUT_REQUEST, /* one request to metal-api */
    ABOUT_ACCESS,  /* every request, so which one met it is no news */
    ABOUT_PARTITION,
    ABOUT_SHOOT,
    ABOUT_FINALIZER,
    ABOUT_WEBHOOK,
    ABOUT_CONTROLLER,
};

/* When a look that writes nothing, and no longer meets a recorded blocker, proves that it is over.
 */
enum cause_end {
    OVER_ALWAYS,
    OVER_IF_READ,       /* metal-api could be asked */
    OVER_IF_PLANNED,    /* the plan is complete, as for the next three */
    OVER_IF_ALL_READ,   /* else the look may have used the operator's own credentials */
    OVER_IF_DONE,       /* nothing is left to do to its resource */
    OVER_IF_NAMED_DONE, /* and it names one: the controller has its own clock, route and role */
    OVER_NEVER,
};

struct blocker {
    enum cause cause;
    const char *resource; /* what cannot go; may be empty */
    const char *holder;   /* what stands in its way; may be empty */
    const char *message;  /* a whole explanation, naming both */
    millis since;         /* when a teardown first met it; 0 if none has */
};

struct blockers {
    VECTOR_OF(struct blocker);
};

const char *cause_name(enum cause cause);
/* An unknown name reads as CAUSE_METAL_ERROR. */
enum cause cause_from_name(const char *name);
/* Whether it can clear with nobody acting. */
bool cause_may_pass(enum cause cause);
/* Whether its resource and holder are ids that `skip` takes, and not a Secret or the like. */
bool cause_can_be_skipped(enum cause cause);
/* Whether the provider beside us cannot finish until someone mends it. */
bool cause_stops_provider(enum cause cause);
/* Whether it only says how things stand, and holds nothing up. */
bool cause_is_notice(enum cause cause);
enum cause_topic cause_topic(enum cause cause);
enum cause_end cause_end(enum cause cause);

struct blocker blocker_from_error(struct arena *arena, enum cause cause, const char *resource,
                                  const struct error *err);
struct blocker blocker_from_metal_error(struct arena *arena, const char *resource,
                                        const struct error *err);
struct blocker blocker_from_kube_error(struct arena *arena, const char *resource,
                                       const struct error *err);

bool blockers_have(struct blockers blockers, enum cause cause);
/* Gives each of `current` the `since` of its match in `earlier`, or else `now` if it has none. */
void blockers_date(struct blockers current, struct blockers earlier, millis now);
/* The messages in one bounded line. */
char *blockers_summary(struct arena *arena, struct blockers blockers);
