#include "policy/problems.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define MOST_FIELDS 256 /* that are worth naming one by one */

static struct place place_below(struct place object, const char *name, const json *value)
{
    struct place member = object;
    member.value = cJSON_IsNull(value) ? NULL : value;
    member.path = strpbrk(name, ".[ ") != NULL
                      ? text_format(object.arena, "%s[\"%s\"]", object.path, name)
                      : text_format(object.arena, "%s%s%s", object.path,
                                    text_is_empty(object.path) ? "" : ".", name);
    return member;
}

struct place place_member(struct place object, const char *name)
{
    return place_below(object, name, json_member(object.value, name));
}

struct place place_child(struct place object, const json *member)
{
    return place_below(object, json_name(member), member);
}

struct place place_element(struct place array, size_t index)
{
    const char *subscript = text_format(array.arena, "[%zu]", index);
    return (struct place){array.arena, array.problems,
                          text_format(array.arena, "%s%s", array.path, subscript),
                          json_at(array.value, subscript)};
}

void place_report(struct place place, const char *format, ...)
{
    char message[sizeof((struct error){0}.message)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    VECTOR_PUSH(place.arena, *place.problems,
                (struct policy_problem){text_printable(place.arena, place.path),
                                        text_printable(place.arena, message), 0});
}

bool place_blame(struct place place, int line, const struct error *err)
{
    if (line == 0)
        return PLACE_FAIL(place, "%s", err->message);
    place_report(place, "line %d: %s", line, err->message);
    place.problems->items[place.problems->count - 1].line = line;
    return false;
}

void place_note(struct place place, struct policy_notes *notes, int line, const char *message)
{
    VECTOR_PUSH(place.arena, *notes,
                (struct policy_problem){text_printable(place.arena, place.path),
                                        text_printable(place.arena, message), line});
}

static bool has_type(struct place place, bool has_it, const char *type)
{
    if (place.value != NULL && !has_it)
        place_report(place, "must be %s", type);
    return has_it;
}

bool place_is_string(struct place place)
{
    const bool needs_quotes = cJSON_IsNumber(place.value) || cJSON_IsBool(place.value);
    return has_type(place, json_is_string(place.value),
                    needs_quotes ? "a string; put it in quotes" : "a string");
}

bool place_is_object(struct place place)
{
    return has_type(place, json_is_object(place.value), "a mapping");
}

bool place_is_list(struct place place, size_t limit)
{
    if (!has_type(place, json_is_array(place.value), "a list"))
        return false;
    return json_count(place.value) <= limit ||
           PLACE_FAIL(place, "has %zu entries; the limit is %zu", json_count(place.value), limit);
}

bool place_require(struct place place)
{
    if (place.value == NULL)
        place_report(place, "is required");
    return place.value != NULL;
}

int place_choice(struct place place, struct strings choices)
{
    const int index = names_index(choices.items, choices.count, json_string(place.value, ""), -1);
    if (place.value != NULL && index < 0)
        place_report(place, "must be one of %s", strings_join(place.arena, choices, ", "));
    return index;
}

void place_refuse_unknown(struct place object, struct strings known)
{
    if (json_count(object.value) > MOST_FIELDS) {
        place_report(object, "has %zu fields; there are only %s", json_count(object.value),
                     strings_join(object.arena, known, ", "));
        return;
    }
    JSON_EACH (member, object.value)
        if (!strings_contain(known, json_name(member)))
            place_report(place_child(object, member), "unknown field; there are %s",
                         strings_join(object.arena, known, ", "));
}

bool problems_are_none(struct policy_problems problems, struct error *err)
{
    if (problems.count == 0)
        return true;
    const struct policy_problem *first = &problems.items[0];
    return FAIL(err, ERROR_INVALID, "%s%s%s", first->path, text_is_empty(first->path) ? "" : ": ",
                first->message);
}
