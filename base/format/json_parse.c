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

static const char *skip_space(const char *text, const char *end)
{
    while (text < end && (*text == ' ' || *text == '\n' || *text == '\r' || *text == '\t'))
        text++;
    return text;
}

/* Moves past the string whose opening quote is at *at. Returns what is wrong with it, or NULL. */
static const char *scan_string(const char **at, const char *end)
{
    const char *c = *at + 1;
    while (c < end && *c != '"') {
        size_t length = 1;
        *at = c;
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
    *at = c < end ? c + 1 : end;
    return c < end ? NULL : "the text is cut off";
}

/* Moves past one value, checking what cJSON lets through. Returns what is wrong, or NULL. */
static const char *scan_value(const char **at, const char *end)
{
    int depth = 0;
    while (*at < end) {
        const char c = **at;
        if (depth == 0 && (c == ',' || c == ']' || c == '}'))
            return NULL;
        if (c == '"') {
            const char *problem = scan_string(at, end);
            if (problem != NULL)
                return problem;
            continue;
        }
        if ((unsigned char)c < 0x20 && skip_space(*at, *at + 1) == *at)
            return "a control character";
        (*at)++;
        if ((c == '[' || c == '{') && ++depth > JSON_MAX_DEPTH)
            return "nested too deeply";
        if ((c == ']' || c == '}') && --depth == 0)
            return NULL;
    }
    return depth == 0 ? NULL : "the text is cut off";
}

static bool refuse(const char *text, const char *at, const char *problem, struct error *err)
{
    size_t line = 1;
    for (; text < at; text++)
        line += *text == '\n';
    return FAIL(err, ERROR_MALFORMED, "line %zu: not valid JSON: %s", line, problem);
}

static bool parse_value(struct arena *arena, const char **at, const char *end, json **value,
                        struct error *err)
{
    const char *start = *at, *stopped = *at;
    const char *problem = scan_value(at, end);
    if (problem != NULL)
        return refuse(start, *at, problem, err);
    if (skip_space(start, *at) == *at)
        return refuse(start, *at, "a value is missing", err);
    pthread_mutex_lock(&parse_lock);
    json *tree = cJSON_ParseWithLengthOpts(start, (size_t)(*at - start), &stopped, false);
    pthread_mutex_unlock(&parse_lock);
    if (tree != NULL)
        adopt(arena, tree);
    if (tree == NULL || skip_space(stopped, *at) != *at)
        return refuse(start, stopped, "unexpected text", err);
    *value = tree;
    return true;
}

bool json_parse(struct arena *arena, const char *text, size_t length, json **value,
                struct error *err)
{
    const char *at = text, *end = text + length;
    json *tree = NULL;
    if (!parse_value(arena, &at, end, &tree, err))
        return false;
    if (skip_space(at, end) != end)
        return refuse(text, skip_space(at, end), "text after the document", err);
    *value = tree;
    return true;
}

bool json_elements_open(struct json_elements *elements, const char *text, size_t length,
                        struct error *err)
{
    const char *end = text + length, *start = skip_space(text, end);
    if (start == end || *start != '[')
        return FAIL(err, ERROR_MALFORMED, "not a JSON list");
    *elements = (struct json_elements){.next = start, .end = end};
    return true;
}

/* `next` rests on the '[', ',' or ']' before the next element. */
bool json_elements_next(struct json_elements *elements, struct arena *arena, json **element,
                        struct error *err)
{
    const char *end = elements->end, *at = skip_space(elements->next + 1, end);
    const bool empty = *elements->next == '[' && at < end && *at == ']';
    *element = NULL;
    if (empty || *elements->next == ']')
        return skip_space(at + empty, end) == end ||
               FAIL(err, ERROR_MALFORMED, "not valid JSON: text after the list");
    if (!parse_value(arena, &at, end, element, err))
        return false;
    at = skip_space(at, end);
    if (at == end || (*at != ',' && *at != ']'))
        return FAIL(err, ERROR_MALFORMED, "not valid JSON: the list is cut off");
    elements->next = at;
    return true;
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
    int depth = 0;
    bool in_string = false;
    for (const char *c = json_print(arena, value); *c != '\0'; c++) {
        if (in_string || *c == '"') {
            const bool escape = *c == '\\';
            buffer_append(&out, c, escape ? 2 : 1);
            in_string = *c == '"' ? !in_string : in_string;
            c += escape;
        } else if ((*c == '{' || *c == '[') && (c[1] == '}' || c[1] == ']')) {
            buffer_append(&out, c++, 2);
        } else if (*c == '{' || *c == '[' || *c == ',') {
            depth += *c != ',';
            buffer_format(&out, "%c\n%*s", *c, depth * 2, "");
        } else if (*c == '}' || *c == ']') {
            buffer_format(&out, "\n%*s%c", --depth * 2, "", *c);
        } else {
            buffer_append(&out, *c == ':' ? ": " : c, *c == ':' ? 2 : 1);
        }
    }
    return buffer_finish(&out, arena);
}
