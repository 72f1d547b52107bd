/* Gardener's Infrastructure and Cluster objects as typed structs. The structs point into the JSON
 * they were read from. */
#pragma once

#include "base/clock.h"
#include "kubeclient/object.h"

#define INFRASTRUCTURE_FINALIZER "extensions.gardener.cloud/infrastructure"
#define OPERATION_ANNOTATION "gardener.cloud/operation"
#define TIMESTAMP_ANNOTATION "gardener.cloud/timestamp"

extern const struct kube_resource gardener_infrastructures, gardener_clusters;

/* What the operation annotation asks for. */
enum request {
    REQUEST_NONE,
    REQUEST_RECONCILE,
    REQUEST_MIGRATE,
    REQUEST_RESTORE,
    REQUEST_WAIT_FOR_STATE,
};

enum operation_type {
    OPERATION_NONE,
    OPERATION_CREATE,
    OPERATION_RECONCILE,
    OPERATION_DELETE,
    OPERATION_MIGRATE,
    OPERATION_RESTORE,
};

enum operation_state {
    STATE_PROCESSING, /* also whatever else is neither of the others */
    STATE_SUCCEEDED,
    STATE_ERROR,
    STATE_FAILED,
};

struct last_operation {
    enum operation_type type;
    enum operation_state state;
    millis updated;
};

struct infrastructure {
    bool is_ours; /* of type metal, for a shoot */
    bool has_finalizer;
    bool is_abandoned; /* by an operator */
    millis deleted_at; /* 0 unless deleting */
    enum request request;
    struct last_operation last;
    bool generation_is_observed;
};

struct shoot {
    bool is_known; /* false if the Cluster could not be read; the rest is then zero */
    millis deleted_at;
    millis migration_began; /* 0 if it does not say */
    bool force_deletion;
    struct last_operation last;
};

const char *operation_type_name(enum operation_type type);
const char *operation_state_name(enum operation_state state);

struct infrastructure infrastructure_read(const json *object);
/* status.nodesCIDR, then status.networking.nodes. */
struct strings infrastructure_node_cidrs(struct arena *arena, const json *object);
/* Its status.lastErrors in one bounded line, without those that are older than `since`. */
const char *shoot_errors(struct arena *arena, const json *cluster, millis since);
/* Strict, because a mistyped field could hide a failed or migrating shoot. */
MUST_CHECK bool shoot_read(const json *cluster, struct shoot *shoot, struct error *err);
