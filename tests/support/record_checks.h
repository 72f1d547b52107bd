/* A shoot's Teardown record. */
#pragma once

#include "actuator/record/record.h"
#include "tests/support/shoot.h"

size_t record_count(struct world *world);
/* The newest record of the source object with this namespace and name, or NULL. */
const json *find_record(struct world *world, const char *namespace, const char *name);
/* Waits until the shoot's record has this phase, and returns it. */
const json *await_record(const struct shoot *shoot, const char *phase);
/* "action reason outcome" of one resource, or "". */
const char *recorded_resource(struct world *world, const json *record, const char *id);
