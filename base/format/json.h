/* The one door to cJSON, closing its traps: lookups are case-sensitive, parsing is strict, and
 * setters replace.
 *
 * A root belongs to an arena and its children belong to it. A `path` is member names joined by
 * dots, with [0] for an element and ["a.b/c"] for a name that holds a dot; "" is the value
 * itself. Readers accept NULL for the value. A tree may be read by many threads or changed by
 * one. */
#pragma once

#include <stdint.h>

#include <cjson/cJSON.h>

#include "base/clock.h"
#include "base/format/json_reader.h"
#include "base/text.h"

typedef cJSON json;

#define JSON_MAX_DEPTH 128

/* One document. Refuses trailing text and invalid UTF-8 as ERROR_MALFORMED, naming the line but
 * never quoting the input. \u0000 reads as TEXT_NUL, and is printed as it came.
 *
 * What lies deeper than JSON_MAX_DEPTH is opaque: it has no type, and is printed as it came. */
MUST_CHECK bool json_parse(struct arena *arena, const char *text, size_t length, json **value,
                           struct error *err);
/* As json_parse(), but a string that is not valid is opaque too, so that only a strict reader that
 * needs it fails. *flaw says what was wrong with the first, or is NULL. Opaque strings print as
 * null, so never write such a tree back. */
MUST_CHECK bool json_salvage(struct arena *arena, const char *text, size_t length, json **value,
                             const char **flaw, struct error *err);

/* Walks a top-level array an element at a time, so that a long one is never a single tree. */
MUST_CHECK bool json_elements_open(struct json_reader *reader, const char *text, size_t length,
                                   struct error *err);
/* Sets *element to NULL after the last one. */
MUST_CHECK bool json_elements_next(struct json_reader *reader, struct arena *arena, json **element,
                                   struct error *err);

/* The same, in the manner of json_salvage(). */
MUST_CHECK bool json_elements_salvage(struct json_reader *reader, struct arena *arena,
                                      json **element, const char **flaw, struct error *err);

char *json_print(struct arena *arena, const json *value);
/* Indented by two spaces. */
char *json_print_pretty(struct arena *arena, const json *value);

/* Lenient readers, for fields that a schema guarantees or that only inform. What is absent, null
 * or of another type reads as NULL, "", 0, false or an empty list. */
const json *json_at(const json *value, const char *path);
const json *json_member(const json *object, const char *name);
const char *json_string(const json *value, const char *path);
const char *json_member_string(const json *object, const char *name);
int64_t json_integer(const json *value, const char *path);
bool json_is_true(const json *value, const char *path);
struct strings json_strings(struct arena *arena, const json *value, const char *path);
bool json_path_is_valid(const char *path);

bool json_is_object(const json *value);
bool json_is_array(const json *value);
bool json_is_string(const json *value);
/* A string as it is; a number or boolean as JSON spells it; otherwise NULL. */
const char *json_scalar_text(struct arena *arena, const json *value);

/* Members or elements. json_name() is a member's name. */
const json *json_first(const json *container);
const char *json_name(const json *member);
size_t json_count(const json *container);
#define JSON_EACH(item, container) \
    for (const json *item = json_first(container); item != NULL; item = item->next)

/* Strict readers, for anything a decision rests on. A wrong type anywhere along the path is
 * ERROR_MALFORMED and names the path. So is an absent or null JSON_REQUIRED field, or an empty
 * string there; an absent JSON_OPTIONAL one reads as in the lenient readers. */
enum json_presence {
    JSON_OPTIONAL,
    JSON_REQUIRED,
};
MUST_CHECK bool json_read_string(const json *value, const char *path, enum json_presence presence,
                                 const char **text, struct error *err);
MUST_CHECK bool json_read_integer(const json *value, const char *path, enum json_presence presence,
                                  int64_t *number, struct error *err);
MUST_CHECK bool json_read_bool(const json *value, const char *path, bool *flag, struct error *err);
MUST_CHECK bool json_read_object(const json *value, const char *path, enum json_presence presence,
                                 const json **object, struct error *err);
MUST_CHECK bool json_read_array(const json *value, const char *path, enum json_presence presence,
                                const json **array, struct error *err);
/* The strings are copied into `arena`. */
MUST_CHECK bool json_read_strings(struct arena *arena, const json *value, const char *path,
                                  struct strings *list, struct error *err);

json *json_new_object(struct arena *arena);
json *json_new_array(struct arena *arena);
json *json_copy(struct arena *arena, const json *value);

/* Setters make the objects along `path`, which takes no [0] here, and copy what they are given. */
void json_set_string(json *object, const char *path, const char *text);
/* Does nothing if `text` is empty. */
void json_set_nonempty(json *object, const char *path, const char *text);
/* As time_format() and time_format_micro() spell it. Both do nothing if `wall` is 0. */
void json_set_time(json *object, const char *path, millis wall);
void json_set_time_micro(json *object, const char *path, millis wall);
void json_set_integer(json *object, const char *path, int64_t number);
void json_set_bool(json *object, const char *path, bool flag);
void json_set_null(json *object, const char *path);
void json_set_strings(json *object, const char *path, struct strings list);
void json_set_copy(json *object, const char *path, const json *value);
/* The object or array at `path`, made if it is not there. */
json *json_ensure_object(json *object, const char *path);
json *json_ensure_array(json *object, const char *path);
/* By member name instead of path. NULL `text` or `value` sets null. */
void json_put_string(json *object, const char *name, const char *text);
void json_put_copy(json *object, const char *name, const json *value);
/* Gives a string another value. */
void json_replace_string(json *string, const char *text);
void json_remove(json *object, const char *name);
void json_remove_item(json *container, json *item);

json *json_append_object(json *array);
void json_append_string(json *array, const char *text);
void json_append_copy(json *array, const json *value);
