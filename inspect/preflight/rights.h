/* Rights in Kubernetes, one verb at a time, and the RBAC rules that grant them. Pure. */
#pragma once

#include "kubeclient/rest.h"

struct right {
    const char *verb;
    const char *group, *resource; /* "deployments/scale" for a subresource */
    const char *namespace;        /* empty: in all */
    const char *name;             /* of the one object that it is used on; may be empty */
    bool is_only_for_name;        /* so a rule for it names that object */
    const char *url;              /* in place of a resource */
};

struct rights {
    VECTOR_OF(struct right);
};

/* "" for the core group. */
const char *api_group(struct arena *arena, const char *api_version);
/* To do these things to the object, or without a name to its collection. */
struct rights rights_to(struct arena *arena, struct strings verbs, struct kube_ref ref);
/* What a Role or ClusterRole grants when it is bound in `namespace`. */
struct rights rights_granted_by(struct arena *arena, const json *role, const char *namespace);
/* The spec of an access review, without its user. */
json *right_encode(struct arena *arena, const struct right *right);
/* For people, one for each resource: "get, create on jobs.batch". */
struct strings rights_describe(struct arena *arena, struct rights rights);
/* Entries for rbac.extraRules as YAML, one for each resource. */
struct strings rights_as_rules(struct arena *arena, struct rights rights);
