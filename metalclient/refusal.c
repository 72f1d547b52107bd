#include "metalclient/refusal.h"

#include <string.h>

#include "base/format/json.h"
#include "base/net/http.h"

#define STRANDING "cannot release IP"

/* metal-api wraps its error object in a JSON string. NULL unless the body is JSON. */
static const json *unwrap(struct arena *arena, const char *body, size_t length)
{
    json *outer = NULL, *inner = NULL;
    struct error ignored;
    if (!json_parse(arena, body, length, &outer, &ignored))
        return NULL;
    const char *text = json_string(outer, "");
    return json_parse(arena, text, strlen(text), &inner, &ignored) ? inner : outer;
}

static bool is_metal_apis(const json *answer, int status, const char *message)
{
    if (json_is_string(answer)) /* only its tenant check answers with plain words */
        return status == 403 && text_has_prefix(message, "tenant ");
    return json_integer(answer, "statuscode") == status && !text_is_empty(message);
}

/* The row is printed in braces, and its quoted fields hold whatever users wrote there. */
static const char *without_row(struct arena *arena, const char *message)
{
    bool quoted = false;
    for (const char *at = strchr(message, '{'); at != NULL && *at != '\0'; at++) {
        if (quoted && at[0] == '\\' && at[1] != '\0')
            at++;
        else if (*at == '"')
            quoted = !quoted;
        else if (!quoted && *at == '}')
            return text_format(arena, STRANDING "%s", at + 1);
    }
    return message;
}

/* metal-api answers 403 to every authentication problem, and 404 to much that is not missing. */
static enum error_kind kind_of(int status, const char *message)
{
    if (status == 404)
        return text_has_prefix(message, "NotFound no ") ? ERROR_NOT_FOUND : ERROR_REFUSED;
    if (status != 403)
        return http_status_error_kind(status);
    if (text_contains(message, "timestamp in your header is too old"))
        return ERROR_CLOCK_SKEW;
    return text_contains(message, "you are not member in one of") ? ERROR_FORBIDDEN
                                                                  : ERROR_UNAUTHENTICATED;
}

bool metal_gateway_gave_up(int status)
{
    return status == 408 || status == 502 || status == 504;
}

static enum metal_effect effect_of(int status)
{
    if (status == 401 || status == 403 || status == 429)
        return METAL_NO_EFFECT;
    return metal_gateway_gave_up(status) ? METAL_MAY_STILL_RUN : METAL_MAY_HAVE_RUN;
}

static struct metal_refusal foreign_refusal(struct arena *arena, const char *url, int status,
                                            const char *message)
{
    const bool passing = http_status_error_kind(status) == ERROR_TRANSIENT;
    return (struct metal_refusal){
        passing ? ERROR_TRANSIENT : ERROR_MALFORMED, effect_of(status),
        text_format(arena, "refused by something other than metal-api: HTTP %d from %s%s%s", status,
                    url, text_is_empty(message) ? "" : ": ", message)};
}

struct metal_refusal metal_refusal_read(struct arena *arena, const char *url, int status,
                                        const char *body, size_t length)
{
    const json *answer = unwrap(arena, body, length);
    const char *message = json_string(answer, json_is_string(answer) ? "" : "message");
    if (!is_metal_apis(answer, status, message))
        return foreign_refusal(arena, url, status, message);
    if (text_equal(message, "404: Page Not Found"))
        return (struct metal_refusal){
            ERROR_MALFORMED, METAL_NO_EFFECT,
            text_format(arena, "metal-api has no route %s; check the base path of its URL", url)};
    struct metal_refusal refusal = {kind_of(status, message), effect_of(status), NULL};
    if (text_has_prefix(message, STRANDING)) {
        message = without_row(arena, message);
        refusal.effect = METAL_STRANDED;
    } else if (refusal.kind == ERROR_NOT_FOUND) {
        refusal.effect = METAL_NO_EFFECT;
    }
    refusal.message = text_format(arena, "metal-api answered %d: %s", status, message);
    return refusal;
}

/* Every IPAM error starts with the same words, "not found" among them. IPAM's own code follows. */
const char *metal_lost_prefix(struct arena *arena, const struct error *err)
{
    static const char marker[] = "prefix usage for cidr:";
    const char *start = strstr(err->message, marker);
    if (err->http_status != 422 || start == NULL)
        return NULL;
    start += strlen(marker);
    const size_t length = strspn(start, "0123456789abcdefABCDEF.:/");
    return length > 0 && text_has_prefix(start + length, " not found not_found:")
               ? text_slice(arena, start, length)
               : NULL;
}
