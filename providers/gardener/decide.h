/* What to do with an Infrastructure: a pure function of it and its shoot. */
#pragma once

#include "providers/gardener/objects.h"

enum decision {
    DECIDE_NOTHING,
    DECIDE_LET_GO, /* the cluster lives on elsewhere: release nothing, drop the finalizer */
    DECIDE_DELETE,
};

/* Whether the object's deletion is part of a move to another seed. */
bool is_migrating(const struct infrastructure *infrastructure, const struct shoot *shoot);
enum decision decide(const struct infrastructure *infrastructure, const struct shoot *shoot);
