#include "base/format/base64.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include <openssl/evp.h>

#include "base/text.h"

bool base64_decode(struct arena *arena, const char *encoded, const char **text, struct error *err)
{
    /* EVP_DecodeBlock() takes no white space, accepts padding anywhere and counts it as data. */
    char *packed = text_copy(arena, encoded);
    size_t length = 0;
    for (const char *c = packed; *c != '\0'; c++)
        if (!isspace((unsigned char)*c))
            packed[length++] = *c;
    packed[length] = '\0';
    const size_t padding = length - strcspn(packed, "=");
    char *decoded = arena_alloc(arena, length + 1, 1);
    const bool padded_well = padding <= 2 && strspn(packed + length - padding, "=") == padding;
    if (length > INT_MAX || length % 4 != 0 || !padded_well ||
        EVP_DecodeBlock((unsigned char *)decoded, (const unsigned char *)packed, (int)length) !=
            (int)(length / 4 * 3))
        return FAIL(err, ERROR_INVALID, "not valid base64");
    const size_t size = length / 4 * 3 - padding;
    decoded[size] = '\0';
    if (strlen(decoded) != size)
        return FAIL(err, ERROR_INVALID, "holds a NUL byte");
    *text = decoded;
    return true;
}

char *base64_encode(struct arena *arena, const char *text)
{
    text = text_or(text, "");
    const size_t length = strlen(text);
    char *encoded = arena_alloc(arena, (length + 2) / 3 * 4 + 1, 1);
    EVP_EncodeBlock((unsigned char *)encoded, (const unsigned char *)text, (int)length);
    return encoded;
}
