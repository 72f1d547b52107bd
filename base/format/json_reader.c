#include "base/format/json_reader.h"

#include <string.h>

int json_reader_peek(struct json_reader *reader)
{
    for (; reader->next < reader->end; reader->next++) {
        const unsigned char c = (unsigned char)*reader->next;
        if (c != ' ' && c != '\n' && c != '\r' && c != '\t')
            return c;
    }
    return -1;
}

static const char *closing_quote(const char *quote, const char *end)
{
    while ((quote = memchr(quote + 1, '"', (size_t)(end - quote - 1))) != NULL) {
        const char *backslashes = quote;
        while (backslashes[-1] == '\\')
            backslashes--;
        if ((quote - backslashes) % 2 == 0)
            break;
    }
    return quote;
}

bool json_reader_next(struct json_reader *reader)
{
    const int c = json_reader_peek(reader);
    const char *last = c == '"' ? closing_quote(reader->next, reader->end) : reader->next;
    if (c < 0 || last == NULL)
        return false;
    reader->token = reader->next;
    reader->next = last + 1;
    reader->depth += (c == '[' || c == '{') - (c == ']' || c == '}');
    return true;
}
