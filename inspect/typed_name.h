/* kubectl's TYPE/NAME, for the objects that stand for a cluster. TYPE is a kind, its plural or its
 * short name, in any case, and may go on with ".group" or ".version.group". Pure. */
#pragma once

#include "actuator/provider.h"

/* NAME, if TYPE spells this resource; else NULL. */
const char *name_after_type(const char *word, const struct kube_resource *resource);
/* Whether TYPE is one of those that stand for a cluster. */
bool is_typed_name(const char *word);
/* The names of the entry's objects of the type with which `word` starts, each spelled as `word` is:
 * "infra/web" for "infra/". `kind` is that of its source object. */
struct strings typed_names_of(struct arena *arena, const struct entry *entry, const char *kind,
                              const char *word);
