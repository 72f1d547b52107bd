#include "kubeclient/names.h"

#include <ctype.h>
#include <string.h>

#define LOWER "abcdefghijklmnopqrstuvwxyz0123456789-"
#define MIXED LOWER "ABCDEFGHIJKLMNOPQRSTUVWXYZ_."
#define MAX_WORD 63
#define MAX_DOMAIN 253

static bool is_word(const char *text, size_t length, const char *alphabet)
{
    return length > 0 && strspn(text, alphabet) >= length && isalnum((unsigned char)text[0]) &&
           isalnum((unsigned char)text[length - 1]);
}

static bool is_domain(const char *text, size_t length)
{
    for (size_t start = 0; start <= length;) {
        const char *dot = memchr(text + start, '.', length - start);
        const size_t end = dot != NULL ? (size_t)(dot - text) : length;
        if (!is_word(text + start, end - start, LOWER))
            return false;
        start = end + 1;
    }
    return length <= MAX_DOMAIN;
}

bool name_is_dns_label(const char *text)
{
    return strlen(text) <= MAX_WORD && is_word(text, strlen(text), LOWER);
}

bool name_is_dns_subdomain(const char *text)
{
    return is_domain(text, strlen(text));
}

bool name_is_label_key(const char *text)
{
    const char *slash = strchr(text, '/'), *name = slash != NULL ? slash + 1 : text;
    return (slash == NULL || is_domain(text, (size_t)(slash - text))) && *name != '\0' &&
           name_is_label_value(name);
}

bool name_is_label_value(const char *text)
{
    return *text == '\0' || (strlen(text) <= MAX_WORD && is_word(text, strlen(text), MIXED));
}
