/* Kubernetes objects that hold a deletion up, as blockers. Providers build their diagnoses from
 * these. They only read, and results live in the context's arena. */
#pragma once

#include "actuator/provider.h"
#include "kubeclient/rest.h"

struct diagnosis {
    const struct context *ctx;
    struct kube_client *kube;
    struct blockers *blockers;
    struct strings *unread; /* a sentence for each thing that could not be read */
};

/* A kind of object that goes with a cluster. */
struct dependent_kind {
    struct kube_resource resource;
    const char *error_path; /* where its controller says what went wrong; may be NULL */
    bool is_overdue;        /* it should be gone by now, so it counts even if it is not deleting */
};

/* NULL if the object does not exist or cannot be read. */
const json *diagnosis_find(const struct diagnosis *diagnosis, struct kube_ref ref);
/* If the object is deleting or overdue: a blocker for each of its finalizers. */
void diagnose_object(const struct diagnosis *diagnosis, const struct dependent_kind *kind,
                     const json *object);
/* The same for every object of these kinds in the namespace. A kind may be not installed. */
void diagnose_kinds(const struct diagnosis *diagnosis, const struct dependent_kind *kinds,
                    size_t count, const char *namespace);
/* A blocker if the namespace is terminating. */
void diagnose_namespace(const struct diagnosis *diagnosis, const char *namespace);
