/* What the tests of the collector share: ended teardowns, and a controller that collects often. */
#pragma once

#include "tests/support/harness.h"
#include "tests/support/record_checks.h"

#define QUICK_PASSES "--collect-interval=100ms "

/* Ready, with the collector's credentials for the world's metal-api. */
struct controller_process *start_collector(struct world *world, const char *flags);

/* An Abandoned record of cluster `id` that ended a minute ago, to change and then store. */
struct record ended_record(struct world *world, const char *id);
void store_record(struct world *world, struct record record);
/* Stores such a record, and returns an ephemeral address that the cluster left. */
const char *add_leftover(struct world *world, const char *id);
const char *claim_of(struct world *world, const char *id);
const json *stored_record(struct world *world, const char *id);
bool record_is(struct world *world, const char *id, const char *phase);

/* Returns once a whole pass has run since the call. It writes to metal-api for no cluster. */
void await_pass(struct world *world);
/* The count for one reason in an exposition, which must have it. */
long doubts_in(const char *metrics, const char *reason);
