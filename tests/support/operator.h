/* What the tests of the plugin's writing verbs share: the controller's lease, and records. */
#pragma once

#include "tests/support/controller_process.h"
#include "tests/support/shoot.h"

/* Flags for a controller that renews its lease often. */
#define ELECTED "--leader-election=true --leader-election-retry-period=200ms --requeue-after=1h"

/* The Lease as a controller that is no longer running left it. An empty holder stepped down. */
void leave_lease(struct world *world, const char *holder, int seconds);
const char *lease_holder(struct world *world);

/* A deleted shoot, and a free lease. */
struct shoot *unattended_deletion(struct world *world, const char *name);

/* NULL if the shoot has no Teardown. */
const json *find_shoot_record(const struct shoot *shoot);
/* One string of it, such as "status.phase". */
const char *record_field(const struct shoot *shoot, const char *path);
