/* Text to trees and back. */
#include "base/format/json.h"

#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"

/* Every cJSON parse writes a global error record. */
static pthread_mutex_t parse_lock = PTHREAD_MUTEX_INITIALIZER;

static void destroy_tree(void *tree)
{
    cJSON_Delete(tree);
}

static json *adopt(struct arena *arena, json *tree)
{
    arena_adopt(arena, must_have(tree), destroy_tree);
    return tree;
}

json *json_new_object(struct arena *arena)
{
    return adopt(arena, cJSON_CreateObject());
}

json *json_new_array(struct arena *arena)
{
    return adopt(arena, cJSON_CreateArray());
}

json *json_copy(struct arena *arena, const json *value)
{
    return adopt(arena, value != NULL ? cJSON_Duplicate(value, true) : cJSON_CreateNull());
}

/* What is wrong with the string that opens at `c`, or NULL. */
static const char *check_string(const char *c, const char *end)
{
    for (c++; c < end && *c != '"';) {
        size_t length = 1;
        if (*c == '\\' && end - c >= 6 && c[1] == 'u') {
            for (length = 2; length < 6; length++)
                if (!isxdigit((unsigned char)c[length]))
                    return "a bad \\u escape";
            if (memcmp(c + 2, "0000", 4) == 0)
                return "a NUL character in a string";
        } else if (*c == '\\') {
            length = end - c >= 2 ? 2 : 1;
        } else if ((unsigned char)*c < 0x20) {
            return "a control character in a string";
        } else if ((unsigned char)*c >= 0x80) {
            length = text_utf8_length(c, (size_t)(end - c));
            if (length == 0)
                return "invalid UTF-8";
        }
        c += length;
    }
    return c < end ? NULL : "the text is cut off";
}

/* Moves past one value, checking what cJSON lets through. Returns what is wrong, or NULL. */
static const char *check_value(struct json_reader *reader)
{
    const long outside = reader->depth;
    for (int c; (c = json_reader_peek(reader)) >= 0;) {
        const bool closes = c == ']' || c == '}';
        if (reader->depth == outside && (closes || c == ','))
            return NULL;
        const char *problem = c == '"' ? check_string(reader->next, reader->end) : NULL;
        if (problem != NULL || c < 0x20)
            return text_or(problem, "a control character");
        json_reader_next(reader);
        if (reader->depth - outside > JSON_MAX_DEPTH)
            return "nested too deeply";
        if (closes && reader->depth == outside)
            return NULL;
    }
    return reader->depth == outside ? NULL : "the text is cut off";
}

static bool refuse(const char *text, const char *at, const char *problem, struct error *err)
{
    size_t line = 1;
    for (; text < at; text++)
        line += *text == '\n';
    return FAIL(err, ERROR_MALFORMED, "line %zu: not valid JSON: %s", line, problem);
}

static bool parse_value(struct arena *arena, struct json_reader *reader, json **value,
                        struct error *err)
{
    const char *start = reader->next, *problem = check_value(reader);
    struct json_reader rest = {.next = start, .end = reader->next};
    if (problem != NULL || json_reader_peek(&rest) < 0)
        return refuse(start, reader->next, text_or(problem, "a value is missing"), err);
    pthread_mutex_lock(&parse_lock);
    json *tree = cJSON_ParseWithLengthOpts(start, (size_t)(rest.end - start), &rest.next, false);
    pthread_mutex_unlock(&parse_lock);
    if (tree != NULL)
        adopt(arena, tree);
    const char *stopped = rest.next;
    if (tree == NULL || json_reader_peek(&rest) >= 0)
        return refuse(start, stopped, "unexpected text", err);
    *value = tree;
    return true;
}

bool json_parse(struct arena *arena, const char *text, size_t length, json **value,
                struct error *err)
{
    struct json_reader reader = {.next = text, .end = text + length};
    json *tree = NULL;
    if (!parse_value(arena, &reader, &tree, err))
        return false;
    if (json_reader_peek(&reader) >= 0)
        return refuse(text, reader.next, "text after the document", err);
    *value = tree;
    return true;
}

bool json_elements_open(struct json_reader *reader, const char *text, size_t length,
                        struct error *err)
{
    *reader = (struct json_reader){.next = text, .end = text + length};
    return (json_reader_next(reader) && *reader->token == '[') ||
           FAIL(err, ERROR_MALFORMED, "not a JSON list");
}

/* Between calls, the token is the '[', ',' or ']' before the next element. */
bool json_elements_next(struct json_reader *reader, struct arena *arena, json **element,
                        struct error *err)
{
    *element = NULL;
    if (json_reader_peek(reader) == ']' && *reader->token == '[')
        json_reader_next(reader);
    if (*reader->token == ']')
        return json_reader_peek(reader) < 0 ||
               FAIL(err, ERROR_MALFORMED, "not valid JSON: text after the list");
    if (!parse_value(arena, reader, element, err))
        return false;
    return (json_reader_next(reader) && (*reader->token == ',' || *reader->token == ']')) ||
           FAIL(err, ERROR_MALFORMED, "not valid JSON: the list is cut off");
}

char *json_print(struct arena *arena, const json *value)
{
    if (value == NULL)
        return text_copy(arena, "null");
    char *text = must_have(cJSON_PrintUnformatted(value));
    arena_adopt(arena, text, free);
    return text;
}

char *json_print_pretty(struct arena *arena, const json *value)
{
    SCOPED_BUFFER(out);
    const char *text = json_print(arena, value);
    struct json_reader reader = {.next = text, .end = text + strlen(text)};
    for (bool before_item = false; json_reader_next(&reader);) {
        const char c = *reader.token;
        const bool opens = c == '[' || c == '{', closes = c == ']' || c == '}';
        /* An empty list or object stays on one line. */
        if (before_item != closes)
            buffer_format(&out, "\n%*s", (int)(reader.depth - opens) * 2, "");
        buffer_append(&out, reader.token, (size_t)(reader.next - reader.token));
        buffer_add(&out, c == ':' ? " " : "");
        before_item = opens || c == ',';
    }
    return buffer_finish(&out, arena);
}
