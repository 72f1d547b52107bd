/* A provider whose source objects, in a fake store, state outright what they mean. The spec is a
 * target as in a record. The status may have clusterDeleted, moving, paused, failed and
 * providerHold. ABANDON_ANNOTATION forces the teardown. */
#pragma once

#include "actuator/provider.h"
#include "tests/support/fake_kube.h"

#define FAKE_FINALIZER "fake.invalid/teardown"
#define FAKE_NAMESPACE "fakes"
#define FAKE_REF(name) KUBE_REF(&fake_sources, FAKE_NAMESPACE, name)

extern const struct kube_resource fake_sources;

/* With the actuator of a process that has only this provider. */
struct fake_provider {
    struct provider provider;
    struct actuator actuator;
    bool is_unsynced;             /* its cache is empty, and says that it is not current */
    struct strings used_networks; /* the ids of those that another cluster needs */
    struct strings milestones;    /* as published: "begun", "waiting" and so on */

    /* Private. */
    struct arena *arena;
    struct fake_kube *kube;
    struct strings names;
    struct roster cache;
};

void fake_provider_init(struct fake_provider *fake, struct arena *arena, struct fake_kube *kube,
                        struct metal_access access);
/* Forgets what a process keeps in memory between attempts. */
void fake_provider_restart(struct fake_provider *fake);
/* Creates the source object of a live cluster, with our finalizer, and returns how records name it.
 */
struct source_ref fake_provider_add(struct fake_provider *fake, const char *name,
                                    const struct target *target, millis now);
/* Merges JSON that is written with ' for " into a source object. */
void fake_provider_patch(struct fake_provider *fake, const char *name, const char *patch);
/* The cache shows the store as of the last call of this, or of fake_provider_add(). */
void fake_provider_sync(struct fake_provider *fake);
