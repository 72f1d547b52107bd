/* Which metal-api endpoints have stopped answering, so that one of them ties up one worker and
 * not all. Shared by every thread of a process.
 *
 * While an endpoint is silent, one visit at a time is its probe and the others are turned away.
 * Any answer ends the silence. */
#pragma once

#include "base/clock.h"

struct metal_endpoints;
struct endpoint_visit;

struct metal_endpoints *metal_endpoints_new(struct arena *arena);

/* A visit lasts as long as `arena`. NULL if the endpoint is silent and already has a probe. */
struct endpoint_visit *endpoint_visit_begin(struct metal_endpoints *endpoints, struct arena *arena,
                                            const char *url);
bool endpoint_visit_is_admitted(struct endpoint_visit *visit);
void endpoint_visit_answered(struct endpoint_visit *visit, millis now);
/* Reports a request that has waited in vain since `since`. Returns whether the visit may go on. */
bool endpoint_visit_unanswered(struct endpoint_visit *visit, millis since);
