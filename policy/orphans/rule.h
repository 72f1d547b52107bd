/* A rule that ties objects to an owner by name, and the verdict on one such object. Pure.
 *
 * A rule points into the object that it was read from. */
#pragma once

#include "base/clock.h"
#include "kubeclient/rest.h"
#include "kubeclient/selector.h"

#define ORPHAN_DEFAULT_MIN_AGE MINUTES(10)

extern const struct kube_resource orphan_rules;

struct orphan_rule {
    const char *name;
    const char *api_version, *kind;
    const char *owner_api_version, *owner_kind;
    const char *namespace;       /* empty: all */
    const char *prefix, *suffix; /* of a dependent's name, around the owner's */
    struct selector labels;
    const char *field_selector;
    millis min_age;
    bool needs_service_in_owner; /* dependents are webhook configurations, owners Namespaces */
};

MUST_CHECK bool orphan_rule_read(struct arena *arena, const json *object, millis default_min_age,
                                 struct orphan_rule *rule, struct error *err);
/* NULL if the name does not fit the pattern. */
const char *orphan_rule_owner_name(struct arena *arena, const struct orphan_rule *rule,
                                   const char *name);

/* Whether an object can have the right name but lack the rule's type or labels. */
bool orphan_rule_has_legacy(struct arena *arena, const struct orphan_rule *rule);
/* The field selector without its demand for a type. */
const char *orphan_rule_legacy_fields(struct arena *arena, const struct orphan_rule *rule);
/* The labels to add so that the rule selects the object, or NULL if adding cannot do that. */
const json *orphan_rule_missing_labels(struct arena *arena, const struct orphan_rule *rule,
                                       const json *object);

struct dependent {
    const char *namespace, *name, *uid, *version, *owner_name;
    const char *referenced_uid; /* of the rule's owner, or an earlier one of its name; or empty */
    millis created;             /* 0: unknown */
    bool deleting, held_by_another, has_finalizers;
    bool legacy, lacks_labels;
};

struct dependent_owner {
    const char *uid; /* NULL: absent */
    bool deleting;
};

enum dependent_verdict {
    DEPENDENT_LEAVE,
    DEPENDENT_ADOPT,
    DEPENDENT_DELETE,
};

/* Needs only metadata, and copies what it keeps. The name must fit the pattern. */
struct dependent dependent_read(struct arena *arena, const struct orphan_rule *rule,
                                const json *object);
enum dependent_verdict dependent_judge(const struct dependent *dependent,
                                       struct dependent_owner owner, millis min_age, millis now);
/* Whether it has webhooks, and each one calls a service in that namespace. */
bool webhooks_are_served_from(const json *configuration, const char *namespace);
