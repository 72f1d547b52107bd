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

/* One of each, neither loaded nor watching. */
struct providers registry_create_all(struct arena *arena, const struct actuator *actuator);
/* Gives the actuator those whose kinds are installed, each filled by one list. One that cannot be
 * listed is added too, so that the planner knows of the gap, and its error goes to `unread`. Fails
 * if none could be listed. */
MUST_CHECK bool registry_load(const struct context *ctx, struct actuator *actuator,
                              struct strings *unread, struct error *err);
