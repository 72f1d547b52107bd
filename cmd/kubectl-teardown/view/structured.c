/* JSON and YAML output. Both spell what could steer a terminal as an escape, so a reader gets the
 * original text back and a terminal never sees it. */
#include <ctype.h>
#include <string.h>

#include "base/buffer.h"
#include "cmd/kubectl-teardown/view/output.h"

#define REPLACEMENT_CHARACTER 0xfffdU
#define YAML_INDENT 2

static unsigned code_point(const char *text, size_t length)
{
    unsigned point = (unsigned char)text[0] & (length == 1 ? 0x7fU : 0x7fU >> length);
    for (size_t i = 1; i < length; i++)
        point = point << 6 | ((unsigned char)text[i] & 0x3fU);
    return point;
}

static bool needs_escape(const char *text, size_t length)
{
    const unsigned point = code_point(text, length);
    if (point < 0x80)
        return point == 0x7f;
    /* YAML reads these as line breaks or a byte order mark, or refuses them. */
    if (point == 0x2028 || point == 0x2029 || point == 0xfeff || point == 0xfffe || point == 0xffff)
        return true;
    SCOPED_ARENA(arena);
    const char *character = text_slice(arena, text, length);
    return point <= 0xffff && !text_equal(text_printable(arena, character), character);
}

/* `text` is JSON, in which only ASCII's control characters are escaped already. */
static void add_json(struct buffer *out, const char *text)
{
    for (const char *end = text + strlen(text); text < end;) {
        const size_t length = text_utf8_length(text, (size_t)(end - text));
        if (length == 0)
            buffer_format(out, "\\u%04x", REPLACEMENT_CHARACTER);
        else if (needs_escape(text, length))
            buffer_format(out, "\\u%04x", code_point(text, length));
        else
            buffer_append(out, text, length);
        text += length == 0 ? 1 : length;
    }
}

/* Errs towards quotes: what starts with a letter can only be mistaken for a boolean or null. */
static bool may_be_plain(const char *text)
{
    static const char *const keywords[] = {"y",  "n",   "yes",  "no",   "true",
                                           "on", "off", "null", "false"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (strcasecmp(text, keywords[i]) == 0)
            return false;
    for (const char *next = text; *next != '\0'; next++)
        if (!isalnum((unsigned char)*next) && strchr(" _-./=,;()", *next) == NULL)
            return false;
    return isalpha((unsigned char)text[0]) && !text_has_suffix(text, " ");
}

/* A JSON string is also a double-quoted YAML string. */
static void add_yaml_string(struct buffer *out, const char *text)
{
    if (may_be_plain(text)) {
        buffer_add(out, text);
        return;
    }
    SCOPED_ARENA(arena);
    json *holder = json_new_array(arena);
    json_append_string(holder, text);
    add_json(out, json_print(arena, json_first(holder)));
}

static bool has_children(const json *value)
{
    return (json_is_object(value) || json_is_array(value)) && json_first(value) != NULL;
}

/* The first line's indentation has been written. */
static void add_yaml(struct buffer *out, const json *value, int indent)
{
    if (!has_children(value)) {
        SCOPED_ARENA(arena);
        if (json_is_string(value))
            add_yaml_string(out, json_string(value, ""));
        else
            buffer_add(out, json_print(arena, value));
        buffer_add(out, "\n");
        return;
    }
    JSON_EACH (child, value) {
        int inner = indent + YAML_INDENT;
        if (child != json_first(value))
            buffer_format(out, "%*s", indent, "");
        if (json_is_array(value)) {
            buffer_add(out, "- ");
        } else {
            add_yaml_string(out, json_name(child));
            inner = json_is_array(child) ? indent : inner;
            if (has_children(child))
                buffer_format(out, ":\n%*s", inner, "");
            else
                buffer_add(out, ": ");
        }
        add_yaml(out, child, inner);
    }
}

bool print_structured(enum output_format format, const json *value)
{
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(out);
    if (format == OUTPUT_YAML)
        add_yaml(&out, value, 0);
    else if (format == OUTPUT_JSON)
        add_json(&out, json_print_pretty(arena, value));
    else
        return false;
    fputs(buffer_text(&out), stdout);
    if (!text_has_suffix(buffer_text(&out), "\n"))
        fputc('\n', stdout);
    return true;
}

void print_structured_item(enum output_format format, size_t count, const json *item)
{
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(out);
    if (format == OUTPUT_YAML) {
        buffer_add(&out, count == 0 ? "items:\n- " : "- ");
        add_yaml(&out, item, YAML_INDENT);
    } else {
        const char *text = text_trim(arena, json_print_pretty(arena, item));
        buffer_add(&out, count == 0 ? "{\n  \"items\": [\n    " : ",\n    ");
        add_json(&out, text_replace(arena, text, "\n", "\n    "));
    }
    fputs(buffer_text(&out), stdout);
}

void print_structured_rest(enum output_format format, size_t count, const json *rest)
{
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(out);
    if (format == OUTPUT_YAML) {
        buffer_add(&out, count == 0 ? "items: []\n" : "");
        add_yaml(&out, rest, 0);
    } else {
        buffer_add(&out, count == 0 ? "{\n  \"items\": [],\n  " : "\n  ],\n  ");
        add_json(&out, text_trim(arena, json_print_pretty(arena, rest) + strlen("{")));
        buffer_add(&out, "\n");
    }
    fputs(buffer_text(&out), stdout);
}
