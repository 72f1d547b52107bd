#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"

bool text_is_empty(const char *text)
{
    return text == NULL || text[0] == '\0';
}

const char *text_or(const char *text, const char *fallback)
{
    return text_is_empty(text) ? fallback : text;
}

bool text_equal(const char *left, const char *right)
{
    return strcmp(text_or(left, ""), text_or(right, "")) == 0;
}

bool text_has_prefix(const char *text, const char *prefix)
{
    return text_is_empty(prefix) || strncmp(text_or(text, ""), prefix, strlen(prefix)) == 0;
}

bool text_has_suffix(const char *text, const char *suffix)
{
    text = text_or(text, "");
    const size_t length = strlen(text), suffix_length = strlen(text_or(suffix, ""));
    return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

bool text_contains(const char *text, const char *part)
{
    return strstr(text_or(text, ""), text_or(part, "")) != NULL;
}

bool text_has_control(const char *text)
{
    for (text = text_or(text, ""); *text != '\0'; text++)
        if (iscntrl((unsigned char)*text) || text_has_prefix(text, TEXT_NUL))
            return true;
    return false;
}

bool text_is_truthy(const char *text)
{
    return strings_contain(STRINGS("1", "t", "T", "true", "TRUE", "True"), text);
}

uint64_t text_hash(uint64_t seed, const char *text)
{
    /* The terminator counts, so that ("ab", "c") and ("a", "bc") differ. */
    text = text_or(text, "");
    do
        seed = (seed ^ (unsigned char)*text) * UINT64_C(1099511628211);
    while (*text++ != '\0');
    return seed;
}

bool text_to_integer(const char *text, int64_t *number)
{
    if (text_is_empty(text) || isspace((unsigned char)text[0]))
        return false;
    char *end = NULL;
    errno = 0;
    const long long value = strtoll(text, &end, 10);
    if (errno != 0 || *end != '\0')
        return false;
    *number = value;
    return true;
}

size_t text_utf8_length(const char *text, size_t available)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (available == 0)
        return 0;
    if (bytes[0] < 0x80)
        return 1;
    const size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > available)
        return 0;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[length] || code > 0x10ffff || surrogate ? 0 : length;
}

char *text_slice(struct arena *arena, const char *start, size_t length)
{
    char *copy = arena_alloc(arena, length + 1, 1);
    if (length > 0)
        memcpy(copy, start, length);
    return copy;
}

static bool starts_character(char byte)
{
    return ((unsigned char)byte & 0xc0) != 0x80;
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (text = text_or(text, ""); *text != '\0'; text++)
        width += starts_character(*text);
    return width;
}

char *text_copy(struct arena *arena, const char *text)
{
    return text_slice(arena, text, strlen(text_or(text, "")));
}

char *text_format(struct arena *arena, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    arena_adopt(arena, must_have(length >= 0 ? text : NULL), free);
    return text;
}

char *text_trim(struct arena *arena, const char *text)
{
    text = text_or(text, "");
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    return text_slice(arena, text, length);
}

char *text_replace(struct arena *arena, const char *text, const char *part, const char *with)
{
    SCOPED_BUFFER(out);
    text = text_or(text, "");
    for (const char *hit; !text_is_empty(part) && (hit = strstr(text, part)) != NULL;) {
        buffer_append(&out, text, (size_t)(hit - text));
        buffer_add(&out, with);
        text = hit + strlen(part);
    }
    buffer_add(&out, text);
    return buffer_finish(&out, arena);
}

char *text_shorten(struct arena *arena, const char *text, size_t limit)
{
    text = text_or(text, "");
    if (strlen(text) <= limit)
        return text_copy(arena, text);
    size_t length = limit > 3 ? limit - 3 : 0;
    while (length > 0 && !starts_character(text[length]))
        length--;
    return text_format(arena, "%.*s%.*s", (int)length, text, limit < 3 ? (int)limit : 3, "...");
}

/* C0 and C1 controls, and the marks that reorder text on screen. */
static bool steers_terminal(const unsigned char *bytes, size_t length)
{
    if (length == 1)
        return iscntrl(bytes[0]) != 0;
    if (length == 2)
        return (bytes[0] == 0xc2 && bytes[1] < 0xa0) || (bytes[0] == 0xd8 && bytes[1] == 0x9c);
    return bytes[0] == 0xe2 && ((bytes[1] == 0x80 && (bytes[2] == 0x8e || bytes[2] == 0x8f)) ||
                                (bytes[1] == 0x80 && bytes[2] >= 0xaa && bytes[2] <= 0xae) ||
                                (bytes[1] == 0x81 && bytes[2] >= 0xa6 && bytes[2] <= 0xa9));
}

char *text_printable(struct arena *arena, const char *text)
{
    SCOPED_BUFFER(out);
    text = text_or(text, "");
    const char *copied = text, *end = text + strlen(text);
    while (text < end) {
        const size_t length = text_utf8_length(text, (size_t)(end - text));
        if (length > 0 && !steers_terminal((const unsigned char *)text, length)) {
            text += length;
            continue;
        }
        const bool is_nul = text_has_prefix(text, TEXT_NUL);
        buffer_append(&out, copied, (size_t)(text - copied));
        buffer_format(&out, "\\x%02x", is_nul ? 0U : (unsigned char)*text);
        text += is_nul ? strlen(TEXT_NUL) : 1;
        copied = text;
    }
    buffer_add(&out, copied);
    return buffer_finish(&out, arena);
}

struct strings text_wrap(struct arena *arena, const char *text, size_t width)
{
    struct strings lines = {0};
    text = text_or(text, "");
    do {
        const char *end = text + strcspn(text, "\n"), *space = NULL;
        size_t used = 0;
        for (const char *c = text; c < end && (used <= width || space == NULL); c++) {
            space = *c == ' ' ? c : space;
            used += starts_character(*c);
        }
        if (used > width && space != NULL)
            end = space;
        VECTOR_PUSH(arena, lines, text_slice(arena, text, (size_t)(end - text)));
        text = end + (*end != '\0');
    } while (*text != '\0');
    return lines;
}

struct strings text_split(struct arena *arena, const char *text, char separator)
{
    struct strings parts = {0};
    while (!text_is_empty(text)) {
        const char *end = text + strcspn(text, (const char[]){separator, '\0'});
        const char *part = text_trim(arena, text_slice(arena, text, (size_t)(end - text)));
        if (!text_is_empty(part))
            VECTOR_PUSH(arena, parts, part);
        text = *end != '\0' ? end + 1 : end;
    }
    return parts;
}

bool strings_contain(struct strings list, const char *text)
{
    FOR_EACH (item, list)
        if (text_equal(*item, text))
            return true;
    return false;
}

void strings_add(struct arena *arena, struct strings *list, const char *text)
{
    if (!text_is_empty(text) && !strings_contain(*list, text))
        VECTOR_PUSH(arena, *list, text);
}

struct strings strings_copy(struct arena *arena, struct strings list)
{
    struct strings copy = {0};
    FOR_EACH (item, list)
        VECTOR_PUSH(arena, copy, text_copy(arena, *item));
    return copy;
}

char *strings_join(struct arena *arena, struct strings list, const char *separator)
{
    SCOPED_BUFFER(out);
    FOR_EACH (item, list) {
        if (item != list.items)
            buffer_add(&out, separator);
        buffer_add(&out, *item);
    }
    return buffer_finish(&out, arena);
}

int names_index(const char *const *names, size_t count, const char *name, int fallback)
{
    for (size_t i = 0; i < count; i++)
        if (text_equal(names[i], name))
            return (int)i;
    return fallback;
}
