/* A write gate for what an operator agreed to. It permits a write only if that was listed and the
 * lease, if any, is held. It lives in its arena, and serves one thread. */
#pragma once

#include "actuator/cluster.h"
#include "controller/leader.h"

struct consent;

/* Permits nothing yet. `leader` is NULL for writes that need no lease. */
struct consent *consent_new(struct arena *arena, struct leader *leader);
/* The item's action, if it has one; for an address, on this allocation only. */
void consent_add_item(struct consent *consent, const struct plan_item *item);
/* The step as it was shown. A sweep may delete only what its preview lists; the objects of other
 * steps are in their definition. */
void consent_add_step(struct consent *consent, const struct frozen_step *step);
/* What a teardown writes about itself: its record, Events, and the source object's status,
 * annotations and finalizer. */
void consent_add_bookkeeping(struct consent *consent, const struct cluster *cluster);

struct write_gate *consent_gate(struct consent *consent);
/* Whether it has stopped a write for not being listed. */
bool consent_was_exceeded(const struct consent *consent);
