/* What this process has learnt about each metal-api endpoint. Shared by all its threads.
 *
 * An endpoint that has stopped answering, or has stopped answering one operation, must tie up one
 * worker and not all. So one visit at a time is its probe and the others are turned away, until an
 * answer comes. An endpoint that has asked for a rest gets no request until that is over.
 *
 * A free that fails can strand its address, so trouble with one holds back all the others. */
#pragma once

#include "base/clock.h"

enum metal_operation {
    METAL_IP_FIND,
    METAL_IP_GET,
    METAL_IP_UPDATE,
    METAL_IP_FREE,
    METAL_NETWORK_FIND,
    METAL_NETWORK_GET,
    METAL_NETWORK_ALLOCATE,
    METAL_NETWORK_FREE,
    METAL_MACHINE_FIND,
    METAL_MACHINE_GET,
    METAL_IP_ALLOCATE, /* only the plugin sends these two */
    METAL_PROJECT_LIST,
    METAL_OPERATION_COUNT,
};

struct metal_endpoints;
struct endpoint_visit;

struct metal_endpoints *metal_endpoints_new(struct arena *arena);

/* A visit lasts as long as `arena`. Fails if the endpoint is silent and already has a probe. */
MUST_CHECK bool endpoint_visit_begin(struct metal_endpoints *endpoints, struct arena *arena,
                                     const char *url, struct endpoint_visit **visit,
                                     struct error *err);
const char *endpoint_url(const struct endpoint_visit *visit);
bool endpoint_is_same(const struct endpoint_visit *one, const struct endpoint_visit *other);
bool endpoint_is_silent(struct endpoint_visit *visit, enum metal_operation operation);

/* Whether a request may start now. */
MUST_CHECK bool endpoint_admits(struct endpoint_visit *visit, enum metal_operation operation,
                                millis now, struct error *err);
void endpoint_answered(struct endpoint_visit *visit, enum metal_operation operation, millis now);
/* Reports a request that has waited in vain since `since`. Returns whether it may wait on. */
MUST_CHECK bool endpoint_unanswered(struct endpoint_visit *visit, millis since, struct error *err);
void endpoint_timed_out(struct endpoint_visit *visit, enum metal_operation operation, millis since);
void endpoint_rest(struct endpoint_visit *visit, millis until);

struct endpoint_frees {
    millis paused_until;
    bool have_stranded; /* the pause is for that, and not only for a free that failed */
    bool hang;          /* an address's has timed out, and none has been answered since */
    int inquiries;      /* failed frees whose effect is being looked into */
    unsigned troubles;  /* a read of IPAM proves nothing once this has changed */
};

enum free_trouble {
    TROUBLE_IPAM_UNREADABLE, /* no address is in doubt, so there is no pause */
    TROUBLE_UNEXPLAINED,     /* a free failed, and was not merely refused */
    TROUBLE_STRANDED,
};

struct endpoint_frees endpoint_frees(struct endpoint_visit *visit);
void endpoint_note_trouble(struct endpoint_visit *visit, enum free_trouble trouble, millis now);
void endpoint_begin_inquiry(struct endpoint_visit *visit);
void endpoint_end_inquiry(struct endpoint_visit *visit);
