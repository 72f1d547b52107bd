/* A target is one cluster to tear down, free of provider detail and of credentials. */
#pragma once

#include "base/clock.h"
#include "base/text.h"

enum teardown_mode {
    MODE_DELETE,
    MODE_FORCE_DELETE, /* one short attempt; then let go, whatever is left */
    MODE_PREVIEW,      /* a live cluster, planned as if its machines were gone; never applied */
};

/* Names the Kubernetes object whose deletion is the teardown. */
struct source_ref {
    const char *api_version, *kind, *namespace, *name, *uid;
};

/* An operator's decision to leave one resource or step behind. */
struct skip {
    const char *id, *reason;
};

struct skips {
    VECTOR_OF(struct skip);
};

struct target {
    struct source_ref source;
    const char *cluster_id;
    struct strings aliases; /* further ids under which the same cluster claims */
    const char *project_id, *partition_id, *endpoint;
    struct strings node_cidrs;
    const char *node_network_id;   /* as the source object names it; empty if that is not known */
    const char *webhook_namespace; /* empty if the cluster has no webhook configurations */
    enum teardown_mode mode;
    millis deletion_began;
    bool id_is_reusable; /* a later cluster may have the same id */

    /* What the teardown must leave alone. */
    struct skips skips;
    const char *provider_hold;     /* who still has to let go; until then no network is released */
    struct strings held_addresses; /* what that provider releases itself */
    millis created_before;         /* if set, anything newer is a later cluster's */
    bool is_gone;                  /* its teardown is over, and others may have moved in since */
    bool saw_own_network;          /* then an unlabelled network with our CIDR is someone else's */
};

/* Refuses an empty id or project, which would match everything. */
MUST_CHECK bool target_check(const struct target *target, struct error *err);
/* The cluster id, then the aliases. */
struct strings target_ids(struct arena *arena, const struct target *target);
bool target_has_id(const struct target *target, const char *id, size_t length);
/* NULL unless an operator skipped `id`. */
const struct skip *target_skip(const struct target *target, const char *id);
/* "namespace/name" of the source object. */
char *target_key(struct arena *arena, const struct target *target);
