#include "base/format/jwt.h"

#include <string.h>

#include "base/format/base64.h"
#include "base/format/json.h"

#define LAST_SECOND 253402300799.0 /* of the year 9999 */

millis jwt_expiry(const char *token)
{
    SCOPED_ARENA(arena);
    const struct strings parts = text_split(arena, token, '.');
    if (parts.count != 3)
        return 0;
    const char *body = text_replace(arena, text_replace(arena, parts.items[1], "-", "+"), "_", "/");
    const int padding = (int)((4 - strlen(body) % 4) % 4);
    const char *text = NULL;
    json *claims = NULL;
    struct error ignored;
    if (!base64_decode(arena, text_format(arena, "%s%.*s", body, padding, "==="), &text,
                       &ignored) ||
        !json_parse(arena, text, strlen(text), &claims, &ignored))
        return 0;
    const json *expiry = json_member(claims, "exp");
    if (!cJSON_IsNumber(expiry) || expiry->valuedouble > LAST_SECOND)
        return 0;
    return expiry->valuedouble < 1 ? 1 : SECONDS(expiry->valuedouble);
}
