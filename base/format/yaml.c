/* A node's line is kept in cJSON's `valueint`, a deprecated shadow of `valuedouble` that no reader
 * in base/format/json.h uses. That costs no memory and survives copying. Likewise, a string's
 * `valuedouble` is 1 if it was written without quotes. */
#include "base/format/yaml.h"
#include "base/buffer.h"
#include "base/format/base64.h"

#include <stdlib.h>
#include <string.h>

#include <yaml.h>

#define BINARY_TAG "tag:yaml.org,2002:binary"
#define MAX_ANCHORS 1000 /* in one document; they are searched one by one */

struct anchor {
    const char *name;
    const json *node;
};

struct reader {
    struct yaml_source source;
    struct arena *arena, *scratch;
    yaml_parser_t parser;
    yaml_event_t event; /* the current one */
    struct {
        VECTOR_OF(struct anchor);
    } anchors;
    size_t nodes, bytes; /* made so far */
    bool first_only;
    struct error *err;
};

/* Where a new node goes. It is attached before it is filled, so a failure leaks nothing. */
struct place {
    json *parent; /* NULL for a root */
    const char *key;
    int line, depth;
};

static bool read_node(struct reader *reader, struct place place, json **node);

static bool keeps_strings(const struct reader *reader)
{
    return reader->source.scalars == YAML_AS_STRINGS || reader->source.scalars == YAML_LAST_WINS;
}

static int event_line(const struct reader *reader)
{
    return (int)reader->event.start_mark.line + 1;
}

static bool refuse(const struct reader *reader, int line, const char *cause)
{
    error_set(reader->err, ERROR_INVALID, "%s", cause);
    reader->err->line = line;
    return reader->source.file != NULL && WRAP(reader->err, "%s:%d", reader->source.file, line);
}

static bool refuse_syntax(const struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    const char *cause = text_or(parser->problem, "not valid YAML");
    int line = (int)parser->problem_mark.line + 1;
    if (parser->error == YAML_READER_ERROR) {
        /* Encoding errors come with an offset only. */
        line = 1;
        for (size_t i = 0; i < parser->problem_offset && reader->source.text[i] != '\0'; i++)
            line += reader->source.text[i] == '\n';
    } else if (parser->error == YAML_SCANNER_ERROR && *parser->buffer.pointer == '\t') {
        cause = "found a tab where YAML needs spaces";
    } else if (parser->context != NULL) {
        cause = text_format(reader->scratch, "%s %s that starts on line %zu", cause,
                            parser->context, parser->context_mark.line + 1);
    }
    return refuse(reader, line, cause);
}

static bool advance(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) || refuse_syntax(reader);
}

static void destroy_root(void *root)
{
    cJSON_Delete(root);
}

static bool attach(struct reader *reader, struct place place, json *node)
{
    node->valueint = place.line;
    if (place.parent == NULL)
        arena_adopt(reader->arena, node, destroy_root);
    else if (place.key == NULL)
        cJSON_AddItemToArray(place.parent, node);
    else if (!cJSON_AddItemToObject(place.parent, place.key, node))
        abort();

    reader->nodes++;
    reader->bytes += strlen(text_or(place.key, "")) + strlen(text_or(node->valuestring, ""));
    if (place.depth > YAML_MAX_DEPTH)
        return refuse(reader, event_line(reader),
                      text_format(reader->scratch, "nested more than %d deep", YAML_MAX_DEPTH));
    if (reader->nodes > YAML_MAX_NODES || reader->bytes > YAML_MAX_BYTES)
        return refuse(reader, event_line(reader),
                      text_format(reader->scratch,
                                  "more than %d values or %zu MiB, with aliases expanded",
                                  YAML_MAX_NODES, YAML_MAX_BYTES >> 20));
    return true;
}

/* A flaw is a raw node that holds its cause, so an alias takes it along. */
static bool add_flaw(struct reader *reader, struct place place, int line, const char *cause,
                     json **node)
{
    if (reader->source.scalars != YAML_TOLERANT)
        return refuse(reader, line, cause);
    *node = must_have(cJSON_CreateRaw(cause));
    place.line = line;
    return attach(reader, place, *node);
}

static bool add_flaw_inside(struct reader *reader, json *container, int line, const char *cause)
{
    json *flaw = NULL;
    const struct place place = {.parent = container, .key = json_is_object(container) ? "" : NULL};
    return add_flaw(reader, place, line, cause, &flaw);
}

static bool copy_node(struct reader *reader, struct place place, const json *original, json **node);

static bool copy_children(struct reader *reader, json *parent, int depth, const json *original)
{
    JSON_EACH (child, original) {
        struct place place = {parent, json_is_object(parent) ? json_name(child) : NULL,
                              yaml_line(child), depth + 1};
        json *copy = NULL;
        if (!copy_node(reader, place, child, &copy))
            return false;
    }
    return true;
}

/* Node by node, so that the limits stop an expansion early. */
static bool copy_node(struct reader *reader, struct place place, const json *original, json **node)
{
    *node = must_have(cJSON_Duplicate(original, false));
    cJSON_free((*node)->string);
    (*node)->string = NULL;
    return attach(reader, place, *node) && copy_children(reader, *node, place.depth, original);
}

static bool read_alias(struct reader *reader, struct place place, json **node)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    for (size_t i = reader->anchors.count; i > 0; i--)
        if (text_equal(reader->anchors.items[i - 1].name, name))
            return copy_node(reader, place, reader->anchors.items[i - 1].node, node);
    return add_flaw(
        reader, place, event_line(reader),
        "this alias names no earlier, complete anchor; quote a value that starts with *", node);
}

/* Data may hold a NUL, as JSON may. In a setting such as a path or a token it is a mistake. */
static bool scalar_text(const struct reader *reader, const char **text)
{
    *text = (const char *)reader->event.data.scalar.value;
    const size_t length = reader->event.data.scalar.length;
    if (strlen(*text) == length)
        return true;
    if (keeps_strings(reader))
        return refuse(reader, event_line(reader), "a string holds a NUL character");
    SCOPED_BUFFER(whole);
    for (size_t at = 0; at <= length; at += strlen(*text + at) + 1)
        buffer_format(&whole, "%s%s", at > 0 ? TEXT_NUL : "", *text + at);
    *text = buffer_finish(&whole, reader->scratch);
    return true;
}

static bool read_scalar(struct reader *reader, struct place place, json **node)
{
    const char *text = NULL;
    if (!scalar_text(reader, &text))
        return false;
    const char *tag = (const char *)reader->event.data.scalar.tag;
    /* Python writes a setting that it holds as bytes this way. */
    if (keeps_strings(reader) && text_equal(tag, BINARY_TAG)) {
        if (!base64_decode(reader->scratch, text, &text, reader->err))
            return refuse(reader, event_line(reader), "!!binary must be text in base64");
        tag = YAML_STR_TAG;
    }
    bool typed =
        tag == NULL ? reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE
                    : strings_contain(
                          STRINGS(YAML_NULL_TAG, YAML_BOOL_TAG, YAML_INT_TAG, YAML_FLOAT_TAG), tag);
    if (tag != NULL && !typed &&
        !strings_contain(STRINGS(YAML_STR_TAG, YAML_TIMESTAMP_TAG, "!"), tag))
        return add_flaw(reader, place, event_line(reader),
                        "this tag is not supported; quote a value that starts with !", node);

    if (typed && (!keeps_strings(reader) || yaml_plain_is_null(text)))
        *node = yaml_plain_value(text);
    else
        *node = must_have(cJSON_CreateString(text));
    if (*node == NULL)
        return add_flaw(reader, place, event_line(reader),
                        "JSON cannot hold this number exactly; quote it", node);
    if (keeps_strings(reader))
        (*node)->valuedouble = typed;
    return attach(reader, place, *node);
}

static bool check_tag(struct reader *reader, json *container, const yaml_char_t *tag,
                      const char *expected)
{
    return tag == NULL || text_equal((const char *)tag, expected) ||
           add_flaw_inside(reader, container, event_line(reader), "this tag is not supported");
}

static bool read_sequence(struct reader *reader, struct place place, json **node)
{
    *node = must_have(cJSON_CreateArray());
    if (!attach(reader, place, *node) ||
        !check_tag(reader, *node, reader->event.data.sequence_start.tag, YAML_SEQ_TAG))
        return false;
    while (advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        json *item = NULL;
        if (!read_node(reader, (struct place){*node, NULL, event_line(reader), place.depth + 1},
                       &item))
            return false;
    }
    return false;
}

struct member {
    json *node;
    size_t position;
};

static int compare_members(const void *left_member, const void *right_member)
{
    const struct member *left = left_member, *right = right_member;
    int order = strcmp(left->node->string, right->node->string);
    return order != 0 ? order
                      : (left->position > right->position) - (left->position < right->position);
}

static bool supersede(struct reader *reader, json *mapping, json **kept, json *repeated)
{
    SCOPED_ARENA(scratch);
    const char *cause = text_format(
        scratch, "the key \"%s\" is already on line %d",
        text_printable(scratch, text_shorten(scratch, repeated->string, 64)), yaml_line(*kept));
    /* An anchor may still point into it. */
    arena_adopt(reader->scratch, cJSON_DetachItemViaPointer(mapping, *kept), destroy_root);
    *kept = repeated;
    return reader->source.scalars == YAML_LAST_WINS ||
           add_flaw_inside(reader, mapping, yaml_line(repeated), cause);
}

/* The first `written` members must differ. The rest were merged in, and yield to earlier ones.
 * Sorting keeps a large mapping from taking quadratic time. */
static bool settle_keys(struct reader *reader, json *mapping, size_t written)
{
    SCOPED_ARENA(scratch);
    struct member *members = arena_alloc(scratch, json_count(mapping) + 1, sizeof(*members));
    size_t count = 0;
    for (json *node = mapping->child; node != NULL; node = node->next, count++)
        members[count] = (struct member){node, count};
    qsort(members, count, sizeof(*members), compare_members);

    json *kept = NULL;
    for (size_t i = 0; i < count; i++) {
        json *node = members[i].node;
        if (kept == NULL || !text_equal(kept->string, node->string))
            kept = node;
        else if (members[i].position >= written)
            cJSON_Delete(cJSON_DetachItemViaPointer(mapping, node));
        else if (!supersede(reader, mapping, &kept, node))
            return false;
    }
    return true;
}

static bool merge(struct reader *reader, json *mapping, int depth, const json *from)
{
    if (json_is_object(from))
        return copy_children(reader, mapping, depth, from);
    const char *cause = "<< takes a mapping or a list of mappings";
    if (!json_is_array(from))
        return add_flaw_inside(reader, mapping, yaml_line(from), cause);
    JSON_EACH (item, from) {
        if (!json_is_object(item))
            return add_flaw_inside(reader, mapping, yaml_line(item), cause);
        if (!copy_children(reader, mapping, depth, item))
            return false;
    }
    return true;
}

/* Both the key and the value are read and dropped. */
static bool read_odd_member(struct reader *reader, json *mapping, int depth, const char *cause)
{
    const struct place aside = {.line = event_line(reader), .depth = depth + 1};
    json *dropped = NULL;
    return add_flaw_inside(reader, mapping, aside.line, cause) &&
           read_node(reader, aside, &dropped) && advance(reader) &&
           read_node(reader, aside, &dropped);
}

/* Reads a key and its value. The value of a merge key goes to *merged instead. */
static bool read_member(struct reader *reader, json *mapping, int depth, json **merged)
{
    struct place place = {mapping, NULL, event_line(reader), depth + 1};
    if (reader->event.type != YAML_SCALAR_EVENT)
        return read_odd_member(reader, mapping, depth,
                               "a key must be a string; quote a value that starts with {");
    if (!scalar_text(reader, &place.key))
        return false;
    if (text_equal(place.key, "<<") && reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE) {
        if (*merged != NULL)
            return read_odd_member(reader, mapping, depth,
                                   "a second <<; give the first one a list instead");
        place = (struct place){.line = place.line, .depth = place.depth};
        return advance(reader) && read_node(reader, place, merged);
    }
    SCOPED_ARENA(scratch);
    place.key = text_copy(scratch, place.key);
    json *value = NULL;
    return advance(reader) && read_node(reader, place, &value);
}

static bool read_mapping(struct reader *reader, struct place place, json **node)
{
    *node = must_have(cJSON_CreateObject());
    if (!attach(reader, place, *node) ||
        !check_tag(reader, *node, reader->event.data.mapping_start.tag, YAML_MAP_TAG))
        return false;
    json *merged = NULL;
    while (advance(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT) {
            size_t written = json_count(*node);
            return (merged == NULL || merge(reader, *node, place.depth, merged)) &&
                   settle_keys(reader, *node, written);
        }
        if (!read_member(reader, *node, place.depth, &merged))
            return false;
    }
    return false;
}

static bool read_node(struct reader *reader, struct place place, json **node)
{
    const yaml_event_t *event = &reader->event;
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, place, node);

    bool (*read)(struct reader *, struct place, json **) = read_scalar;
    const yaml_char_t *anchor = event->data.scalar.anchor;
    if (event->type == YAML_SEQUENCE_START_EVENT) {
        read = read_sequence;
        anchor = event->data.sequence_start.anchor;
    } else if (event->type == YAML_MAPPING_START_EVENT) {
        read = read_mapping;
        anchor = event->data.mapping_start.anchor;
    }
    if (anchor == NULL)
        return read(reader, place, node);

    /* An anchor counts only once its node is complete, which rules out cycles. */
    const char *name = text_copy(reader->scratch, (const char *)anchor);
    if (!read(reader, place, node))
        return false;
    VECTOR_PUSH(reader->scratch, reader->anchors, (struct anchor){name, *node});
    return reader->anchors.count <= MAX_ANCHORS ||
           refuse(reader, place.line,
                  text_format(reader->scratch, "more than %d anchors", MAX_ANCHORS));
}

static bool read_stream(struct reader *reader, struct yaml_documents *documents)
{
    while (advance(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        reader->anchors.count = 0;
        json *root = NULL;
        if (!advance(reader) ||
            !read_node(reader, (struct place){.line = event_line(reader), .depth = 1}, &root))
            return false;
        if (!cJSON_IsNull(root))
            VECTOR_PUSH(reader->arena, *documents, root);
        if (reader->first_only)
            return true;
    }
    return false;
}

static bool parse(struct arena *arena, struct yaml_source source, bool first_only,
                  struct yaml_documents *documents, struct error *err)
{
    SCOPED_ARENA(scratch);
    source.text = text_or(source.text, "");
    size_t length = strnlen(source.text, YAML_MAX_BYTES + 1);
    if (length > YAML_MAX_BYTES)
        return FAIL(err, ERROR_INVALID, "%s: longer than %zu MiB", text_or(source.file, "input"),
                    YAML_MAX_BYTES >> 20);

    struct reader reader = {
        .source = source, .arena = arena, .scratch = scratch, .first_only = first_only, .err = err};
    if (!yaml_parser_initialize(&reader.parser))
        abort();
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)source.text, length);
    *documents = (struct yaml_documents){0};
    bool complete = read_stream(&reader, documents);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return complete;
}

bool yaml_parse_all(struct arena *arena, struct yaml_source source,
                    struct yaml_documents *documents, struct error *err)
{
    return parse(arena, source, false, documents, err);
}

bool yaml_parse_first(struct arena *arena, struct yaml_source source, json **document,
                      struct error *err)
{
    struct yaml_documents documents;
    if (!parse(arena, source, true, &documents, err))
        return false;
    *document = documents.count == 1 ? documents.items[0] : NULL;
    return true;
}

bool yaml_parse(struct arena *arena, struct yaml_source source, json **document, struct error *err)
{
    struct yaml_documents documents;
    if (!yaml_parse_all(arena, source, &documents, err))
        return false;
    if (documents.count > 1)
        return FAIL(err, ERROR_INVALID, "%s:%d: a second document, where only one belongs",
                    text_or(source.file, "input"), yaml_line(documents.items[1]));
    *document = documents.count == 1 ? documents.items[0] : NULL;
    return true;
}

static void give_types(json *node)
{
    for (json *child = node->child; child != NULL; child = child->next)
        give_types(child);
    if (!json_is_string(node) || node->valuedouble < 1)
        return;
    json *typed = yaml_plain_value(node->valuestring);
    const char *digits = node->valuestring + (node->valuestring[0] == '-');
    if (typed != NULL) {
        node->type = typed->type;
        node->valuedouble = typed->valuedouble;
    } else if (digits[0] != '0' && digits[strspn(digits, "0123456789")] == '\0') {
        node->type = cJSON_Raw; /* too long for a double, so it is printed as it came */
    }
    cJSON_Delete(typed);
}

json *yaml_with_types(struct arena *arena, const json *node)
{
    if (node == NULL)
        return NULL;
    json *copy = json_copy(arena, node);
    give_types(copy);
    return copy;
}

int yaml_line(const json *node)
{
    return node == NULL ? 0 : node->valueint;
}

const char *yaml_flaw(const json *node, int *line)
{
    if (cJSON_IsRaw(node)) {
        *line = yaml_line(node);
        return node->valuestring;
    }
    JSON_EACH (child, node) {
        const char *cause = yaml_flaw(child, line);
        if (cause != NULL)
            return cause;
    }
    return NULL;
}
