/* What an answer other than 2xx means. Pure.
 *
 * A status alone proves nothing: metal-api answers 404 to a free that has stranded its address and
 * to an unknown route, and a gateway in front of it has a 403 and a 404 of its own. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* What a write that failed may have done. */
enum metal_effect {
    METAL_NO_EFFECT,     /* it was not sent, or was turned away at the door */
    METAL_MAY_HAVE_RUN,  /* it is over, and only a read tells how far it came */
    METAL_MAY_STILL_RUN, /* nobody saw it end */
    METAL_STRANDED,      /* the address has no row, and IPAM may still hold it */
};

struct metal_refusal {
    enum error_kind kind; /* ERROR_NOT_FOUND only if metal-api said that it has no such object */
    enum metal_effect effect;
    const char *message; /* whole and as it came, so neither short nor safe to print */
};

struct metal_refusal metal_refusal_read(struct arena *arena, const char *url, int status,
                                        const char *body, size_t length);
/* On a request that it has passed on, so that is no answer from metal-api. */
bool metal_gateway_gave_up(int status);

/* If the error says that a network's row lists a prefix that IPAM has lost, that prefix. */
const char *metal_lost_prefix(struct arena *arena, const struct error *err);
