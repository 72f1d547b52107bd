#include "base/net/url.h"

#include <arpa/inet.h>
#include <string.h>

#include <curl/curl.h>

char *url_escape(struct arena *arena, const char *text)
{
    char *escaped = must_have(curl_easy_escape(NULL, text_or(text, ""), 0));
    arena_adopt(arena, escaped, curl_free);
    return escaped;
}

bool url_segment(struct arena *arena, const char *name, const char **segment, struct error *err)
{
    if (text_is_empty(name) || text_equal(name, ".") || text_equal(name, ".."))
        return FAIL(err, ERROR_INVALID, "\"%s\" is not a usable name", text_or(name, ""));
    *segment = url_escape(arena, name);
    return true;
}

char *url_authority(struct arena *arena, const char *url)
{
    const char *scheme_end = strstr(text_or(url, ""), "://");
    const char *start = scheme_end != NULL ? scheme_end + 3 : "";
    return text_slice(arena, start, strcspn(start, "/"));
}

bool url_base(struct arena *arena, const char *url, const char **base, struct error *err)
{
    char *trimmed = text_trim(arena, url);
    const char *authority = url_authority(arena, trimmed);
    if (!text_has_prefix(trimmed, "http://") && !text_has_prefix(trimmed, "https://"))
        return FAIL(err, ERROR_INVALID, "the URL does not start with http:// or https://");
    if (text_is_empty(authority) || authority[0] == ':')
        return FAIL(err, ERROR_INVALID, "the URL names no host");
    if (text_contains(authority, "@"))
        return FAIL(err, ERROR_INVALID, "the URL holds a user name or password");
    if (text_has_control(trimmed) || strpbrk(trimmed, "?# \\") != NULL)
        return FAIL(err, ERROR_INVALID, "the URL holds a query, a fragment or white space");
    for (size_t length = strlen(trimmed); trimmed[length - 1] == '/'; length--)
        trimmed[length - 1] = '\0';
    *base = trimmed;
    return true;
}

bool url_host_is_loopback(const char *authority)
{
    SCOPED_ARENA(arena);
    const char *host = text_slice(arena, authority, strcspn(authority, ":"));
    struct in_addr address;
    return text_equal(host, "localhost") || text_equal(authority, "[::1]") ||
           text_has_prefix(authority, "[::1]:") ||
           (inet_pton(AF_INET, host, &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

/* Empty unless it is an http or https URL. A user before the host stays part of it. */
static const char *host_of(struct arena *arena, const char *url)
{
    if (!text_has_prefix(url, "http://") && !text_has_prefix(url, "https://"))
        return "";
    const char *start = strstr(url, "://") + 3;
    char *host = text_slice(arena, start, strcspn(start, "/?#"));
    char *port = strrchr(host, ':');
    if (port != NULL && port[1 + strspn(port + 1, "0123456789")] == '\0')
        *port = '\0';
    return host;
}

bool url_may_follow(const char *from, const char *to)
{
    SCOPED_ARENA(arena);
    return strcasecmp(host_of(arena, from), host_of(arena, to)) == 0 &&
           (text_has_prefix(to, "https://") || !text_has_prefix(from, "https://"));
}
