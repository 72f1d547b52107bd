/* What to do with an Infrastructure: a pure function of it and its shoot. */
#pragma once

#include "actuator/cluster.h"
#include "providers/gardener/objects.h"

enum decision {
    DECIDE_NOTHING,
    DECIDE_MIGRATE,
    DECIDE_LET_GO, /* the cluster lives on elsewhere: release nothing, drop the finalizer */
    DECIDE_FORCE_DELETE,
    DECIDE_DELETE,
    DECIDE_PROVISION, /* Create, Reconcile or Restore */
};

struct reconcile_policy {
    /* Reconcile each new generation, and each object once after `started`, without being asked. */
    bool ignore_operation_annotation;
    millis started;
};

enum standing gardener_standing(const struct infrastructure *infrastructure,
                                const struct shoot *shoot);
enum decision gardener_decide(const struct infrastructure *infrastructure,
                              const struct shoot *shoot, struct reconcile_policy policy);
/* What a DECIDE_PROVISION is called in the status. */
enum operation_type provision_type(const struct infrastructure *infrastructure);
