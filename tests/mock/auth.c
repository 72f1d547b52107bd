/* Who is asking, and may they? Every refusal is a 403. */
#include <string.h>

#include <openssl/hmac.h>

#include "tests/mock/model.h"

static const char *const role_names[ROLE_COUNT] = {"", "Metal-View", "Metal-Edit", "Metal-Admin"};

enum mock_role auth_role_named(const char *name)
{
    return (enum mock_role)names_index(role_names, ROLE_COUNT, name, MOCK_ROLE_NONE);
}

static bool signature_fits(const char *key, const char *message, const char *signature)
{
    static const char digits[] = "0123456789abcdef";
    unsigned char mac[EVP_MAX_MD_SIZE];
    unsigned length = 0;
    must_have(HMAC(EVP_sha256(), key, (int)strlen(key), (const unsigned char *)message,
                   strlen(message), mac, &length));
    char hex[2 * EVP_MAX_MD_SIZE + 1] = "";
    for (size_t i = 0; i < length; i++) {
        hex[2 * i] = digits[mac[i] >> 4];
        hex[2 * i + 1] = digits[mac[i] & 15];
    }
    return text_equal(hex, signature);
}

static bool check_hmac(const struct settings *settings, struct arena *arena,
                       const struct mock_request *request, enum mock_role role,
                       const char *signature, millis now, struct error *err)
{
    millis date = 0;
    if (!time_parse(text_or(request->date, ""), &date, err))
        return FAIL(err, ERROR_FORBIDDEN, "unknown timestamp in X-Date header, use RFC3339");
    now += settings->clock_ahead;
    if (now - date > (role == MOCK_ROLE_ADMIN ? SECONDS(90) : SECONDS(30)))
        return FAIL(err, ERROR_FORBIDDEN,
                    "the timestamp in your header is too old: \"%s\", please check if you have "
                    "time synchronization activated",
                    request->date);
    const char *message = text_format(arena, "%s%s%s", time_format(arena, date), request->method,
                                      text_or(request->salt, ""));
    return signature_fits(settings->keys[role], message, signature) ||
           FAIL(err, ERROR_FORBIDDEN, "Wrong HMAC found");
}

/* No credentials, or an unknown type of them, make a guest: MOCK_ROLE_NONE. */
static bool identify(const struct settings *settings, struct arena *arena,
                     const struct mock_request *request, millis now, enum mock_role *role,
                     struct error *err)
{
    const char *header = text_or(request->authorization, "");
    const char *space = strchr(header, ' ');
    *role = MOCK_ROLE_NONE;
    if (space == NULL)
        return true;
    const char *type = text_slice(arena, header, (size_t)(space - header));
    if (text_equal(type, "Bearer")) {
        const struct token *known = NULL;
        FOR_EACH (token, settings->tokens)
            if (text_equal(token->text, space + 1))
                known = token;
        if (known == NULL)
            return FAIL(err, ERROR_FORBIDDEN, "invalid token");
        *role = known->role;
        return *role != MOCK_ROLE_NONE ||
               FAIL(err, ERROR_FORBIDDEN,
                    "oidc: token is expired (Token Expiry: 2020-01-01 00:00:00 +0000 UTC)");
    }
    *role = auth_role_named(type);
    return *role == MOCK_ROLE_NONE ||
           check_hmac(settings, arena, request, *role, space + 1, now, err);
}

bool auth_admits(const struct settings *settings, struct arena *arena,
                 const struct mock_request *request, enum mock_role needed, millis now,
                 struct mock_reply *refusal)
{
    enum mock_role role = MOCK_ROLE_NONE;
    struct error err;
    if (!identify(settings, arena, request, now, &role, &err))
        *refusal = reply_error(arena, 403, "%s", err.message);
    else if (role >= needed)
        return true;
    else if (role == MOCK_ROLE_NONE)
        *refusal = reply_text(arena, 403, "\"tenant  not allowed\"");
    else
        *refusal = reply_error(arena, 403, "you are not member in one of [%s]",
                               "k8s_kaas-edit maas-all-all-edit k8s_kaas-admin maas-all-all-admin");
    return false;
}
