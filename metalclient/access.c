#include "metalclient/access.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include "base/net/url.h"

bool metal_access_check(struct arena *arena, struct metal_access *access, struct error *err)
{
    const char *trimmed = text_trim(arena, access->hmac_key);
    if (!text_is_empty(trimmed) && !text_equal(trimmed, access->hmac_key))
        access->untrimmed_key = access->hmac_key;
    access->hmac_key = trimmed;
    access->hmac_type = text_or(text_trim(arena, access->hmac_type), "Metal-Admin");
    access->token = text_trim(arena, access->token);
    if (!url_base(arena, access->endpoint, &access->endpoint, err))
        return WRAP(err, "metal-api endpoint");
    if (text_is_empty(access->hmac_key) && text_is_empty(access->token))
        return FAIL(err, ERROR_INVALID, "there is neither an HMAC key nor a token for metal-api");
    if (text_is_empty(access->hmac_key) && text_has_control(access->token))
        return FAIL(err, ERROR_INVALID, "the metal-api token holds a control character");
    return strings_contain(STRINGS("Metal-View", "Metal-Edit", "Metal-Admin"), access->hmac_type) ||
           FAIL(err, ERROR_INVALID, "the HMAC type is not Metal-View, Metal-Edit or Metal-Admin");
}

bool metal_access_from_environment(struct arena *arena, struct metal_access *access,
                                   struct error *err)
{
    struct metal_access found = {.endpoint = getenv("METAL_API_URL"),
                                 .hmac_key = getenv("METAL_API_HMAC"),
                                 .hmac_type = getenv("METAL_API_HMAC_AUTH_TYPE"),
                                 .token = getenv("METAL_API_TOKEN")};
    if (text_is_empty(found.endpoint))
        return (text_is_empty(found.hmac_key) && text_is_empty(found.token)) ||
               FAIL(err, ERROR_INVALID,
                    "METAL_API_HMAC or METAL_API_TOKEN is set, but METAL_API_URL is not");
    if (!metal_access_check(arena, &found, err))
        return WRAP(err, "METAL_API_URL with METAL_API_HMAC or METAL_API_TOKEN");
    *access = found;
    return true;
}

char *metal_signature(struct arena *arena, const char *key, const char *date, const char *method,
                      const char *salt)
{
    const char *message = text_format(arena, "%s%s%s", date, method, salt);
    unsigned char mac[EVP_MAX_MD_SIZE];
    unsigned int length = 0;
    must_have(HMAC(EVP_sha256(), key, (int)strlen(key), (const unsigned char *)message,
                   strlen(message), mac, &length));
    char *hex = arena_alloc(arena, 2 * (size_t)length + 1, 1);
    for (size_t i = 0; i < length; i++)
        snprintf(hex + 2 * i, 3, "%02x", mac[i]);
    return hex;
}

static const char *random_salt(struct arena *arena)
{
    unsigned char letters[24];
    if (RAND_bytes(letters, sizeof(letters)) != 1)
        abort();
    for (size_t i = 0; i < sizeof(letters); i++)
        letters[i] = (unsigned char)('a' + letters[i] % 26);
    return text_slice(arena, (const char *)letters, sizeof(letters));
}

struct strings metal_access_headers(struct arena *arena, const struct metal_access *access,
                                    const char *method, millis now)
{
    struct strings headers = {0};
    if (text_is_empty(access->hmac_key)) {
        VECTOR_PUSH(arena, headers, text_format(arena, "Authorization: Bearer %s", access->token));
        return headers;
    }
    const char *date = time_format(arena, now), *salt = random_salt(arena);
    VECTOR_PUSH(arena, headers,
                text_format(arena, "Authorization: %s %s", access->hmac_type,
                            metal_signature(arena, access->hmac_key, date, method, salt)));
    VECTOR_PUSH(arena, headers, text_format(arena, "X-Date: %s", date));
    VECTOR_PUSH(arena, headers, text_format(arena, "X-Data-Salt: %s", salt));
    return headers;
}
