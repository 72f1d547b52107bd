/* What a garden's Shoots say about their own deletion. Only reads; results live in the context's
 * arena. */
#pragma once

#include "inspect/roster.h"

struct shoot_report {
    const char *namespace, *name, *key, *uid;
    const char *seed, *technical_id;             /* empty until it is scheduled */
    millis deleted_at;                           /* 0 unless it is being deleted */
    const char *operation, *state, *description; /* of its last operation */
    int64_t progress;
    struct strings errors;
    bool is_elsewhere; /* its provider is not metal-stack */
};

struct shoot_reports {
    VECTOR_OF(struct shoot_report);
};

/* Whether the cluster serves Shoots. One that does not say is taken for none. */
bool is_garden(const struct context *ctx, struct kube_client *kube);
/* In `namespace`, or everywhere. Someone who may not look everywhere gets those of the context's
 * namespace, and a sentence in `unread`. */
MUST_CHECK bool shoots_list(const struct context *ctx, struct kube_client *kube,
                            const char *namespace, struct shoot_reports *shoots,
                            struct strings *unread, struct error *err);
/* `name` is NAME or NAMESPACE/NAME. ERROR_NOT_FOUND if there is none, ERROR_INVALID if several. */
MUST_CHECK bool shoots_find(const struct context *ctx, struct kube_client *kube,
                            const char *namespace, const char *name, struct shoot_report *shoot,
                            struct error *err);

/* It is being deleted, and has failed or reports an error. */
bool shoot_is_blocked(const struct shoot_report *shoot);
/* As a row of `list`. It has neither provider nor record. */
struct entry shoot_as_entry(struct arena *arena, const struct shoot_report *shoot);
