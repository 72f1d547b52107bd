/* The release's snapshot of a shoot that is being deleted, to edit into other cases. */
#pragma once

#include "base/format/json.h"

#define SAVED_KEY "shoot--test--open/open"
#define SAVED_ID "c1a55e5d-0000-4000-8000-000000000001"
#define SAVED_NETWORK "nodes-of-open"
#define SAVED_HOLDER "10.1.0.2" /* static and in that network, as its record says too */

json *saved_snapshot(struct arena *arena);
/* Without its record, its step and that address, so that nothing blocks it. */
json *unblocked_snapshot(struct arena *arena);
/* Sets `path` to a value written as YAML. */
void snapshot_edit(struct arena *arena, json *snapshot, const char *path, const char *yaml);
