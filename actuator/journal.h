/* Where a teardown's state is kept between attempts. A journal serves one attempt on one thread. */
#pragma once

#include "actuator/state.h"
#include "kubeclient/rest.h"

/* Holds the little that safety depends on. Writing it must not wake the controller. */
#define STATE_ANNOTATION "metal-teardown.dev/state"

struct journal {
    /* Writes only if something has changed. */
    bool (*save)(struct journal *journal, const struct context *ctx, const struct target *target,
                 const struct teardown_state *state, struct error *err);
};

/* A journal in STATE_ANNOTATION of the source object. Loads `state` from it. */
struct journal *annotation_journal_open(struct arena *arena, struct kube_client *kube,
                                        const struct kube_resource *resource, const json *object,
                                        struct teardown_state *state);
