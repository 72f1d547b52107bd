/* Text to trees and back. */
#include "base/format/json.h"

#include <ctype.h>
#include <math.h>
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

/* cJSON misreads or refuses some valid JSON, so it is given a copy with those parts respelled. An
 * opaque value is spelled as a string: this byte, then its text in hexadecimal. */
#define OPAQUE_MARK "\xC1"
#define LONGEST_NUMBER 63 /* that cJSON reads */

struct respelling {
    const char **flaw;  /* NULL refuses a string that is not valid */
    struct buffer text; /* stays empty while nothing needs respelling */
    const char *copied; /* the input before this is in `text` */
    bool has_opaque;
};

static void respell(struct respelling *copy, const char *start, const char *end, const char *with)
{
    buffer_append(&copy->text, copy->copied, (size_t)(start - copy->copied));
    buffer_add(&copy->text, with);
    copy->copied = end;
}

static void respell_as_opaque(struct respelling *copy, const char *start, const char *end,
                              const char *text, size_t length)
{
    static const char digits[] = "0123456789abcdef";
    respell(copy, start, end, "\"" OPAQUE_MARK);
    for (size_t i = 0; i < length; i++) {
        const unsigned char byte = (unsigned char)text[i];
        buffer_append(&copy->text, (const char[]){digits[byte >> 4], digits[byte & 15]}, 2);
    }
    buffer_add(&copy->text, "\"");
    copy->has_opaque = true;
}

static unsigned long read_hex(const char *digits, size_t count)
{
    char text[5] = {0};
    memcpy(text, digits, count);
    return strtoul(text, NULL, 16);
}

static void restore_opaque(json *value)
{
    for (json *child = value->child; child != NULL; child = child->next)
        restore_opaque(child);
    if (!json_is_string(value) || !text_has_prefix(value->valuestring, OPAQUE_MARK))
        return;
    char *out = value->valuestring;
    for (const char *in = out + 1; *in != '\0'; in += 2)
        *out++ = (char)read_hex(in, 2);
    *out = '\0';
    value->type = cJSON_Raw;
}

/* The code of the \u escape at `c`, or 1 if there is none. */
static unsigned long escape_at(const char *c, const char *end)
{
    return end - c >= 6 && c[0] == '\\' && c[1] == 'u' ? read_hex(c + 2, 4) : 1;
}

/* For a checked string. Half a surrogate pair reads as U+FFFD, as in Go. */
static void respell_escapes(struct respelling *copy, const char *c, const char *end)
{
    while (c < end && (c = memchr(c, '\\', (size_t)(end - c))) != NULL) {
        const unsigned long code = escape_at(c, end);
        if (code >> 10 == 0xd800 >> 10 && escape_at(c + 6, end) >> 10 == 0xdc00 >> 10)
            c += 6;
        else if (code == 0 || (code >= 0xd800 && code <= 0xdfff))
            respell(copy, c, c + 6, code == 0 ? TEXT_NUL : "\\ufffd");
        c += 2;
    }
}

static const char *scan_string(struct json_reader *reader, bool is_opaque, struct respelling *copy)
{
    const char *problem = check_string(reader->next, reader->end);
    if ((problem != NULL && copy->flaw == NULL) || !json_reader_next(reader))
        return text_or(problem, "the text is cut off");
    if (problem != NULL && *copy->flaw == NULL)
        *copy->flaw = problem;
    if (!is_opaque && problem != NULL)
        respell_as_opaque(copy, reader->token, reader->next, "null", strlen("null"));
    else if (!is_opaque)
        respell_escapes(copy, reader->token, reader->next);
    return NULL;
}

static void scan_number(struct json_reader *reader, struct respelling *copy)
{
    const char *start = reader->next;
    while (reader->next < reader->end && *reader->next != '\0' &&
           strchr("0123456789+-.eE", *reader->next) != NULL)
        reader->next++;
    if (reader->next - start <= LONGEST_NUMBER)
        return;
    SCOPED_ARENA(arena);
    char *rest = NULL;
    const double number = strtod(text_slice(arena, start, (size_t)(reader->next - start)), &rest);
    if (*rest == '\0')
        respell(copy, start, reader->next,
                isfinite(number) ? text_format(arena, "%.17g", number) : "1e999");
}

/* Moves past one value, checking what cJSON lets through. Returns what is wrong, or NULL. */
static const char *scan_value(struct json_reader *reader, struct respelling *copy)
{
    const long outside = reader->depth;
    const char *deep = NULL; /* where the opaque value that we are in began */
    for (int c; (c = json_reader_peek(reader)) >= 0;) {
        const bool closes = c == ']' || c == '}';
        if (reader->depth == outside && (closes || c == ','))
            return NULL;
        const char *problem = NULL;
        if (c < 0x20)
            problem = "a control character";
        else if (c == '"')
            problem = scan_string(reader, deep != NULL, copy);
        else if (deep == NULL && (c == '-' || isdigit(c)))
            scan_number(reader, copy);
        else
            json_reader_next(reader);
        if (problem != NULL)
            return problem;
        const bool is_deep = reader->depth - outside > JSON_MAX_DEPTH;
        if (deep == NULL && is_deep) {
            deep = reader->token;
        } else if (deep != NULL && !is_deep) {
            if (json_reader_peek(reader) == ':')
                return "unexpected text";
            respell_as_opaque(copy, deep, reader->next, deep, (size_t)(reader->token + 1 - deep));
            deep = NULL;
        }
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

static bool build_tree(struct arena *arena, const char *start, const char *end, json **value,
                       struct error *err)
{
    struct json_reader rest = {.next = start, .end = end};
    if (json_reader_peek(&rest) < 0)
        return refuse(start, end, "a value is missing", err);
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

static bool parse_value(struct arena *arena, struct json_reader *reader, json **value,
                        const char **flaw, struct error *err)
{
    const char *start = reader->next;
    struct respelling copy = {.flaw = flaw, .copied = start};
    if (flaw != NULL)
        *flaw = NULL;
    const char *problem = scan_value(reader, &copy);
    const char *end = reader->next;
    if (problem == NULL && copy.text.length > 0) {
        respell(&copy, end, end, "");
        start = buffer_text(&copy.text);
        end = start + copy.text.length;
    }
    const bool parsed = problem == NULL ? build_tree(arena, start, end, value, err)
                                        : refuse(start, end, problem, err);
    buffer_done(&copy.text);
    if (parsed && copy.has_opaque)
        restore_opaque(*value);
    return parsed;
}

bool json_parse(struct arena *arena, const char *text, size_t length, json **value,
                struct error *err)
{
    return json_salvage(arena, text, length, value, NULL, err);
}

bool json_salvage(struct arena *arena, const char *text, size_t length, json **value,
                  const char **flaw, struct error *err)
{
    struct json_reader reader = {.next = text, .end = text + length};
    json *tree = NULL;
    if (!parse_value(arena, &reader, &tree, flaw, err))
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

bool json_elements_next(struct json_reader *reader, struct arena *arena, json **element,
                        struct error *err)
{
    return json_elements_salvage(reader, arena, element, NULL, err);
}

/* Between calls, the token is the '[', ',' or ']' before the next element. */
bool json_elements_salvage(struct json_reader *reader, struct arena *arena, json **element,
                           const char **flaw, struct error *err)
{
    *element = NULL;
    if (json_reader_peek(reader) == ']' && *reader->token == '[')
        json_reader_next(reader);
    if (*reader->token == ']')
        return json_reader_peek(reader) < 0 ||
               FAIL(err, ERROR_MALFORMED, "not valid JSON: text after the list");
    if (!parse_value(arena, reader, element, flaw, err))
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
    return text_contains(text, TEXT_NUL) ? text_replace(arena, text, TEXT_NUL, "\\u0000") : text;
}

char *json_print_pretty(struct arena *arena, const json *value)
{
    SCOPED_BUFFER(out);
    const char *text = json_print(arena, value);
    struct json_reader reader = {.next = text, .end = text + strlen(text)};
    for (bool before_item = false; json_reader_next(&reader);) {
        const char c = *reader.token;
        const bool opens = c == '[' || c == '{', closes = c == ']' || c == '}';
        /* An empty list or object stays on one line, and so does an opaque value. */
        if (before_item != closes && reader.depth - opens + closes <= JSON_MAX_DEPTH)
            buffer_format(&out, "\n%*s", (int)(reader.depth - opens) * 2, "");
        buffer_append(&out, reader.token, (size_t)(reader.next - reader.token));
        buffer_add(&out, c == ':' ? " " : "");
        before_item = opens || c == ',';
    }
    return buffer_finish(&out, arena);
}
