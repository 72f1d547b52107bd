/* Where a metal-api is, and how requests to it are signed. */
#pragma once

#include "base/clock.h"
#include "base/text.h"

struct metal_access {
    const char *endpoint;      /* with its base path */
    const char *hmac_key;      /* wins over the token */
    const char *untrimmed_key; /* if it differs: stock signs with that, so metal-api may want it */
    const char *hmac_type;     /* empty: Metal-Admin */
    const char *token;
    const char *ca_file, *ca_pem; /* empty: system roots */
    millis timeout;               /* of each request */
};

/* Trims the credentials, normalises the endpoint, and refuses what cannot work. */
MUST_CHECK bool metal_access_check(struct arena *arena, struct metal_access *access,
                                   struct error *err);
/* From METAL_API_URL with METAL_API_HMAC and METAL_API_HMAC_AUTH_TYPE, or METAL_API_TOKEN. If none
 * is set the endpoint stays empty; half a set is an error. */
MUST_CHECK bool metal_access_from_environment(struct arena *arena, struct metal_access *access,
                                              struct error *err);
/* The headers that authenticate one request. */
struct strings metal_access_headers(struct arena *arena, const struct metal_access *access,
                                    const char *method, millis now);
/* Lower-case hex of HMAC-SHA256 over date, method and salt. */
char *metal_signature(struct arena *arena, const char *key, const char *date, const char *method,
                      const char *salt);
