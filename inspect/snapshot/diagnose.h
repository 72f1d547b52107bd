/* What can hold up the deletion of any provider's source object. Private to snapshot.c. */
#pragma once

#include "inspect/snapshot/snapshot.h"

/* Adds to the snapshot's blockers and unread. Stores nothing on the server. */
void diagnose_cluster(const struct site *site, struct provider *provider,
                      const struct cluster *cluster, struct snapshot *snapshot);
