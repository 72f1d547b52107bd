/* Every kind of provider. Nothing outside providers/ knows one by name. */
#pragma once

#include "actuator/provider.h"

struct provider_types {
    const struct provider_type *const *items;
    size_t count;
};

struct provider_types registry_all(void);
/* For a kind of source object; NULL if no provider has it. */
const struct provider_type *registry_find(const char *kind);

/* Which of a cluster's names an object bears. */
enum naming {
    NAMED_BY_SOURCE,
    NAMED_BY_NAMESPACE,
    NAMED_BY_ID,
    NAMED_BY_GARDEN,
    NAMED_BY_RECORD,
};

/* A type of object that stands for a cluster, as kubectl spells it. */
struct object_type {
    const char *group, *singular, *plural, *short_name;
    const char *source_kind; /* of the clusters that have such an object; NULL for any */
    enum naming naming;
};

struct object_types {
    const struct object_type *items;
    size_t count;
};

struct object_types registry_object_types(void);

/* One of each, neither loaded nor watching. */
struct providers registry_create_all(struct arena *arena, const struct actuator *actuator);
/* Gives the actuator those whose kinds are installed, each filled by one list. One that cannot be
 * listed is added too, so that the planner knows of the gap, and its error goes to `unread`. Fails
 * if none could be listed. */
MUST_CHECK bool registry_load(const struct context *ctx, struct actuator *actuator,
                              struct strings *unread, struct error *err);
