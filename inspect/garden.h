/* What a garden's Shoots say about cluster ids. It knows the shoots of every seed. Only reads. */
#pragma once

#include "inspect/roster.h"

extern const struct kube_resource garden_shoots;

struct garden_shoot {
    const char *uid, *key; /* namespace/name */
    bool is_deleting;
    const char *project_id, *partition_id; /* empty unless it runs on metal-stack */
    struct strings node_cidrs;
};

struct garden {
    const char *name; /* its context, or the path of its kubeconfig */
    bool is_listed; /* whole, and not known to be the wrong garden; otherwise it proves no death */
    struct {
        VECTOR_OF(struct garden_shoot);
    } shoots;
};

/* The names are public. */
enum garden_answer {
    GARDEN_UNCHECKED,
    GARDEN_PRESENT,
    GARDEN_ABSENT,
    GARDEN_NOT_A_SHOOT_UID,
};

/* Of the kubeconfig and the context in `where`. After a failure it has the shoots that were read.
 */
MUST_CHECK bool garden_read(const struct context *ctx, const struct site_options *where,
                            struct garden *garden, struct error *err);
/* Without --garden-kubeconfig it succeeds, and every answer is GARDEN_UNCHECKED. A garden that
 * is empty, or lacks a shoot that is live in `roster`, fails like one that cannot be listed. */
MUST_CHECK bool garden_list(const struct site *site, struct roster roster, struct garden *garden,
                            struct error *err);
enum garden_answer garden_ask(const struct garden *garden, const char *cluster_id);
bool is_shoot_uid(const char *id);
const char *garden_answer_name(enum garden_answer answer);
